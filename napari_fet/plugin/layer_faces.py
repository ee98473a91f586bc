"""An image layer's faces: from its workspace, the store, its files or its maker, or detected."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from napari.layers import Image

from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.belonging import verdicts
from napari_fet.landmarks.corrections import saved_records
from napari_fet.landmarks.reading import FoundFaces, faces_from, find_faces
from napari_fet.landmarks.sidecars import stored_corrections
from napari_fet.plugin.pictures import RECORDS, LayerPicture

AS_SAVED = "napari-fet workspace faces"
"""The key of an image layer's metadata for the `FacesByFrame` that its workspace held."""

FacesByFrame = Mapping[int | None, Sequence[FaceRecord]]
"""Faces by the number of their picture in a stack, or under None for a single picture."""


class Brought(NamedTuple):
    """The faces that came with a layer: from a workspace, and from whatever made the layer."""

    as_saved: FacesByFrame
    given: Sequence[FaceRecord]

    @classmethod
    def by(cls, layer: Image) -> "Brought":
        return cls(dict(layer.metadata.get(AS_SAVED, {})), layer.metadata.get(RECORDS, ()))


def layer_faces(
    picture: LayerPicture, brought: Brought, at_least: int = 1, **detection: Any
) -> FoundFaces:
    """A workspace opens as it was saved; other corrections of its pixels are `FoundFaces.later`."""
    image, frame = picture.image, picture.frame
    if picture.key is None:
        found = find_faces(
            image, picture.path, 0 if brought.given else at_least, picture.profile, **detection
        )
    else:
        blank = FoundFaces(image, (), None, picture.profile, key=picture.key, frame=frame)
        stored = filter(None, [stored_corrections(picture.key, frame)])
        found = faces_from(blank, stored, 0, **detection)
    as_saved = brought.as_saved.get(frame, ())
    if own := as_saved or (() if found.file else brought.given):
        causes = [verdict.cause for verdict in verdicts(image, own, **detection)]
        if not any(causes):
            records = tuple(replace(record, frame=None) for record in own)
            is_other = any(one.is_trusted and one not in records for one in found.records)
            later = found.records if is_other else ()
            return replace(found, records=records, file=None, notes=(), later=later)
        warning = f"The layer's own landmarks are not used: {max(causes)}."
        found = replace(found, warnings=(*found.warnings, warning))
    is_settled = found.file or found.records or (picture.key is None and not brought.given)
    return found if is_settled else faces_from(found, (), at_least, **detection)


def by_frame(records: Sequence[FaceRecord]) -> dict[int | None, list[FaceRecord]]:
    frames: dict[int | None, list[FaceRecord]] = {}
    for record in records:
        frames.setdefault(record.frame, []).append(record)
    return frames


def stack_faces(picture: LayerPicture, newer: FacesByFrame) -> list[FaceRecord]:
    """The stored faces of all the pictures in this one's stack, but `newer` ones where given."""
    frames = {**by_frame(saved_records(picture.key) if picture.key else []), **newer}
    numbers = sorted(frame for frame in frames if frame is not None)
    return [record for frame in numbers for record in frames[frame]]
