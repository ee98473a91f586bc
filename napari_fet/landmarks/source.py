"""A source's pictures, with one person followed through them."""

from collections.abc import Sequence
from typing import Any

from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.io.files import StrPath
from napari_fet.landmarks.person import compare_faces, matching_face
from napari_fet.landmarks.reading import FoundFaces, find_faces, read_face, read_faces

_BEYOND_DOUBT = 2  # times the limit, which lets some strangers pass rather than accuse anyone
_SMALLEST_FACES = (40, 2000)  # what the detector looks for by itself, and the most it accepts


def read_source(paths: Sequence[StrPath], face: int = 1, **settings: Any) -> list[Face]:
    """Read pictures of one person, who need not be the same face by size in each.

    Parameters
    ----------
    paths
        The neutral picture, then any number of others.
    face
        Which face of the neutral picture, counted from 1 for the largest.
    **settings
        As for `read_face`.

    Returns
    -------
    list of Face
        A face for each picture, whose notes say which of several was used. Where the person is
        missing, it is the most alike; `are_two_people` tells.
    """
    if not isinstance(paths, Sequence) or isinstance(paths, str) or not paths:
        raise InputError("give a list of pictures, with the neutral one first.")
    person = read_face(paths[0], face, **settings)
    return [person, *(_followed(person, path, settings) for path in paths[1:])]


def _followed(person: Face, path: StrPath, settings: dict[str, Any]) -> Face:
    found = read_faces(path, **settings)
    if not found.records:
        return found.face()  # which says why there is none
    faces = _faces(found)
    index = matching_face(person, faces)
    best = compare_faces(person, faces[index])
    if best.can_tell and best.likeness < _BEYOND_DOUBT * best.limit:
        # A landmark file may hold only somebody else, and the detector skips the smaller faces.
        width = face_width(person.landmarks) * max(found.image.shape) / max(person.image.shape)
        least, most = _SMALLEST_FACES
        smallest = settings.get("smallest_face") or min(max(round(width / 2), least), most)
        further = settings | {"smallest_face": smallest}
        more = find_faces(found.image, path, len(faces) + 1, found.profile, **further)
        if len(more.records) > len(faces):
            found, index = more, matching_face(person, _faces(more))
    return found.face(index + 1)


def _faces(found: FoundFaces) -> list[Face]:
    return [record.face(found.image) for record in found.records]
