"""Many picture files as a sequence of faces, of which only one is in memory at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from napari_fet.face import Face
from napari_fet.io.pictures import read_picture
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.reading import read_face


class FaceFiles(Sequence[Face]):
    """Each picture is decoded whenever it is asked for, but its face is found only once."""

    def __init__(self, paths: Sequence[Path], **detection: Any) -> None:
        self._paths, self._detection = paths, detection
        self._records: dict[Path, FaceRecord] = {}

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: Any) -> Any:
        path = self._paths[index]
        if path in self._records:
            image, profile = read_picture(path)
            return self._records[path].face(image, path=path, profile=profile)
        face = read_face(path, **self._detection)
        self._records[path] = FaceRecord.of(face.landmarks, irises=face.irises, depth=face.depth)
        return face
