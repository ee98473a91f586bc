"""Every saved result says that it was altered, where its format has tags."""

from xml.etree import ElementTree

import av
import numpy as np
import PIL.Image
import pytest

import napari_fet as fet
from napari_fet.io import xmp
from napari_fet.io.video import open_clip
from napari_fet.io.video_export import write_frames
from tests.clips import numbered

FRAMES = numbered(3)


def packet_in(path):
    """The XMP packet, as another library finds it."""
    if path.suffix == ".mp4":
        with av.open(path, options={"export_xmp": "1"}) as video:
            return video.metadata.get("xmp", "").encode()
    if path.suffix == ".gif":  # Pillow skips the block, which ends at a byte of 1
        return path.read_bytes().partition(b"!\xff\x0bXMP DataXMP")[2].partition(b"\x01")[0]
    with PIL.Image.open(path) as opened:
        return opened.info.get("xmp", b"")


def source_type(path):
    description = ElementTree.fromstring(packet_in(path)).find(".//{*}Description")
    return description.get("{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}DigitalSourceType")


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "deep.png", "a.tif", "a.webp", "a.gif"])
def test_a_picture_is_tagged_unless_it_is_a_plain_copy(name, tmp_path):
    image = FRAMES[1] * np.uint16(257) if name == "deep.png" else FRAMES[1]
    fet.write_picture(tmp_path / name, image)
    assert source_type(tmp_path / name) == xmp.SOURCE_TYPE
    fet.write_picture(tmp_path / name, image, overwrite=True, altered=False)
    assert not packet_in(tmp_path / name)


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "a.tif", "frames"])
def test_a_video_is_tagged_and_still_whole(name, tmp_path, caplog):
    write_frames(path := tmp_path / name, FRAMES)
    assert source_type(path / "frame_0002.png" if path.is_dir() else path) == xmp.SOURCE_TYPE
    if name != "a.tif":
        assert (len(open_clip(path)), caplog.text) == (3, "")
