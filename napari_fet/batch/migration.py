"""Bring a ledger's entries from release 0.1.0 up to date. Later releases share today's keys.

That release put its own number, and every setting that it had, into each key. An entry whose
inputs are unchanged gets today's key, once, and is like any other from then on.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari_fet.batch.inputs import Picture, detector_key
from napari_fet.batch.ledger import FIRST_RELEASE, Entry, Ledger, file_digest, fingerprint
from napari_fet.batch.recipe import Steps, changed_values, named_files
from napari_fet.settings import Settings

if TYPE_CHECKING:
    from napari_fet.batch.plan import Row

_TRANSFER = (
    "method strength shape mouth regions side wavelet levels gains epsilon_approximation "
    "epsilon_horizontal epsilon_vertical epsilon_diagonal"
)
_STEPS = {
    "stimuli": "align width height eye_distance eye_level mask oval_size background grey "
    "match_luminance luminance contrast",
    "animation": "frames rate easing hold_start hold_middle hold_end loop rank centres "
    "kernel_width",
    "frontalize": "texture find_occluders even_shading model",
}


def migrator(steps: Steps, ledger: Ledger) -> Callable[["Row", Entry], Entry]:
    """A function that gives an entry of 0.1.0 its row's key, if it was made from the same."""
    detector = cache(lambda: detector_key(steps.detection))

    @cache
    def steps_key() -> str:
        chosen = ((getattr(steps, step), names) for step, names in _STEPS.items())
        return fingerprint(*(each and _as_then(each, names) for each, names in chosen))

    @cache
    def picture_key(picture: Picture) -> str:
        records = picture.stored.records if picture.stored else []
        faces = [(one.points.tolist(), sorted(one.hidden), one.done) for one in records]
        return fingerprint(FIRST_RELEASE, picture.sha256, faces or detector())

    def migrated(row: "Row", entry: Entry) -> Entry:
        *source, target = keys = list(map(picture_key, row.pictures))
        settings = fingerprint(steps_key(), _as_then(row.settings, _TRANSFER))
        key = fingerprint(settings, fingerprint(*source) if source else "", target)
        if entry.key != key or steps.detection.detector == "mesh":
            return entry
        faces = {old: picture.key for old, picture in zip(keys, row.pictures, strict=True)}
        return ledger.rekey(entry, row.key, faces)

    return migrated


def _as_then(settings: Settings, names: str) -> dict[str, Any]:
    """A newer setting is left out only at its default, so that any other value makes a new key."""
    digests = {name: file_digest(Path(path)) for name, path in named_files(settings).items()}
    values = settings.as_mapping()
    return {name: values[name] for name in names.split()} | changed_values(settings) | digests
