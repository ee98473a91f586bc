"""Recipe files: a study in a few lines of TOML."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import tomli_w

from napari_fet.batch.expressions import is_stored
from napari_fet.batch.patterns import OutputPattern, located
from napari_fet.batch.settings import StimulusSettings
from napari_fet.batch.stimuli import background_colour
from napari_fet.dynamic.settings import MAX_KEYFRAMES, AnimationSettings, ReenactSettings
from napari_fet.errors import InputError, SettingError, naming
from napari_fet.frontal.settings import FrontalSettings
from napari_fet.io import pictures, video_export
from napari_fet.io.files import StrPath, check_input, check_output, relative_name, write_bytes
from napari_fet.io.landmarks import absolute
from napari_fet.io.tables import read_text
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.settings import Settings, refuse_unknown
from napari_fet.static.mixing import (
    Term,
    as_text,
    files_of,
    is_expression_file,
    terms_of,
)
from napari_fet.static.settings import TransferSettings

VERSION = 1
MAX_MEGABYTES = 5
_LISTS = {"methods": "method", "strengths": "strength"}
_TOP = ("version", "targets", *_LISTS, "output")
_TABLES = ("sources", "transfer", "detection", "stimuli", "animation", "frontalize")
_PICTURE_KEYS = ("neutral", "between", "expression")
_CLIP_KEYS = ("clip", "frame", *ReenactSettings.declarations())

# The folders of an absolute path, of any system, at the start of a word in a message.
_FOLDERS = re.compile(
    r"""(?<![^\s'"(])(?:[A-Za-z]:|\\)?[\\/](?:(?:(?!: )[^\\/])+(?<!\s)[\\/])*(?=\S)"""
)

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class SourceEntry:
    """One [[sources]] table as it was written. Each path may be a folder or a pattern.

    Attributes
    ----------
    clip, frames, reenact
        In place of pictures: a clip, the frames to take as stills, and how it is followed.
    """

    name: str
    neutral: str = ""
    expressions: tuple[str, ...] = ()
    clip: str = ""
    frames: tuple[int, ...] = ()
    reenact: ReenactSettings = field(default_factory=ReenactSettings)

    @property
    def is_whole_clip(self) -> bool:
        return bool(self.clip and not self.frames)


@dataclass(frozen=True)
class Steps:
    """What is done to every result besides the transfer. None leaves a step out."""

    detection: DetectionSettings
    stimuli: StimulusSettings | None
    animation: AnimationSettings | None
    frontalize: FrontalSettings | None


@dataclass(frozen=True)
class Recipe:
    """A recipe with every value checked. Its pictures have not been looked for yet.

    Attributes
    ----------
    transfers
        The settings for each method and strength.
    """

    path: Path
    sources: tuple[SourceEntry, ...]
    targets: tuple[str, ...]
    transfers: tuple[TransferSettings, ...]
    steps: Steps
    output: OutputPattern

    @property
    def makes_films(self) -> bool:
        return bool(self.steps.animation) or any(each.is_whole_clip for each in self.sources)

    @property
    def table(self) -> Path:
        return self.output.folder / f"{self.path.stem}.csv"

    @property
    def sheet(self) -> Path:
        return self.output.folder / f"{self.path.stem}.html"

    @property
    def ledger(self) -> Path:
        return self.output.folder / f".{self.path.stem}.batch"

    def shared_name(self, path: StrPath) -> str:
        """A file's name in the table and the sheet, which must not give the user's folders away."""
        file, folder = Path(path), self.path.parent
        is_near = file.parts[:2] == folder.parts[:2]  # otherwise the way to it is its whole path
        return relative_name(file, folder) if is_near else file.name

    def without_folders(self, message: str) -> str:
        """A message with its paths from the recipe's folder, or as bare names if outside it."""
        folder = self.path.parent
        return _FOLDERS.sub(
            "", message.replace(f"{folder}{os.sep}", "") if folder.name else message
        )


def read_recipe(path: StrPath) -> Recipe:
    """Read a recipe, refusing an unknown key or a bad value by its name.

    Parameters
    ----------
    path
        The TOML file.

    Returns
    -------
    Recipe
        Its checked values. The pictures are not looked for yet.
    """
    text = read_text(path, MAX_MEGABYTES)
    with naming(path):
        try:
            values = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"this is not TOML: {error}. Put text in straight quotes, and write paths with /."
            ) from error
        return _recipe(absolute(path), values)


def _recipe(path: Path, values: dict[str, Any]) -> Recipe:
    version, folder = values.get("version", VERSION), path.parent
    if version != VERSION:
        raise SettingError(
            f"this recipe has version {version!r}, but this release reads version {VERSION}. "
            "Update napari-fet."
        )
    refuse_unknown(values, _TOP + _TABLES, "key")
    sources = tuple(_sources(values.get("sources", []), "animation" in values, folder))
    transfers = _transfers(values, folder)
    steps = Steps(
        _settings(DetectionSettings, "detection", values, folder) or DetectionSettings(),
        _settings(StimulusSettings, "stimuli", values, folder),
        _settings(AnimationSettings, "animation", values, folder),
        _settings(FrontalSettings, "frontalize", values, folder),
    )
    targets, pattern = _texts(values, "targets"), _text(values, "output")
    with naming("output"):
        output = OutputPattern.parse(folder, pattern)
    _check_together(values, sources, steps, output.suffix)
    return Recipe(path, sources, targets, transfers, steps, output)


def _check_together(
    values: dict[str, Any], sources: tuple[SourceEntry, ...], steps: Steps, suffix: str
) -> None:
    if not values.get("sources"):
        if needing := [key for key in (*_LISTS, "transfer", "animation") if key in values]:
            raise SettingError(f"{needing[0]} needs sources. Add a [[sources]] table.")
        if not steps.stimuli and not steps.frontalize:
            raise SettingError("sources is missing. Add a [[sources]] table.")
    whole = [source.is_whole_clip for source in sources]
    if any(whole) and not all(whole) and not steps.animation:
        raise SettingError(
            "a whole clip makes films, and the other sources make stills. Give the clip a frame, "
            "add an [animation] table, or split the recipe."
        )
    suffixes = video_export.SUFFIXES if steps.animation or any(whole) else pictures.WRITABLE
    if suffix not in suffixes:
        other = "without [animation]" if steps.animation else "with [animation] or a whole clip"
        other = "with a frame of the clip" if any(whole) else other
        raise SettingError(f"output must end with one of {', '.join(suffixes)}. Others go {other}.")
    is_clear = steps.stimuli and background_colour(steps.stimuli) is None
    if is_clear and suffix not in (".png", ".webp", ".tif", ".tiff"):
        raise SettingError(f"{suffix} cannot hold a transparent background. Use .png.")


def _several(values: Mapping[str, Any], key: str) -> list[Any]:
    """A value that may be a list, or one item without brackets."""
    if key not in values:
        raise SettingError(f"{key} is missing. Add it.")
    if values[key] == []:
        raise SettingError(f"{key} is empty. Give at least one.")
    return values[key] if isinstance(values[key], list) else [values[key]]


def _texts(values: Mapping[str, Any], key: str) -> tuple[str, ...]:
    for item in (items := _several(values, key)):
        if not isinstance(item, str) or not item or "\0" in item:
            raise SettingError(f"{key} must be text in quotes, not {item!r}.")
        try:
            os.fsencode(item)
        except UnicodeEncodeError:
            raise SettingError(
                f"{key} has letters that file names cannot have here. Use a UTF-8 locale."
            ) from None
    return tuple(items)


def _text(values: Mapping[str, Any], key: str) -> str:
    if len(texts := _texts(values, key)) > 1:
        raise SettingError(f"{key} must be one text, not a list.")
    return texts[0]


def _table(value: Any, known: Iterable[str]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise SettingError(f"this must be a table of keys, not {value!r}.")
    for key in value:
        if key in _TOP:  # in TOML, a line belongs to the last heading above it
            raise SettingError(f"{key} is not a key of this table. Move it to the top of the file.")
    refuse_unknown(value, known, "key")
    return value


def _sources(entries: Any, is_animated: bool, folder: Path) -> Iterable[SourceEntry]:
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        with naming(f"[[sources]] {number}"):
            entry = _table(entry, ("name", *_PICTURE_KEYS, *_CLIP_KEYS))
            name = _text(entry, "name") if "name" in entry else ""
            if "/" in name or "\\" in name:
                raise SettingError(f"name must have no slash, as {name!r} has.")
            if "clip" in entry:
                yield _clip_source(name, entry)
            else:
                yield _picture_source(name, entry, is_animated, folder)


def _picture_source(
    name: str, entry: dict[str, Any], is_animated: bool, folder: Path
) -> SourceEntry:
    if stray := [key for key in _CLIP_KEYS if key in entry]:
        raise SettingError(f"{stray[0]} needs a clip. Add clip, or remove it.")
    between = _texts(entry, "between") if "between" in entry else ()
    if between and not is_animated:
        raise SettingError("between gives keyframes. Add an [animation] table.")
    if len(between) + 2 > MAX_KEYFRAMES:
        raise SettingError(f"between makes over {MAX_KEYFRAMES} keyframes. Use fewer.")
    expressions = (*between, _text(entry, "expression"))
    neutral = _text(entry, "neutral") if "neutral" in entry else ""
    for text in (neutral, *expressions):
        if Path(text).suffix.lower() in pictures.VIDEO_SUFFIXES:
            raise SettingError(f"{text!r} is a video. Give it as clip, with a frame for a still.")
    if is_expression_file(neutral) or (
        neutral and not is_animated and is_stored(folder, expressions[-1])
    ):
        raise SettingError("a stored expression has no neutral picture. Remove neutral.")
    return SourceEntry(name, neutral, expressions)


def _clip_source(name: str, entry: dict[str, Any]) -> SourceEntry:
    if stray := [key for key in _PICTURE_KEYS if key in entry]:
        raise SettingError(f"a clip has no {stray[0]}. Use neutral_frame and frame.")
    frames = _several(entry, "frame") if "frame" in entry else []
    for frame in frames:
        if type(frame) is not int or frame < 0:
            raise SettingError(f"frame must be a whole number from 0, not {frame!r}.")
    if len(set(frames)) < len(frames):
        raise SettingError("frame has a value twice. Remove one.")
    reenact = ReenactSettings.picked_from(entry)
    if frames and reenact.head_movement:
        raise SettingError("head_movement needs the whole clip. Remove it, or frame.")
    return SourceEntry(name, clip=_text(entry, "clip"), frames=tuple(frames), reenact=reenact)


def _settings(kind: type[S], key: str, values: dict[str, Any], folder: Path) -> S | None:
    if key not in values:
        return None
    with naming(f"[{key}]"):
        settings = kind(**_table(values[key], kind.declarations()))
        paths = named_files(settings).items()
        return replace(settings, **{k: str(check_input(located(folder, v))) for k, v in paths})


def named_files(settings: Settings) -> dict[str, str]:
    """Those of the settings that name a file."""
    names = (name for name, declared in settings.declarations().items() if declared.is_path)
    return {name: getattr(settings, name) for name in names if getattr(settings, name)}


def _transfers(values: dict[str, Any], folder: Path) -> tuple[TransferSettings, ...]:
    shared = _settings(TransferSettings, "transfer", values, folder) or TransferSettings()
    transfers = [shared]
    for key, name in _LISTS.items():
        if key not in values:
            continue
        if name in values.get("transfer", {}):
            raise SettingError(f"{key} and [transfer] {name} say the same. Remove one.")
        declared = TransferSettings.declarations()[name]
        items = [declared.checked(key, item) for item in _several(values, key)]
        if len(set(items)) < len(items):
            raise SettingError(f"{key} has a value twice. Remove one.")
        transfers = [replace(each, **{name: item}) for each in transfers for item in items]
    return tuple(transfers)


def portable(settings: Settings, name_of: Callable[[Path], str]) -> dict[str, Any]:
    """The settings by name, with each file as `name_of` names it."""
    files = named_files(settings).items()
    return settings.as_mapping() | {name: name_of(absolute(path)) for name, path in files}


def relative_mix(terms: Iterable[Term], name_of: Callable[[Path], str]) -> str:
    """An expression's text, with each file as `name_of` names it."""
    return as_text(
        Term(weight, name_of(absolute(name)) if isinstance(name, Path) else name)
        for weight, name in terms
    )


def changed_values(settings: Settings) -> dict[str, Any]:
    """Those of the settings that are not at their defaults."""
    usual = type(settings)().as_mapping()
    return {name: value for name, value in settings.as_mapping().items() if value != usual[name]}


def write_recipe(
    path: StrPath,
    neutral: StrPath | None,
    expression: StrPath,
    target: StrPath,
    settings: TransferSettings,
    detection: DetectionSettings,
    overwrite: bool = False,
) -> None:
    """Write the recipe of one transfer, with its pictures' paths relative to the recipe.

    Parameters
    ----------
    path
        The TOML file.
    neutral, expression
        The source's pictures. Without `neutral`, `expression` is a name, a file, a photograph or
        a mix.
    target
        The target's picture.
    settings, detection
        The transfer's and the detector's settings. Defaults are left out.
    overwrite
        Replace an existing file.

    Returns
    -------
    None
    """
    terms = [Term(1, Path(expression))] if neutral else terms_of(expression)
    folder = absolute(check_output(path, overwrite, (neutral, *files_of(terms), target))).parent

    def name_of(file: Path) -> str:  # a recipe can reach another drive only by a whole path
        return relative_name(file, folder) if file.drive == folder.drive else file.as_posix()

    head = {
        "version": VERSION,
        "targets": [name_of(absolute(target))],
        "methods": [settings.method],
        "strengths": [settings.strength],
        "output": "results/{source}_{target}_{method}_{strength}.png",
    }
    source = {"name": Path(terms[0].name).stem}
    source |= {"neutral": name_of(absolute(neutral))} if neutral else {}
    source |= {"expression": relative_mix(terms, name_of)}
    parts = [tomli_w.dumps(head), "[[sources]]\n" + tomli_w.dumps(source)]
    for key, chosen in (("transfer", settings), ("detection", detection)):
        values, names = portable(chosen, name_of), changed_values(chosen)
        changed = {name: values[name] for name in names if name not in _LISTS.values()}
        parts += [tomli_w.dumps({key: changed})] if changed else []
    write_bytes(path, "\n".join(parts).encode())
