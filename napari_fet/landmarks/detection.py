"""Find faces and place their points; add what the face mesh knows to points from elsewhere."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_fet import pixels
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.warp import Triangles
from napari_fet.landmarks.detectors import asked_for, load_detector, mesh_mapping, mesh_scheme
from napari_fet.landmarks.detectors.mesh_detector import MeshDetector, fit_of, view_of_landmarks
from napari_fet.landmarks.detectors.mesh_model import MeshModel, load_mesh
from napari_fet.landmarks.detectors.mesh_scheme import Vertices
from napari_fet.landmarks.detectors.protocol import Fit, faces_in
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.scheme import Points

_ANOTHER_PLACE = 0.1  # face widths between the mesh's points and the given ones, at the median
_OWN_POINT, _NEARLY_ALL = 0.006, 90  # face widths from where the mesh puts it; a percentile


class DenseMesh(NamedTuple):
    """468 vertices on the skin, and the triangles between them. Eyes and mouth are holes."""

    points: Points
    depth: NDArray[np.float64]
    triangles: Triangles
    landmarks: Points
    geometry: bytes

    def following(self, landmarks: Points) -> "DenseMesh":
        """The mesh, bent to pass through these 68 points instead of its `landmarks`."""
        points = mesh_mapping.bent(self.points, landmarks - self.landmarks, self.geometry)
        return self._replace(points=points, landmarks=landmarks)

    @property
    def edges(self) -> NDArray[np.int32]:
        """(n, 2) vertex numbers, each edge once."""
        pairs = np.stack([self.triangles, np.roll(self.triangles, 1, axis=1)], axis=2)
        return np.unique(np.sort(pairs.reshape(-1, 2)), axis=0)


def detect_faces(image: ArrayLike, **settings: Any) -> list[Face]:
    """Find the faces in a picture.

    Parameters
    ----------
    image
        Grey or RGB, with or without alpha, of any depth.
    **settings
        `detector`, `predictor` and `smallest_face`; see `DetectionSettings`.

    Returns
    -------
    list of Face
        The largest face and then every face at least half as wide, or an empty list. The face mesh
        also gives each its `irises` and `depth`.
    """
    chosen = DetectionSettings.from_mapping(settings)
    picture, detector = pixels.as_image(image), load_detector(chosen)
    return [
        Face(picture, fit.landmarks, notes=detector.notes, irises=fit.irises, depth=fit.depth)
        for fit in faces_in(detector, picture, chosen.smallest_face)
    ]


def with_irises(face: Face, **settings: Any) -> Face:
    """The face with the irises that it lacks, from the face mesh.

    It also gains depth if its points are the mesh's own, since that is how a transfer knows them.
    The 68 points stay as they are. The face comes back unchanged if the `settings` choose dlib,
    if the mesh's model is not at hand, or if the mesh sees no face at those points.
    """
    if face.irises is not None and face.depth is not None:
        return face
    model = _model(settings)
    if model is None or (vertices := _vertices(model, face)) is None:
        return face
    fit = fit_of(vertices)
    if face.depth is None and _miss(fit, face) < 2 * _OWN_POINT:
        # Detection looks from another start, and its points must get its very irises and depth.
        fit = min([fit, *MeshDetector(model).find(face.image, 0)], key=lambda f: _miss(f, face))
        face = replace(face, depth=fit.depth if _miss(fit, face) < _OWN_POINT else None)
    return face if face.irises is not None else replace(face, irises=fit.irises)


def _miss(fit: Fit, face: Face) -> float:
    apart = np.linalg.norm(fit.landmarks - face.landmarks, axis=1)
    return float(np.percentile(apart, _NEARLY_ALL) / face_width(face.landmarks))


def dense_mesh(face: Face, **settings: Any) -> DenseMesh | None:
    """Fit the face mesh's 468 vertices to a face.

    Parameters
    ----------
    face
        The face. The mesh is bent to pass through its 68 points.
    **settings
        `detector`, `predictor` and `smallest_face`; see `DetectionSettings`.

    Returns
    -------
    DenseMesh or None
        None if the settings choose dlib, if the mesh's model is not at hand, or if the mesh sees no
        face at those points.
    """
    model = _model(settings)
    if model is None or (vertices := _vertices(model, face)) is None:
        return None
    skin, triangles = vertices[: mesh_scheme.SKIN], mesh_mapping.triangles(model.geometry)
    own = DenseMesh(skin[:, :2], skin[:, 2], triangles, fit_of(vertices).landmarks, model.geometry)
    return own.following(face.landmarks)


def _model(settings: dict[str, Any]) -> MeshModel | None:
    name = asked_for(DetectionSettings.from_mapping(settings))
    return None if name == "dlib" else load_mesh(insist=name == "mesh")


def _vertices(model: MeshModel, face: Face) -> Vertices | None:
    if face.is_part:
        return None
    vertices, certainty = MeshDetector(model).settle(face.image, view_of_landmarks(face.landmarks))
    apart = np.linalg.norm(fit_of(vertices).landmarks - face.landmarks, axis=1)
    is_there = certainty > 0 and np.median(apart) < _ANOTHER_PLACE * face_width(face.landmarks)
    return vertices if is_there else None
