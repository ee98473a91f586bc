"""The rows of a batch: what each is made from, what it is called, and whether it is done."""

import json
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal

from napari_fet.batch.inputs import Picture, Source, find_inputs, fingerprinted, paths_of
from napari_fet.batch.ledger import (
    FIRST_RELEASE,
    Entry,
    ForeignFileError,
    Ledger,
    file_digest,
    fingerprint,
)
from napari_fet.batch.migration import migrator
from napari_fet.batch.recipe import Recipe, Steps, changed_values, named_files, portable
from napari_fet.errors import InputError, SettingError, naming
from napari_fet.landmarks.detectors import asked_for
from napari_fet.release import release
from napari_fet.static.applying import check_photographs
from napari_fet.static.mixing import is_photograph
from napari_fet.static.settings import TransferSettings

MAX_ROWS = 2_000_000


@dataclass(eq=False, slots=True)
class Row:
    """One result, which a run takes from `waiting` to `done` or `failed`.

    Attributes
    ----------
    name
        The result's file, inside the output folder.
    key
        Changes whenever anything does that the result is made from, but for the release.
    doubt
        From 0 to 1: how much the result needs a look.
    detector
        What placed the points of those of its pictures that had no landmark file.
    notes
        What was estimated or chosen on the way. Unlike `warnings`, they are no reason for doubt.
    origins
        For each file with a face, which landmarks were used: `stored`, `fallback` or `detected`.
    """

    name: str
    source: Source | None
    target: Picture
    settings: TransferSettings
    key: str
    status: Literal["waiting", "done", "failed"] = "waiting"
    error: str = ""
    doubt: float = 0.0
    warnings: tuple[str, ...] = ()
    scores: dict[str, float] = field(default_factory=dict)
    versions: str = ""
    detector: str = ""
    sha256: str = ""
    entry: int = 0
    notes: tuple[str, ...] = ()
    origins: str = ""

    @property
    def pictures(self) -> tuple[Picture, ...]:
        return (*(self.source.pictures if self.source else ()), self.target)

    @property
    def roles(self) -> tuple[str, ...]:
        """What each of `pictures` is."""
        *source, _ = self.pictures
        if source and source[0].clip:
            return "clip", "target"
        roles = [f"keyframe {number}" for number in range(1, len(source))]
        if roles and not source[0].mix:
            roles[0] = "neutral"
        return (*roles, "expression", "target") if source else ("target",)

    @property
    def release(self) -> str:
        """The release of napari-fet that made the result."""
        return _release_in(self.versions)

    @property
    def is_earlier(self) -> bool:
        return self.status == "done" and self.release != release()

    def finish(self, entry: Entry) -> None:
        facts = json.loads(entry.facts)
        self.status, self.sha256, self.entry = "done", entry.sha256, entry.number
        # A million rows repeat a few texts.
        self.doubt, self.versions = facts["doubt"], sys.intern(facts["versions"])
        self.detector = sys.intern(facts.get("detector", ""))
        self.warnings = tuple(map(sys.intern, facts["warnings"]))
        self.notes = tuple(map(sys.intern, facts.get("notes", ())))
        self.origins = sys.intern(facts.get("origins", ""))
        self.scores = {sys.intern(name): score for name, score in facts["scores"].items()}

    def fail(self, error: str) -> None:
        self.status, self.error = "failed", error


def _release_in(versions: str) -> str:
    return versions.partition(",")[0].removeprefix("napari-fet ")


@dataclass(frozen=True, eq=False)
class Batch:
    """A recipe's rows, target by target. `kept` of them were done before this run."""

    recipe: Recipe
    rows: list[Row] = field(repr=False)
    kept: int

    @property
    def waiting(self) -> list[Row]:
        return [row for row in self.rows if row.status == "waiting"]

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row.status == "failed"]

    @property
    def earlier(self) -> list[Row]:
        """The results that another release made, and that were kept."""
        return [row for row in self.rows if row.is_earlier]

    def by_doubt(self) -> list[Row]:
        """Failed rows, then the results from most to least doubtful, then what is waiting."""
        rank = {"failed": 0, "done": 1, "waiting": 2}
        return sorted(self.rows, key=lambda row: (rank[row.status], -row.doubt))

    def summary(self) -> str:
        waiting, failed = len(self.waiting), len(self.failed)
        earlier = self.earlier
        counts = {
            "made": len(self.rows) - self.kept - waiting - failed,
            "up to date": self.kept - len(earlier),
            "kept from an earlier release": len(earlier),
            "to make": waiting,
            "failed": failed,
            "with warnings": sum(bool(row.warnings) for row in self.rows),
        }
        text = ", ".join(f"{count} {what}" for what, count in counts.items() if count) + "."
        if releases := sorted({row.release for row in earlier}):
            text += (
                f" Results of napari-fet {' and '.join(releases)} may differ from those of "
                f"{release()}. To make them again, ask for remake earlier (--remake-earlier)."
            )
        return text

    @cached_property
    def shared_settings(self) -> dict[str, dict[str, object]]:
        """The settings of the steps that are the same in every row."""
        steps = vars(self.recipe.steps).items()
        return {name: portable(each, self.recipe.shared_name) for name, each in steps if each}


def plan(recipe: Recipe, ledger: Ledger, remake_earlier: bool = False) -> Batch:
    """Find the pictures, name the results, and see which are there already. Nothing is written."""
    with naming(recipe.path):
        named, target_files = find_inputs(recipe, ledger)
        count = max(len(named), 1) * len(target_files) * len(recipe.transfers)
        if count > MAX_ROWS:
            raise InputError(
                f"this makes {count:,} results, over the limit of {MAX_ROWS:,}. Split the recipe."
            )
        source_files = [path for each in named for path in each.inputs]
        pictures = fingerprinted([*source_files, *target_files], recipe)
        sources = [Source.of(name, [pictures[p] for p in files], at) for name, files, at in named]
        mixes = (each.mix for each in pictures.values() if each.mix)
        if any(len(mix) > 1 or not is_photograph(mix[0].name) for mix in mixes):
            for settings in recipe.transfers:
                check_photographs([], settings)
        with naming("output"):
            rows = list(_rows(recipe, sources, [pictures[path] for path in target_files]))
            _check_names(recipe, rows, paths_of(pictures.values()))
    for report in (recipe.table, recipe.sheet):
        ledger.entry(report.name)
    _look_up(rows, recipe.steps, ledger, remake_earlier)
    return Batch(recipe, rows, sum(row.status == "done" for row in rows))


def _rows(recipe: Recipe, sources: list[Source], targets: list[Picture]) -> Iterator[Row]:
    shared = _steps_key(recipe.steps)
    transfers = [(each, fingerprint(shared, changed_values(each))) for each in recipe.transfers]
    keyed: list[tuple[Source | None, str]] = [(each, each.key) for each in sources]
    for target in targets:
        path = target.path
        fields = {"target": path.stem, "folder": path.parent.name, "extension": path.suffix[1:]}
        for (source, source_key), (settings, key) in product(keyed or [(None, "")], transfers):
            varying = {
                "source": source.name if source else "none",
                "method": settings.method,
                "strength": settings.strength,
                "percent": round(100 * settings.strength),
            }
            name = recipe.output.name(fields | varying)
            yield Row(name, source, target, settings, fingerprint(key, source_key, target.key))


def _steps_key(steps: Steps) -> str:
    """A model counts by its content. Detection is in the keys of the pictures that need it.

    Defaults are left out of keys, so that a release may add settings.
    """
    parts = []
    for settings in (steps.stimuli, steps.animation, steps.frontalize):
        models = named_files(settings).items() if settings else ()
        digests = {name: file_digest(Path(path)) for name, path in models}
        parts.append(settings and changed_values(settings) | digests)
    return fingerprint(*parts)


def _folded(name: str) -> str:
    """Names that Windows or macOS take for one."""
    return unicodedata.normalize("NFC", name).casefold()


def _check_names(recipe: Recipe, rows: list[Row], inputs: list[Path]) -> None:
    taken: dict[str, Row] = {}
    for row in rows:
        if (other := taken.setdefault(_folded(row.name), row)) is not row:
            raise SettingError(f"two results would be called {row.name!r}. {_remedy(row, other)}")
    folder = recipe.output.folder
    for path in [*inputs, *(path.resolve() for path in inputs)]:
        if path.is_relative_to(folder) and _folded(path.relative_to(folder).as_posix()) in taken:
            raise SettingError(f"a result would replace the input {path}. Choose another name.")


def _remedy(row: Row, other: Row) -> str:
    if row.target is not other.target:
        return (
            f"Tell {other.target.path} from {row.target.path} with {{target}}, {{folder}} or "
            "{extension}."
        )
    if row.source is not other.source:
        return "Give each source its own name, and use {source}."
    if row.settings.method != other.settings.method:
        return "Use {method}."
    return "Use {strength}, with enough digits."


def _look_up(rows: list[Row], steps: Steps, ledger: Ledger, remake_earlier: bool) -> None:
    migrated, detector = migrator(steps, ledger), asked_for(steps.detection)

    def is_kept(row: Row, entry: Entry) -> bool:
        facts = json.loads(entry.facts or "{}")
        made_by = _release_in(facts.get("versions", ""))
        if entry.key != row.key and made_by == FIRST_RELEASE:
            entry = migrated(row, entry)
        if entry.key != row.key or (remake_earlier and made_by != release()):
            return False
        return detector == "auto" or facts.get("detector", "") in ("", detector)

    for row in rows:
        if problem := next((each.problem for each in row.pictures if each.problem), ""):
            row.fail(problem)
            continue
        try:
            if (entry := ledger.entry(row.name)) and is_kept(row, entry):
                row.finish(entry)
        except ForeignFileError as error:
            row.fail(str(error))
