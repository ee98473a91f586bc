"""The keys in the ledgers of release 0.1.0, by which its finished results are recognized.

That release put its own number, and every setting that it had, into each key.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from napari_fet.batch.ledger import file_digest, fingerprint
from napari_fet.batch.recipe import Steps, named_files
from napari_fet.landmarks.sidecars import Stored
from napari_fet.settings import Settings
from napari_fet.static.settings import TransferSettings

RELEASE = "0.1.0"
_TRANSFER = (
    "method strength shape mouth regions side wavelet levels gains epsilon_approximation "
    "epsilon_horizontal epsilon_vertical epsilon_diagonal"
)
_STIMULI = (
    "align width height eye_distance eye_level mask oval_size background grey match_luminance "
    "luminance contrast"
)
_ANIMATION = "frames rate easing hold_start hold_middle hold_end loop rank centres kernel_width"
_FRONTALIZE = "texture find_occluders even_shading model"


def picture_key(digest: str, stored: Stored | None, detector: Callable[[], Any]) -> str:
    faces = stored and [(r.points.tolist(), sorted(r.hidden), r.done) for r in stored.records]
    return fingerprint(RELEASE, digest, faces or detector())


def row_keys(steps: Steps) -> Callable[[TransferSettings, Sequence[str]], str]:
    """What gives a row's key from its settings and its pictures' keys, the target's last."""
    settings_keys: dict[int, str] = {}

    @cache
    def shared() -> str:
        kinds = (
            (steps.stimuli, _STIMULI),
            (steps.animation, _ANIMATION),
            (steps.frontalize, _FRONTALIZE),
        )
        return fingerprint(*(each and _as_then(each, names) for each, names in kinds))

    def row_key(settings: TransferSettings, pictures: Sequence[str]) -> str:
        if id(settings) not in settings_keys:
            settings_keys[id(settings)] = fingerprint(shared(), _as_then(settings, _TRANSFER))
        *source, target = pictures
        return fingerprint(
            settings_keys[id(settings)], fingerprint(*source) if source else "", target
        )

    return row_key


def _as_then(settings: Settings, names: str) -> dict[str, Any]:
    """A newer setting is left out only at its default, so that any other value makes a new key."""
    digests = {name: file_digest(Path(path)) for name, path in named_files(settings).items()}
    values, usual = settings.as_mapping() | digests, type(settings)().as_mapping()
    then = {name: values[name] for name in names.split()}
    return then | {name: value for name, value in values.items() if value != usual[name]}
