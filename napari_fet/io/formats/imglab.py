"""dlib's imglab XML: many pictures, each with boxes whose parts are whole pixels from 0."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from napari_fet import scheme
from napari_fet.errors import InputError, OutputError, naming
from napari_fet.io.formats import picture_named, picture_size
from napari_fet.io.formats.pairs import count_error
from napari_fet.io.record import FaceRecord, NoLandmarksError, radius
from napari_fet.scheme import Points


def parse(content: bytes) -> list[FaceRecord]:
    try:
        root = ElementTree.fromstring(content.lstrip())
    except DefusedXmlException as error:
        raise InputError("the XML declares entities, which are not read. Remove them.") from error
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(
            f"this is not XML, or it is cut short ({error}). Save it again."
        ) from error
    records = []
    for image in root.iterfind("images/image"):
        name = image.get("file", "")
        size = picture_size(image.get("height"), image.get("width"))
        for number, box in enumerate(image.iterfind("box"), 1):
            if parts := box.findall("part"):
                with naming(f"box {number} of {name[:200]!r}"):
                    face = FaceRecord.of(_points(parts), picture=picture_named(name), size=size)
                records.append(replace(face, rejected=box.get("ignore") == "1"))
    if not records:
        raise NoLandmarksError("this is not an imglab file with parts in its boxes. Use another.")
    return records


def _points(parts: list[Element]) -> Points:
    if len(parts) != scheme.COUNT:
        raise count_error(len(parts))
    try:
        table = np.array(
            [[float(part.attrib[key]) for key in ("name", "y", "x")] for part in parts]
        )
    except (KeyError, ValueError) as error:
        raise InputError("each part needs a number for its name, x and y. Correct it.") from error
    table = table[np.argsort(table[:, 0])]
    if table[:, 0].tolist() not in (list(range(scheme.COUNT)), list(range(1, scheme.COUNT + 1))):
        raise InputError("the parts are not numbered 00 to 67. Give each number once.")
    return table[:, 1:]


def encode(records: Sequence[FaceRecord]) -> bytes:
    if len({(one.picture, one.frame) for one in records}) > len({one.picture for one in records}):
        raise OutputError("imglab XML holds no frame numbers. Use .ljson, .csv or .json.")
    root = Element("dataset")
    images = SubElement(root, "images")
    by_picture: dict[Path | None, Element] = {}
    for record in records:
        if record.picture not in by_picture:
            by_picture[record.picture] = _image(images, record)
        box = SubElement(by_picture[record.picture], "box", _box(record))
        if record.rejected:
            box.set("ignore", "1")
        # dlib refuses fractions, and orders the parts by their names as text.
        for number, (y, x) in enumerate(np.rint(record.points).astype(int)):
            SubElement(box, "part", name=f"{number:02}", x=str(x), y=str(y))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _image(images: Element, record: FaceRecord) -> Element:
    name = record.picture.as_posix() if record.picture else ""
    if any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in name):
        raise OutputError(f"XML cannot hold the name {name!r}. Rename the picture.")
    sides = dict(zip(("height", "width"), map(str, record.size or ()), strict=False))
    return SubElement(images, "image", {"file": name} | sides)


def _box(record: FaceRecord) -> dict[str, str]:
    """The detector's box if that is known, or else the one that it usually finds round a face."""
    side = radius(record.points) / radius(scheme.template())
    top, left = record.points.mean(axis=0) - side * scheme.template().mean(axis=0)
    top, left, side = record.box or (top, left, side)
    box = {"top": top, "left": left, "width": side + 1, "height": side + 1}
    return {name: str(round(value)) for name, value in box.items()}
