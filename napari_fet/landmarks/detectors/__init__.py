"""Two detectors behind one protocol, and the choice between them. Importing this loads neither."""

import logging
import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from napari_fet.errors import SettingError
from napari_fet.io.downloads import cache_folder
from napari_fet.landmarks.detectors import dlib_model, mesh_model
from napari_fet.landmarks.detectors.taught import TaughtDetector, is_lesson, read_lesson
from napari_fet.landmarks.settings import DETECTORS, DetectionSettings

if TYPE_CHECKING:
    from napari_fet.landmarks.detectors.protocol import Detector

VARIABLE = "NAPARI_FET_DETECTOR"
WITHOUT_MESH = (
    "the face mesh model could not be downloaded, so dlib's predictor places the points. It barely "
    "follows brows, winks and crooked mouths, and not the gaze. To have the mesh, choose the "
    f"detector mesh when you are online, or set {mesh_model.VARIABLE} to a copy of "
    f"{mesh_model.NAME}."
)

logger = logging.getLogger(__name__)


def chosen_model(settings: DetectionSettings) -> str:
    """The user's own predictor or lesson, if one is in force."""
    is_open = settings.detector == "auto"
    return settings.predictor or (os.environ.get(dlib_model.VARIABLE, "") if is_open else "")


def asked_for(settings: DetectionSettings) -> str:
    """`mesh` or `dlib` where the settings or the environment say which, and otherwise `auto`."""
    if model := chosen_model(settings):
        return read_lesson(model).detector if is_lesson(model) else "dlib"
    if settings.detector != "auto":
        return settings.detector
    name = os.environ.get(VARIABLE) or "auto"
    if name not in DETECTORS:
        raise SettingError(f"{VARIABLE} must be one of {', '.join(DETECTORS)}, not {name!r}.")
    return name


def settled(settings: DetectionSettings) -> DetectionSettings:
    """The same settings with `detector` as `mesh` or `dlib`, and that detector's model at hand.

    A batch calls this once, so that there is one download or one refusal, and all its workers
    place points alike.
    """
    name = asked_for(settings)
    if is_lesson(model := chosen_model(settings)):
        settings = replace(settings, predictor=model)  # a named detector would hide the variable's
    if name != "dlib" and mesh_model.load_mesh(insist=name == "mesh"):
        return replace(settings, detector="mesh")
    if name == "auto":
        _warn_once(cache_folder())
    dlib_model.predictor_path(settings.predictor)
    return replace(settings, detector="dlib")


def load_detector(settings: DetectionSettings) -> "Detector":
    """The detector that the settings choose. Its model is loaded once."""
    detector, model = _untaught(settings), chosen_model(settings)
    return TaughtDetector(detector, read_lesson(model)) if is_lesson(model) else detector


def other_detector(settings: DetectionSettings) -> "Detector | None":
    """The one that the settings do not choose, if it needs no download."""
    if load_detector(settings).name == "mesh":
        return _untaught(DetectionSettings(detector="dlib")) if dlib_model.is_installed() else None
    return _untaught(DetectionSettings(detector="mesh")) if mesh_model.mesh_at_hand() else None


def _untaught(settings: DetectionSettings) -> "Detector":
    name = asked_for(settings)
    if name != "dlib" and (model := mesh_model.load_mesh(insist=name == "mesh")):
        from napari_fet.landmarks.detectors.mesh_detector import MeshDetector

        return MeshDetector(model)
    from napari_fet.landmarks.detectors.dlib_detector import DlibDetector

    if name == "auto":
        _warn_once(cache_folder())
    notes = (WITHOUT_MESH,) if name == "auto" else ()
    return DlibDetector(dlib_model.load_predictor(settings.predictor), notes)


@cache
def _warn_once(_cache: Path) -> None:
    logger.warning("%s", WITHOUT_MESH)
