"""COCO keypoints (.json), as CVAT, MMPose and COCO-WholeBody write them.

A face is 68 triples of x, y and visibility: 2 for visible, 1 for hidden, 0 for not labelled.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_fet import scheme
from napari_fet.errors import InputError, naming
from napari_fet.io.formats import filled_in, parse_json, picture_named, picture_size
from napari_fet.io.formats.ljson import RECORD_KEY
from napari_fet.io.record import FaceRecord, NoLandmarksError

_UNLABELLED, _HIDDEN, _VISIBLE = 0, 1, 2
_WHOLE_BODY, _ITS_FACE = 133, slice(23, 91)
_CATEGORY = {
    "id": 1,
    "name": "face",
    "supercategory": "person",
    "keypoints": [f"face-{number}" for number in range(scheme.COUNT)],  # as MMPose names them
    "skeleton": (scheme.OUTLINE_EDGES + 1).tolist(),
}
_NO_FACES = "this is not a COCO file in UTF-8, with images and 68 face keypoints. Use another."

Triples = NDArray[np.float64]


def parse(content: bytes) -> list[FaceRecord]:
    # Other programs' JSON lies among pictures too, and may be large or broken.
    dataset = parse_json(content) if b"keypoints" in content or b"face_kpts" in content else None
    if not isinstance(dataset, dict) or not (faces := list(_faces(dataset))):
        raise NoLandmarksError(_NO_FACES)
    images = _by_id(dataset, "images")
    # MMPose's face sets, and models' results, give every point a visibility of 1.
    marks_hidden = any((triples[:, 2] == _VISIBLE).any() for _, _, triples in faces)
    records = []
    for name, annotation, triples in faces:
        with naming(name):
            if (image := images.get(str(annotation.get("image_id")))) is None:
                raise InputError("its image_id is that of no image. Correct it.")
            records.append(_record(annotation, image, triples, marks_hidden))
    return records


def _entries(dataset: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = dataset.get(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise NoLandmarksError(f"{key} is not a list of objects, as in COCO. Save the file again.")
    return entries


def _by_id(dataset: dict[str, Any], key: str) -> dict[str, dict[str, Any]]:
    entries: dict[str, dict[str, Any]] = {}
    for entry in _entries(dataset, key):
        if entries.setdefault(str(entry.get("id")), entry) != entry:
            raise InputError(f"two {key} have the id {str(entry.get('id'))[:40]}. Change one.")
    return entries


def _faces(dataset: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any], Triples]]:
    """The annotations that are faces with any labelled point, each with a name for messages."""
    annotations = _entries(dataset, "annotations")
    names = {key: one.get("keypoints") for key, one in _by_id(dataset, "categories").items()}
    # A category holds faces if it, or any of its annotations, has as many points as one needs.
    counts = [(key, _count(each)) for key, each in names.items()]
    counts += [
        (str(one.get("category_id")), _count(one.get("keypoints"), 3)) for one in annotations
    ]
    face_counts = {key: count for key, count in counts if count in (scheme.COUNT, _WHOLE_BODY)}
    for number, annotation in enumerate(annotations, 1):
        category, keypoints = str(annotation.get("category_id")), annotation.get("keypoints")
        with naming(name := f"annotation {number}"):
            if annotation.get("face_kpts") and annotation.get("face_valid", True):
                triples = _triples(annotation["face_kpts"], scheme.COUNT)
            elif keypoints and face_counts.get(category) == _WHOLE_BODY:
                triples = _triples(keypoints, _WHOLE_BODY)[_ITS_FACE]
            elif keypoints and category in face_counts:
                triples = _triples(keypoints, scheme.COUNT)[_order(names.get(category))]
            else:  # a body, a hand or a box
                continue
        if triples[:, :2].any():
            yield name, annotation, triples


def _count(values: Any, a_point: int = 1) -> int:
    """The number of points in a flat list, or in a list of lists."""
    if not isinstance(values, list) or not values:
        return 0
    return len(values) if isinstance(values[0], list) else -(-len(values) // a_point)


def _triples(keypoints: Any, count: int) -> Triples:
    try:
        triples = np.array(keypoints, np.float64).reshape(count, 3)
        if np.isfinite(triples).all():
            return triples
    except (TypeError, ValueError):
        pass
    raise InputError(f"the keypoints are not {count} triples of numbers. Correct them.")


def _order(names: Any) -> NDArray[np.intp]:
    """Numbered names give the order, since CVAT can list a skeleton's points in any."""
    listed = names if isinstance(names, list) else []
    numbers = [int(n) for name in listed for n in re.findall(r"[0-9]{1,3}$", str(name))]
    is_numbered = sorted(numbers) in (list(range(scheme.COUNT)), list(range(1, scheme.COUNT + 1)))
    return np.argsort(numbers) if is_numbered else np.arange(scheme.COUNT)


def _record(
    annotation: dict[str, Any], image: dict[str, Any], triples: Triples, marks_hidden: bool
) -> FaceRecord:
    ours, visibility = annotation.get(RECORD_KEY), triples[:, 2]
    hidden = (visibility <= _UNLABELLED) | ((visibility == _HIDDEN) & (marks_hidden or bool(ours)))
    # CVAT keeps the position of a point that is switched off. Other programs write 0, 0.
    missing = (visibility <= _UNLABELLED) & (triples[:, :2] <= 0).all(axis=1)
    points = filled_in(triples[:, 1::-1], missing)
    if not isinstance(name := image.get("file_name"), str):
        raise InputError("its image has no file_name. Add one.")
    record = FaceRecord.of(points)
    if isinstance(ours, dict):
        record = FaceRecord.from_dict(ours | {"points": points})
    is_rejected = any(annotation.get(key) in (1, "1") for key in ("iscrowd", "ignore"))
    return replace(
        record,
        hidden=frozenset(np.flatnonzero(hidden).tolist()),
        done=record.done and not is_rejected,
        rejected=is_rejected,
        picture=picture_named(name),
        size=picture_size(image.get("height"), image.get("width")),
    )


def encode(records: Sequence[FaceRecord]) -> bytes:
    """An image for each picture or frame. What COCO has no field for goes under our own key."""
    images: dict[object, dict[str, Any]] = {}
    annotations = []
    for number, record in enumerate(records, 1):
        image = images.setdefault((record.picture, record.frame), _image(record, len(images) + 1))
        xy, ours = record.points[:, ::-1], record.to_dict()
        visibility = np.where(record.visible, _VISIBLE, _HIDDEN).tolist()
        triples = zip(*xy.T.tolist(), visibility, strict=True)
        del ours["points"]
        annotations.append(
            {
                "id": number,
                "image_id": image["id"],
                "category_id": _CATEGORY["id"],
                "keypoints": [value for triple in triples for value in triple],
                "num_keypoints": scheme.COUNT,
                "bbox": [*xy.min(axis=0).tolist(), *np.ptp(xy, axis=0).tolist()],
                "area": float(np.ptp(xy, axis=0).prod()),
                "segmentation": [],
                "iscrowd": int(record.rejected),  # which makes training and scoring ignore it
                RECORD_KEY: ours,
            }
        )
    dataset = {"images": list(images.values()), "annotations": annotations}
    head = {"info": {}, "licenses": [], "categories": [_CATEGORY]}
    return json.dumps(head | dataset).encode() + b"\n"


def _image(record: FaceRecord, number: int) -> dict[str, Any]:
    height, width = map(int, record.size or (0, 0))
    name = record.picture.as_posix() if record.picture else ""
    frame = {} if record.frame is None else {"frame_id": int(record.frame)}
    return {"id": number, "file_name": name, "width": width, "height": height} | frame
