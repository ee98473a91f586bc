"""Landmarks against true ones: distance precision (Wei et al., section 6.1) and ocular error."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_fet.errors import InputError, naming
from napari_fet.evaluation.labels import Labelled, read_labels
from napari_fet.evaluation.precision_references import Reference, References
from napari_fet.evaluation.precision_settings import PrecisionSettings
from napari_fet.io.files import StrPath
from napari_fet.io.pictures import read_picture
from napari_fet.io.record import DETECTED, FaceRecord, radius
from napari_fet.landmarks.folder import Progress, in_parallel, no_progress
from napari_fet.landmarks.reading import fitted_to, new_faces
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.sidecars import stored_landmarks
from napari_fet.scheme import Points

HEADER = ("expression", "faces", "avgDP", "stdDP", "maxDP", "minDP", "inter-ocular %")
UNLABELLED = "unlabelled"


def distance_precision(true: Points, found: Points, size: Points) -> NDArray[np.float64]:
    """Each point's DP on a face of `size` (height, width) (Wei et al., eq. 12)."""
    return np.abs((true - found) / size).sum(axis=1)


@dataclass(frozen=True, eq=False)
class MeasuredFace:
    """One face's 68 points, and its true ones."""

    picture: Path
    label: str
    reference: Reference = field(repr=False)
    points: Points = field(repr=False)
    is_from_file: bool = False

    @property
    def compared(self) -> Points:
        return self.points[self.reference.numbers]

    @property
    def precision(self) -> float:
        """The mean DP of the compared points."""
        # A template's ten points do not span the face, so the measured ones give its size.
        size = np.ptp(
            self.reference.record.points if self.reference.record else self.points, axis=0
        )
        return float(distance_precision(self.reference.points, self.compared, size).mean())

    @property
    def ocular_error(self) -> float:
        """The mean distance, in % of the true distance between the outer eye corners."""
        distances = np.linalg.norm(self.reference.points - self.compared, axis=1)
        return float(100 * distances.mean() / self.reference.eye_distance)


class Row(NamedTuple):
    expression: str
    faces: int
    average: float
    deviation: float
    largest: float
    smallest: float
    ocular_error: float


@dataclass(frozen=True, eq=False)
class PrecisionReport:
    """The result of measuring a set of pictures.

    Attributes
    ----------
    faces
        The faces that were measured.
    missed
        A picture for each true face that the detector missed.
    without_reference
        The pictures that have no true landmarks.
    skipped
        An error message for each picture or landmark file that could not be used.
    root
        The set's folder.
    """

    faces: list[MeasuredFace]
    missed: list[Path]
    without_reference: list[Path]
    skipped: list[str] = field(default_factory=list)
    root: Path = field(default_factory=Path)

    def by_expression(self) -> dict[str, list[MeasuredFace]]:
        groups = defaultdict(list)
        for face in self.faces:
            groups[face.label].append(face)
        return dict(sorted(groups.items()))

    def rows(self) -> list[Row]:
        """The paper's table 1. As there, the last row is the mean of the others."""
        rows = []
        for label, faces in self.by_expression().items():
            dp = np.array([face.precision for face in faces])
            ocular = np.mean([face.ocular_error for face in faces])
            figures = map(float, (dp.mean(), dp.std(), dp.max(), dp.min(), ocular))
            rows.append(Row(label, len(faces), *figures))
        if len(rows) > 1:
            means = np.mean([row[2:] for row in rows], axis=0).tolist()
            rows.append(Row("average", len(self.faces), *means))
        return rows

    def worst(self, at_least: int = 4) -> list[MeasuredFace]:
        """Each expression's face with the largest DP (figure 8), then the next worst of all."""
        ranked = sorted(self.faces, key=lambda face: -face.precision)
        first = {face.label: face for face in reversed(ranked)}
        chosen = dict.fromkeys([*(first[label] for label in sorted(first)), *ranked])
        return list(chosen)[: max(at_least, len(first))]

    def notes(self) -> list[str]:
        from_files = sum(face.is_from_file for face in self.faces)
        counts: tuple[tuple[int, str, list[Path]], ...] = (
            (from_files, "Faces measured as saved, not as detected", []),
            (len(self.missed), "Faces that the detector missed, not in the table", self.missed),
            (
                len(self.without_reference),
                "Pictures with no true landmarks",
                self.without_reference,
            ),
        )
        return [
            f"{what}: {count}" + (f", such as {paths[0].name}." if paths else ".")
            for count, what, paths in counts
            if count
        ] + [f"Skipped: {message}" for message in self.skipped]


def measure_landmarks(
    source: StrPath,
    progress: Progress = no_progress,
    **settings: Any,
) -> PrecisionReport:
    """Measure the landmarks of a set of pictures against true ones.

    Parameters
    ----------
    source
        A table, a folder or CK+'s folder; see `read_labels`.
    progress
        Wraps the steps, one a picture, and is told their number.
    **settings
        Those of `PrecisionSettings` and `DetectionSettings`.

    Returns
    -------
    PrecisionReport
        Its `rows()` are the table, and its `notes()` name whatever was left out.
    """
    chosen = PrecisionSettings.picked_from(settings)
    rest = {name: settings[name] for name in settings.keys() - chosen.declarations().keys()}
    detection = DetectionSettings.from_mapping(rest)
    pictures = read_labels(source, chosen.pattern, need_labels=False)
    references = References(chosen.reference, Path(source))

    def measure(picture: Labelled) -> list[MeasuredFace | None] | InputError:
        try:
            return _measured(picture, references.of(picture), chosen, detection)
        except InputError as error:
            return error

    report = PrecisionReport([], [], [], root=references.root)
    for picture, faces in zip(
        pictures, progress(in_parallel(measure, pictures), len(pictures)), strict=True
    ):
        if isinstance(faces, InputError):
            report.skipped.append(str(faces))
        elif faces:
            report.faces.extend(filter(None, faces))
            report.missed.extend([picture.path] * faces.count(None))
        else:
            report.without_reference.append(picture.path)
    if report.faces:
        return report
    if report.skipped:
        raise InputError(report.skipped[0])
    cause = (
        "no face was found where the true landmarks are. Check that they are these pictures'."
        if report.missed
        else "no picture has true landmarks. Put them beside the pictures, or name a reference."
    )
    raise InputError(f"{source}: {cause}")


def _measured(
    picture: Labelled,
    references: list[Reference],
    chosen: PrecisionSettings,
    detection: DetectionSettings,
) -> list[MeasuredFace | None]:
    """For each true face, the nearest that was found, or None if it was missed."""
    if not references:
        return []
    image = read_picture(picture.path).image
    stored = _stored_to_measure(picture.path, references[0].path, chosen.measured)
    with naming(picture.path):
        from_files = [fitted_to(image, record) for record in stored]
    settings = detection.as_mapping()
    if len(references) > 1 and not detection.smallest_face:  # or small faces would count as missed
        settings["smallest_face"] = min(int(min(one.eye_distance for one in references)), 2000)
    found = from_files + new_faces(image, from_files, **settings)
    faces: list[MeasuredFace | None] = []
    for reference in references:
        if reference.record:
            with naming(reference.path):
                fitted_to(image, reference.record)
        apart = [
            np.linalg.norm(one.points[reference.numbers] - reference.points, axis=1).mean()
            / radius(one.points)
            for one in found
        ]
        if min(apart, default=np.inf) > 1:
            faces.append(None)
            continue
        nearest, label = int(np.argmin(apart)), picture.label or UNLABELLED
        points = found[nearest].points
        faces.append(
            MeasuredFace(picture.path, label, reference, points, nearest < len(from_files))
        )
    return faces


def _stored_to_measure(picture: Path, reference: Path, measured: str) -> list[FaceRecord]:
    """The saved faces that stand in for detections. The truth is never measured against itself."""
    stored = None if measured == "detector" else stored_landmarks(picture)
    if stored is None or stored.path.samefile(reference):
        return []
    if measured == "files":
        return stored.records
    return [one for one in stored.records if one.source == DETECTED and one.corrected.any()]
