"""Make a frontalizer from the ICT face model, from real photographs, or from both."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from napari_fet import scheme
from napari_fet.errors import InputError
from napari_fet.frontal import atlas, cascade
from napari_fet.frontal.cascade import Stage
from napari_fet.frontal.eigenfaces import Eigenfaces
from napari_fet.frontal.model import Frontalizer, load_frontalizer
from napari_fet.frontal.pose import Pose
from napari_fet.frontal.settings import TrainingSettings
from napari_fet.frontal.training import pairs
from napari_fet.frontal.training.photographs import Photograph, read_listing, read_photographs
from napari_fet.frontal.training.regression import fit_cascade
from napari_fet.frontal.training.synthetic import HeadModel
from napari_fet.frontal.turn_effects import TurnEffects
from napari_fet.geometry.alignment import fit_similarity
from napari_fet.io.files import StrPath
from napari_fet.pixels import Plane
from napari_fet.scheme import Points
from napari_fet.settings import refuse_unknown

# A large data set is sampled, which bounds time and memory.
MAX_PAIRS, MAX_TEXTURES = 30_000, 600
_CLEARLY_TURNED = 0.3


@dataclass(frozen=True, eq=False)
class Training:
    """A trained model, and its shape errors before the cascade and after each stage."""

    model: Frontalizer
    pairs: int
    errors: dict[str, NDArray[np.float64]]
    """For the training pairs, and for the people who were left out."""


def shape_error(shape: Points, truth: Points) -> float:
    """The mean distance after alignment, in percent of that between the outer eye corners."""
    distances = np.linalg.norm(fit_similarity(shape, truth)(shape) - truth, axis=1)
    eye_span = truth[scheme.LEFT_EYE_OUTER] - truth[scheme.RIGHT_EYE_OUTER]
    return float(100 * distances.mean() / np.linalg.norm(eye_span))


def stage_errors(stages: Sequence[Stage], turned: Points, frontal: Points) -> NDArray[np.float64]:
    steps = cascade.run(stages, turned)
    return np.array([np.mean(list(map(shape_error, shapes, frontal))) for shapes in steps])


def train_frontalizer(
    ict: StrPath | None = None,
    photographs: StrPath | None = None,
    *,
    leave_out: Collection[str] = (),
    progress: bool = False,
    **settings: Any,
) -> Training:
    """Train the shape cascade and the eigenfaces.

    Parameters
    ----------
    ict
        The ICT face model as a .npz file, from which heads are rendered.
    photographs
        A CSV table with the columns picture, person and frontal. Without one, the eigenfaces
        are the shipped model's.
    leave_out
        People of the table who are scored and not trained on.
    **settings
        `heads`, `eigenfaces`, `seed` and `credit`; see `TrainingSettings`.
    """
    chosen = TrainingSettings.from_mapping(settings)
    if not ict and not photographs:
        raise InputError("there is nothing to train on. Give the ICT model, photographs, or both.")
    head_model = HeadModel(ict) if ict else None
    listing = read_listing(photographs) if photographs else []
    refuse_unknown(leave_out, sorted({entry.person for entry in listing}), "person")
    random = np.random.default_rng(chosen.seed)

    everyone = read_photographs(listing, random, progress)
    real = [photograph for photograph in everyone if photograph.person not in leave_out]
    if listing and not any(photograph.frontal or ict for photograph in real):
        raise InputError(
            f"{photographs}: no turned face with its frontal picture is left to train on. "
            "Fill in the frontal column, or leave fewer people out."
        )
    if real:
        frontal = _sample([one for one in real if one.frontal is None], MAX_TEXTURES, random)
        eigenfaces = Eigenfaces.of([_flattened(one)[0] for one in frontal], chosen.eigenfaces)
    else:
        eigenfaces = load_frontalizer().eigenfaces

    heads = []
    if head_model:
        made = islice(pairs.random_heads(head_model, eigenfaces, random), chosen.heads)
        shown = tqdm(made, "Synthetic heads", chosen.heads, disable=not progress)
        heads = [pairs.synthetic_shapes(head, random) for head in shown]
    every_pair = [*pairs.real_pairs(real, heads, random), *pairs.synthetic_pairs(heads, random)]
    turned, wanted = np.swapaxes(_sample(every_pair, MAX_PAIRS, random), 0, 1)
    stages = fit_cascade(turned, wanted, random, progress)

    errors = {"training pairs": stage_errors(stages, turned, wanted)}
    if unseen := [
        (one.fits[0][0], one.frontal.fits[0][0])
        for one in everyone
        if one.frontal and one.person in leave_out
    ]:
        errors["people left out"] = stage_errors(stages, *np.swapaxes(unseen, 0, 1))
    credit = chosen.credit if real else f"{chosen.credit} Eigenfaces: {load_frontalizer().credit}"
    model = Frontalizer(stages, eigenfaces, _turn_effects(real, stages, random), credit.strip())
    return Training(model, len(turned), errors)


def _turn_effects(
    real: list[Photograph], stages: Sequence[Stage], random: np.random.Generator
) -> TurnEffects:
    turned, frontal, pans = [], [], []
    for photograph in _sample([one for one in real if one.frontal], MAX_TEXTURES, random):
        texture, pan = _flattened(photograph, stages)
        if abs(pan) > _CLEARLY_TURNED:
            turned.append(texture)
            frontal.append(_flattened(photograph.frontal)[0])
            pans.append(pan)
    return TurnEffects.of(turned, frontal, pans)


def _flattened(photograph: Photograph, stages: Sequence[Stage] = ()) -> tuple[Plane, float]:
    face = photograph.face()
    pose = Pose.of(face, stages)
    return atlas.flattened(face.image, pose.in_picture), pose.pan


def _sample(items: list[Any], most: int, random: np.random.Generator) -> list[Any]:
    return [items[index] for index in random.permutation(len(items))[:most]]
