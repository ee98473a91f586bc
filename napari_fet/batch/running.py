"""Run a recipe: find each face once, make what is missing, and report."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from napari_fet.batch import tasks
from napari_fet.batch.inputs import Picture
from napari_fet.batch.ledger import Ledger, open_ledger
from napari_fet.batch.plan import Batch, Row, plan
from napari_fet.batch.recipe import read_recipe
from napari_fet.batch.report import write_reports
from napari_fet.batch.scheduling import Workers, start_workers
from napari_fet.batch.settings import RunSettings
from napari_fet.batch.tasks import Found, Made
from napari_fet.errors import OutputError
from napari_fet.io.files import StrPath
from napari_fet.landmarks.detectors import asked_for, settled
from napari_fet.landmarks.settings import DetectionSettings

Progress = Callable[[int, int], None]
T = TypeVar("T")

_TASK_BYTES, _TASK_ROWS = 64 * 10**6, 12  # of decoded results; they wait in memory to be written
_USUAL_BYTES = 4 * 10**6  # of a decoded picture, until a larger one is seen
_USUAL_FRAMES = 100  # of a clip, which is not opened yet
_SOURCES_SHARE = 0.65  # of a worker's cache; the rest is for targets


def plan_batch(recipe: StrPath, remake_earlier: bool = False) -> Batch:
    """List a recipe's rows, and which of them are done. Nothing is decoded or written.

    Parameters
    ----------
    recipe
        The TOML file.
    remake_earlier
        Count the results of earlier releases as still to be made.

    Returns
    -------
    Batch
        Its `waiting` rows are those that `run_batch` would make.
    """
    checked = read_recipe(recipe)
    with open_ledger(checked.ledger, create=False) as ledger:
        return plan(checked, ledger, remake_earlier)


def run_batch(recipe: StrPath, progress: Progress | None = None, **settings: Any) -> Batch:
    """Make those of a recipe's results that are missing or out of date, its table and its sheet.

    Parameters
    ----------
    recipe
        The TOML file.
    progress
        Called with (done, total). If it raises, the run ends, and the next finishes the rest.
    **settings
        `workers`, `scheduler` or `remake_earlier`; see `RunSettings`.

    Returns
    -------
    Batch
        Every row. A bad picture raises nothing: its rows are in `failed`.
    """
    chosen, checked = RunSettings.from_mapping(settings), read_recipe(recipe)
    if not checked.ledger.exists():
        plan_batch(recipe)  # a refusal leaves no folder behind
    with open_ledger(checked.ledger, create=True) as ledger:
        batch = plan(checked, ledger, chosen.remake_earlier)
        ledger.remove_partial()
        if waiting := batch.waiting:
            detection = _detection(batch, ledger, bool(chosen.scheduler))
            frames = film.frames if (film := checked.steps.animation) else _USUAL_FRAMES
            pictures = len(waiting) * (frames if checked.makes_films else 1)
            try:
                with start_workers(chosen, pictures) as workers:
                    _Run(batch, detection, ledger, workers, progress).finish()
            finally:
                tasks.recent.clear()
        write_reports(batch, ledger)
    return batch


def _detection(batch: Batch, ledger: Ledger, is_remote: bool) -> DetectionSettings:
    """One detector for every worker: the one asked for, or else the one that the study has used."""
    settings = batch.recipe.steps.detection
    name = asked_for(settings)
    if name == "auto":
        name = ledger.last_detector() or name
    settings = replace(settings, detector=name)
    is_needed = any(picture.is_detected for row in batch.waiting for picture in row.pictures)
    # One download, or one refusal. A cluster's workers have models of their own.
    return settled(settings) if is_needed and (name == "auto" or not is_remote) else settings


class _Run:
    """Orders the work so that a worker has few pictures to hold, however many there are.

    The sources go in groups that fit in its cache, and the targets pass by each group.
    """

    def __init__(
        self,
        batch: Batch,
        detection: DetectionSettings,
        ledger: Ledger,
        workers: Workers,
        progress: Progress | None,
    ) -> None:
        self._recipe, self._ledger, self._workers = batch.recipe, ledger, workers
        self._rows, self._progress, self._done = batch.waiting, progress, 0
        self._steps = replace(batch.recipe.steps, detection=detection)
        self._found: dict[str, Found] = {}
        self._problems: dict[Picture, str] = {}
        self._largest = _USUAL_BYTES

    def finish(self) -> None:
        by_source = _grouped(self._rows, lambda row: row.source)
        sources = [picture for rows in by_source for picture in rows[0].pictures[:-1]]
        self._find(each for each in sources if not each.person)
        self._find(each for each in sources if each.person and each.person.key in self._found)
        for group in self._fitting(by_source):
            by_target = _grouped(group, lambda row: row.target)
            for wave in self._waves(by_target):
                self._find(rows[0].target for rows in wave)
                self._make([self._usable(rows) for rows in wave])

    def _fitting(self, by_source: list[list[Row]]) -> Iterator[list[Row]]:
        group: list[Row] = []
        sizes: dict[str, int] = {}
        for rows in by_source:
            keys = (picture.key for picture in rows[0].pictures[:-1])
            frame = rows[0].source and rows[0].source.frame
            own = {f"{key} {frame}": self._found[key].size for key in keys if key in self._found}
            if group and sum((sizes | own).values()) > _SOURCES_SHARE * tasks.CACHE_BYTES:
                yield group
                group, sizes = [], {}
            group += rows
            sizes |= own
        yield group

    def _waves(self, by_target: list[list[Row]]) -> Iterator[list[list[Row]]]:
        """So few targets at a time that they are still decoded when their rows come."""
        start, room = 0, (1 - _SOURCES_SHARE) * tasks.CACHE_BYTES
        while start < len(by_target):
            count = max(int(room / self._largest), 2 * self._workers.count)
            yield by_target[start : start + count]
            start += count

    def _find(self, pictures: Iterable[Picture]) -> None:
        new, detection = [], self._steps.detection
        for picture in dict.fromkeys(pictures):
            if picture.key in self._found or picture in self._problems:
                continue
            kept = self._ledger.face(picture.key)
            if kept and (facts := json.loads(kept[0]))[0] == tasks.finder(detection):
                self._know(picture, Found(*facts))
            else:
                new.append(picture)

        def receive(number: int, result: Any) -> None:
            picture = new[number]
            if isinstance(result, tuple):
                found, thumbnail = result
                # The ledger lies among the results, and is shared with them.
                warnings = list(map(self._recipe.without_folders, found.warnings))
                self._know(picture, found := found._replace(warnings=warnings))
                self._ledger.keep_face(picture.key, json.dumps(found), thumbnail)
            else:
                self._problems[picture] = str(result)
            self._advance(0)

        self._advance(0)
        people = (self._found[each.person.key] if each.person else None for each in new)
        jobs = zip(new, people, strict=True)
        self._workers.run([partial(tasks.find, p, detection, who) for p, who in jobs], receive)

    def _know(self, picture: Picture, found: Found) -> None:
        self._found[picture.key], self._largest = found, max(self._largest, found.size)

    def _usable(self, rows: list[Row]) -> list[Row]:
        for row in rows:
            if bad := [picture for picture in row.pictures if picture in self._problems]:
                row.fail(self._problems[bad[0]])
                self._advance(1)
        return [row for row in rows if row.status == "waiting"]

    def _make(self, by_target: list[list[Row]]) -> None:
        steps, suffix = self._steps, self._recipe.output.suffix
        even_share = sum(map(len, by_target)) // (4 * self._workers.count)
        most = 1 if self._recipe.makes_films else min(even_share, _TASK_ROWS)
        blocks: list[list[Row]] = []
        for rows in filter(None, by_target):
            fitting = _TASK_BYTES // self._found[rows[0].target.key].size
            blocks += _pieces(rows, max(min(most, fitting), 1))

        def task(rows: list[Row]) -> Callable[[], Any]:
            found = {each.key: self._found[each.key] for row in rows for each in row.pictures}
            return partial(tasks.make, rows, found, steps, suffix)

        def receive(number: int, results: Any) -> None:
            for place, row in enumerate(blocks[number]):
                self._write(row, results[place] if isinstance(results, list) else str(results))
                self._advance(1)

        self._workers.run([task(rows) for rows in blocks], receive)

    def _write(self, row: Row, made: Made | str) -> None:
        if isinstance(made, str):
            return row.fail(made)
        try:
            row.finish(
                self._ledger.write(row.name, made.content, row.key, made.facts, made.thumbnail)
            )
        except OutputError as error:
            row.fail(str(error))

    def _advance(self, rows: int) -> None:
        self._done += rows
        if self._progress:
            self._progress(self._done, len(self._rows))


def _grouped(rows: list[Row], key: Callable[[Row], object]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())


def _pieces(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
