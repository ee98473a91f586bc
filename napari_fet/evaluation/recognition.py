"""Expression recognition with LBP features and an SVM (Wang et al., section 3.2 and table 1)."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from skimage.feature import local_binary_pattern
from sklearn.svm import SVC
from tqdm import tqdm

from napari_fet import colour, pixels
from napari_fet.errors import InputError, NoFaceError, SettingError, naming
from napari_fet.evaluation.labels import Labelled, read_labels
from napari_fet.evaluation.recognition_folds import Fold, make_folds
from napari_fet.evaluation.recognition_settings import RecognitionSettings
from napari_fet.face import Face
from napari_fet.frontal import atlas
from napari_fet.frontal.frontalization import frontalize_with
from napari_fet.frontal.model import load_frontalizer
from napari_fet.frontal.pose import Pose
from napari_fet.frontal.settings import FrontalSettings
from napari_fet.geometry.warp import resample
from napari_fet.io.files import StrPath
from napari_fet.landmarks.reading import read_faces
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.pixels import Image, Plane

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PICTURES = 20_000  # an SVM's time grows with the square of their number
_BLOCKS, _BLOCK, _CORNER = (7, 6), 15, (42, 25)  # in the atlas: from above the brows to the chin
_PATTERNS = 59
_PENALTY = 1.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Recognition:
    """For each method, how often each true label (row) was given each label (column).

    A last column counts the pictures in which no face was found, which are errors too.
    """

    labels: tuple[str, ...]
    confusions: dict[str, NDArray[np.int64]]
    protocol: str
    pictures: tuple[Path, ...] = field(default=(), repr=False)

    def rates(self, method: str) -> dict[str, float]:
        """The percentage recognized of each label that was tested."""
        counts = self.confusions[method]
        rows = zip(self.labels, counts.diagonal(), counts.sum(axis=1), strict=True)
        return {label: float(100 * right / tested) for label, right, tested in rows if tested}

    def total(self, method: str) -> float:
        """The percentage recognized of all the tested pictures."""
        return float(100 * self.confusions[method].trace() / self.confusions[method].sum())

    def table(self) -> str:
        """The paper's table 1, as text."""
        first = next(iter(self.confusions))
        names = [*(label.capitalize() for label in self.rates(first)), "Total"]
        width = max(9, *(len(name) + 2 for name in names))
        tested = self.confusions[first].sum()
        lines = [
            f"Recognition rate (%) on {tested} pictures, with {self.protocol}",
            " " * 9 + "".join(name.rjust(width) for name in names),
        ]
        for method in self.confusions:
            rates = [*self.rates(method).values(), self.total(method)]
            lines.append(f"{method:9}" + "".join(f"{rate:{width}.2f}" for rate in rates))
        return "\n".join(lines)

    def draw(self, figure: "Figure") -> None:
        """A confusion matrix for each method, in percent of each row."""
        columns, side = min(len(self.confusions), 2), min(2.2 + 0.4 * len(self.labels), 12)
        rows = -(-len(self.confusions) // columns)
        figure.set_size_inches(side * columns, side * rows)
        for number, (method, counts) in enumerate(self.confusions.items(), 1):
            shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            given = [*self.labels, "no face"][: len(self.labels) + bool(counts[:, -1].any())]
            axes = figure.add_subplot(rows, columns, number, xlabel="recognized as", ylabel="truth")
            axes.imshow(shares[:, : len(given)], "Blues", vmin=0, vmax=100)
            axes.set_title(f"{method}: {self.total(method):.1f}%")
            axes.set_xticks(range(len(given)), given, rotation=45, ha="right", parse_math=False)
            axes.set_yticks(range(len(self.labels)), self.labels, parse_math=False)
            for (row, column), share in np.ndenumerate(shares[:, : len(given)]):
                ink = "white" if share > 55 else "black"
                axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=ink)


def evaluate_recognition(
    source: StrPath, *, progress: bool = False, **settings: Any
) -> Recognition:
    """Train and test an expression classifier on a data set, once for each method.

    Parameters
    ----------
    source
        A table, a folder for each label, CK+'s folder, or a folder to use `pattern` on.
    **settings
        The fields of `RecognitionSettings` and `DetectionSettings`, and a frontalizer `model`.
    """
    model, detection = (
        settings.pop("model", ""),
        DetectionSettings.picked_from(settings).as_mapping(),
    )
    chosen = RecognitionSettings.from_mapping(
        {k: v for k, v in settings.items() if k not in detection}
    )
    if not chosen.methods:
        raise SettingError("methods is empty. Choose at least one.")
    load_frontalizer(model)
    pictures = read_labels(source, chosen.pattern)
    labels, truth = np.unique([picture.label for picture in pictures], return_inverse=True)
    with naming(source):
        if len(labels) < 2 or len(labels) > 50 or len(pictures) > MAX_PICTURES:
            raise InputError(
                f"this has {len(pictures)} pictures with {len(labels)} labels. Give 2 to 50 "
                f"labels, and at most {MAX_PICTURES:,} pictures."
            )
        folds, protocol = make_folds(pictures, chosen)

    features: dict[str, dict[int, Plane]] = {method: {} for method in chosen.methods}
    used = np.unique(np.concatenate([part for fold in folds for part in fold]))
    for number in tqdm(used.tolist(), "Pictures", disable=not progress):
        if face := _face_of(pictures[number], detection):
            with naming(face.path):
                for method, found in features.items():
                    found[number] = lbp_features(prepared(face, method, model))
    with naming(source):
        confusions = {method: _confusion(found, truth, folds) for method, found in features.items()}
    return Recognition(
        tuple(labels.tolist()), confusions, protocol, tuple(p.path for p in pictures)
    )


def _face_of(picture: Labelled, detection: dict[str, Any]) -> Face | None:
    found = read_faces(picture.path, **detection)
    if not found.records:
        logger.warning("%s: no face was found, which is an error if it is tested.", picture.path)
        return None
    return Face(colour.convert(found.image, found.profile), found.records[0].points, picture.path)


def prepared(face: Face, method: str, model: StrPath = "") -> Image:
    """The face as `method` gives it to the classifier: 8-bit grey, in the atlas's frame."""
    white = face.white
    if method == "crop":
        to_cells = atlas.upright(face.landmarks).then(atlas.TO_CELLS)
        image = resample(face.image, to_cells.inverse, atlas.WINDOW.shape)
    elif method == "template":
        pose = Pose.of(face, load_frontalizer(model).stages)
        image, white = atlas.flattened(face.image, pose.in_picture), 1
    else:
        settings = FrontalSettings(texture=method, model=str(model))
        image = frontalize_with(face, settings, width=atlas.CELLS).image
    return pixels.to_uint8(pixels.to_grey(image), white)


def lbp_features(grey: Image) -> Plane:
    """Histograms of the uniform patterns of 8 neighbours at radius 2, in 7 x 6 blocks."""
    (top, left), (down, across) = _CORNER, _BLOCKS
    near = grey[top - 2 : top + down * _BLOCK + 2, left - 2 : left + across * _BLOCK + 2]
    patterns = local_binary_pattern(near, 8, 2, "nri_uniform")[2:-2, 2:-2].astype(np.intp)
    rows, columns = np.indices(patterns.shape) // _BLOCK
    bins = (rows * across + columns) * _PATTERNS + patterns
    counts = np.bincount(bins.ravel(), minlength=down * across * _PATTERNS)
    # After a square root, the usual distance compares histograms as Hellinger's does.
    return np.sqrt(counts / _BLOCK**2).astype(np.float32)


def _confusion(
    features: dict[int, Plane], truth: NDArray[np.intp], folds: list[Fold]
) -> NDArray[np.int64]:
    count = truth.max() + 1
    confusion = np.zeros((count, count + 1), np.int64)
    if not features:
        raise NoFaceError("no face was found in any picture. Put landmark files beside them.")
    for train, test in folds:
        known, seen = ([number for number in part if number in features] for part in (train, test))
        if len(set(truth[known])) < 2:
            raise InputError("a fold has faces of only one label to train on. Add more people.")
        machine = SVC(C=_PENALTY, kernel="linear", class_weight="balanced")
        machine.fit([features[number] for number in known], truth[known])
        if seen:
            np.add.at(confusion, (truth[seen], machine.predict([features[n] for n in seen])), 1)
        np.add.at(confusion, (truth[np.setdiff1d(test, seen)], count), 1)
    return confusion
