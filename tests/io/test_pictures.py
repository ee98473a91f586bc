import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

import napari_fet as fet
from napari_fet import FetError, pixels
from napari_fet.io.pictures import pictures_in, read_picture, write_picture
from tests import london
from tests.clips import write_clip
from tests.faces import distance, sample
from tests.pictures import PROFILE, SAVED, huge_png, save

PORTRAIT = sample("target_1", 160).image


@pytest.mark.parametrize("name", SAVED)
def test_every_kind_of_file_is_read_upright_at_its_own_depth(name, tmp_path, caplog):
    image = read_picture(save(tmp_path, name, PORTRAIT)).image
    assert (image.shape, image.dtype) == ((200, 160, *SAVED[name][1]), SAVED[name][2])
    wanted = PORTRAIT if pixels.is_colour(image) else pixels.to_grey(PORTRAIT)
    assert distance(pixels.to_uint8(pixels.colour_channels(image)), wanted).mean() < 3.5
    if image.dtype == np.uint16:
        assert (image % 256 == 77).all()
    assert not caplog.text


@london.needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "cmyk16.tif",
        "lab16.tif",
        "min-is-white16.tif",
        "grey-turned.tif",
        "imagej-composite.tif",
        "float-deflate.tif",
        "phone.heic",
    ],
)
def test_other_programs_files_have_their_true_colours(name):
    image, wanted = (read_picture(london.DATA / "faults" / n).image for n in (name, "face.png"))
    wanted = wanted if pixels.is_colour(image) else pixels.to_grey(wanted)
    assert distance(pixels.to_uint8(image), wanted).mean() < 1


@pytest.mark.parametrize(("bits", "dtype"), [(1, bool), (4, np.uint8), (12, np.uint16)])
def test_a_tiff_of_an_odd_depth_reaches_white(bits, dtype, tmp_path):
    stored = np.array([[0, 2**bits - 1]] * 2, dtype)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="minisblack", bitspersample=bits)
    assert pixels.to_unit(read_picture(tmp_path / "a.tif").image).tolist() == [[0, 1]] * 2


@pytest.mark.parametrize("name", ["a.heic", "a.avif", "a.png", "deep.png"])
def test_a_picture_of_high_dynamic_range_gets_ordinary_colours(name, tmp_path):
    # In PQ, 0.58 is the white of paper, and 0.38 a grey card.
    stored, path = np.repeat(np.uint8([148, 97]), 32 * 64 * 3).reshape(64, 64, 3), tmp_path / name
    if name == "a.heic":
        coding = {"transfer_characteristics": 16, "color_primaries": 9, "matrix_coefficients": 9}
        pillow_heif.from_pillow(Image.fromarray(stored)).save(path, **coding)
    elif name == "a.avif":
        path.write_bytes(imagecodecs.avif_encode(stored, primaries=9, transfer=16, matrix=9))
    else:
        png = imagecodecs.png_encode(stored if name == "a.png" else stored * np.uint16(257))
        path.write_bytes(png[:33] + b"\0\0\0\x04cICP\x09\x10\0\x01M##\xfe" + png[33:])
    image = read_picture(path).image
    assert image[10].min() > 240
    assert image[50].mean() == pytest.approx(115, abs=15)


@pytest.mark.parametrize("name", ["pages.tif", "moving.gif"])
def test_further_pages_are_mentioned(name, tmp_path, caplog):
    first, second = (Image.fromarray(each) for each in (PORTRAIT, 255 - PORTRAIT))
    first.save(tmp_path / name, save_all=True, append_images=[second])
    assert distance(read_picture(tmp_path / name).image, PORTRAIT).mean() < 3.5
    assert f"{name} holds several pages" in caplog.text


def test_values_below_black_are_refused_but_not_a_filters_overshoot(tmp_path):
    write_picture(tmp_path / "signed.tif", np.float32(PORTRAIT / 127.5 - 1))
    with pytest.raises(FetError, match=r"signed\.tif.*from -0\.\d+ to .*Rescale"):
        read_picture(tmp_path / "signed.tif")
    target = sample("target_1", 160)
    with pytest.raises(FetError, match="Rescale"):
        fet.transfer(target, target, fet.Face(PORTRAIT / 127.5 - 1, target.landmarks))
    assert pixels.white_level(np.array([[-0.1, 1.1]])) == 1


def test_a_clip_or_a_sensors_raw_data_is_refused_as_what_it_is(tmp_path):
    with pytest.raises(FetError, match=r"a\.mp4: this is a video"):
        read_picture(write_clip(tmp_path / "a.mp4", [PORTRAIT]))
    tifffile.imwrite(tmp_path / "a.tif", PORTRAIT[..., 0], photometric="cfa")
    with pytest.raises(FetError, match=r"a\.tif: .*raw"):
        read_picture(tmp_path / "a.tif")


def test_a_format_that_is_only_read_is_not_written(tmp_path):
    with pytest.raises(FetError, match="end the name with"):
        write_picture(tmp_path / "a.heic", PORTRAIT)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_all_exif_orientations_agree_with_pillow(orientation, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(PORTRAIT).save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as opened:
        assert np.array_equal(
            read_picture(tmp_path / "a.png").image, ImageOps.exif_transpose(opened)
        )


@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [(".png", "u1"), (".png", "u2"), (".tif", "u1"), (".tif", "u2"), (".tif", "f4")],
)
def test_lossless_formats_keep_every_value_and_the_profile(suffix, dtype, channels, tmp_path):
    image = (
        np.random.default_rng(0).random((9, 7, *channels))
        * {"u1": 255, "u2": 65535, "f4": 1}[dtype]
    ).astype(dtype)
    profile = PROFILE if pixels.is_colour(image) else None
    write_picture(tmp_path / f"a{suffix}", image, profile)
    read = read_picture(tmp_path / f"a{suffix}")
    widened = (suffix, dtype, channels) == (".png", "u2", (2,))
    assert np.array_equal(read.image, image[..., [0, 0, 0, 1]] if widened else image)
    assert read.profile == profile


@pytest.mark.parametrize(
    "name",
    [
        "sideways.jpg",
        "alpha.png",
        "deep.png",
        "lzw.tif",
        "float.tif",
        "sideways.webp",
        "plain.bmp",
        "phone.HEIC",
        "sideways.avif",
        "composite.tif",
    ],
)
@pytest.mark.parametrize("share", [0, 0.001, 0.6])
def test_an_empty_or_cut_file_is_refused_by_name(name, share, tmp_path):
    path = save(tmp_path, name, PORTRAIT)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(FetError, match=f"{name}.*(empty|cut short)"):
        read_picture(path)


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_huge_picture_is_refused_from_its_header(side, tmp_path):
    (tmp_path / "huge.png").write_bytes(huge_png(side))
    with pytest.raises(FetError, match=r"huge\.png.*100 megapixels"):
        read_picture(tmp_path / "huge.png")


def test_transparency_is_not_dropped_silently(tmp_path):
    with pytest.raises(FetError, match="transparency"):
        write_picture(tmp_path / "a.jpg", np.dstack([PORTRAIT, PORTRAIT[..., 0]]))
    assert not list(tmp_path.iterdir())


def test_a_picture_too_wide_for_its_format_is_refused(tmp_path):
    with pytest.raises(FetError, match=r"a\.webp: .*cannot hold"):
        write_picture(tmp_path / "a.webp", np.zeros((2, 17_000, 3), np.uint8))


def test_a_folders_pictures_come_in_natural_order(tmp_path):
    for name in ("10.png", "2.PNG", ".hidden.png", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in pictures_in(tmp_path)] == ["2.PNG", "10.png"]
