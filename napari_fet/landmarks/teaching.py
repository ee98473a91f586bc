"""Learn from finished faces where their annotators put points that the detector puts elsewhere."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import InputError, SettingError
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.detectors import chosen_model, load_detector
from napari_fet.landmarks.detectors.taught import Lesson, is_lesson
from napari_fet.landmarks.finished import finished_faces
from napari_fet.landmarks.folder import Progress, in_parallel, no_progress
from napari_fet.landmarks.reading import new_faces
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.scheme import Points

FEWEST_FACES = 10
_FOLDS = 5
_CHANCE = 4  # squared standard errors that a mean shift may have by chance
_PENALTIES = np.logspace(-2, 4, 7)
_GAIN = 0.97  # of the error before: a lesson that leaves more has learnt only noise

logger = logging.getLogger(__name__)


class Example(NamedTuple):
    detected: Points
    finished: FaceRecord


class Teaching(NamedTuple):
    """A lesson, and each face's error before and after one that was learnt without that face.

    An error is the mean distance in percent of that between the outer eye corners.
    """

    lesson: Lesson
    before: NDArray[np.float64]
    after: NDArray[np.float64]

    @property
    def helps(self) -> bool:
        """Whether it lowers the mean error, and leaves most faces no worse."""
        is_lower = self.after.mean() < _GAIN * self.before.mean()
        return bool(is_lower and (self.after <= self.before).mean() > 0.5)


def teach(pictures: Sequence[Path], progress: Progress = no_progress, **settings: Any) -> Teaching:
    """Learn from the pictures' faces that are done or came from a landmark file."""
    chosen = DetectionSettings.from_mapping(settings)
    if (model := chosen_model(chosen)) and not is_lesson(model):
        raise SettingError(f"{model}: a lesson needs the mesh or dlib's own predictor. Choose one.")
    name = load_detector(chosen).name
    plain = replace(chosen, predictor="", detector=name).as_mapping()

    def examples_in(picture: Path) -> list[Example]:
        if not (found := finished_faces(picture)):
            return []
        detected = new_faces(found.image, **plain)
        twins = (next(filter(one.is_same_face, detected), None) for one in found.records)
        pairs = zip(twins, found.records, strict=True)
        examples = [Example(twin.points, one) for twin, one in pairs if twin and one.visible.any()]
        if len(examples) < len(found.records):
            logger.warning("%s: a face that the detector misses teaches nothing.", picture)
        return examples

    each = progress(in_parallel(examples_in, pictures), len(pictures))
    return taught_by([example for examples in each for example in examples], name)


def taught_by(examples: Sequence[Example], detector: str) -> Teaching:
    """Runs of neighbours are left out together, as one person's pictures sort side by side."""
    if len(examples) < FEWEST_FACES:
        raise InputError(
            f"{len(examples)} finished faces are too few to learn from. Mark at least "
            f"{FEWEST_FACES} as done in the Landmark workbench."
        )
    after = []
    for fold in np.array_split(np.arange(len(examples)), _FOLDS):
        lesson = _learnt([*examples[: fold[0]], *examples[fold[-1] + 1 :]], detector)
        after += [_error(lesson(examples[n].detected), examples[n].finished) for n in fold.tolist()]
    before = [_error(*example) for example in examples]
    return Teaching(_learnt(examples, detector), np.array(before), np.array(after))


def _learnt(examples: Sequence[Example], detector: str) -> Lesson:
    from sklearn.linear_model import RidgeCV  # slow to import

    frames = [fit_similarity(scheme.template(), example.detected) for example in examples]
    pairs = list(zip(frames, examples, strict=True))
    shapes = np.array([frame.inverse(one.detected).ravel() for frame, one in pairs])
    shifts = np.array([at.inverse.vectors(one.finished.points - one.detected) for at, one in pairs])
    seen = np.array([example.finished.visible for example in examples])[..., None]
    counts = np.maximum(seen.sum(axis=0), 1)
    means = (shifts * seen).sum(axis=0) / counts
    rest = (shifts - means) * seen
    # A point keeps only as much of its mean shift as chance cannot explain.
    chance = _CHANCE * (rest**2).sum(axis=(0, 2))[:, None] / counts**2
    habits = means * np.maximum(1 - chance / ((means**2).sum(axis=1, keepdims=True) + 1e-12), 0)
    slopes = RidgeCV(_PENALTIES).fit(shapes, rest.reshape(len(shapes), -1)).coef_
    known = (shifts * seen).reshape(len(shapes), -1)
    limits = np.array([known.min(axis=0, initial=0), known.max(axis=0, initial=0)])
    return Lesson(detector, habits.ravel() - slopes @ shapes.mean(axis=0), slopes, limits)


def _error(points: Points, finished: FaceRecord) -> float:
    truth = finished.points
    eyes = np.linalg.norm(truth[scheme.LEFT_EYE_OUTER] - truth[scheme.RIGHT_EYE_OUTER])
    return float(100 * np.linalg.norm(points - truth, axis=1)[finished.visible].mean() / eyes)
