import numpy as np
import pytest
from PIL import Image, ImageOps

from napari_fet import FetError, pixels
from napari_fet.io.pictures import pictures_in, read_picture, write_picture
from tests.faces import distance, sample
from tests.pictures import PROFILE, SAVED, huge_png, save

PORTRAIT = sample("target_1", 160).image


@pytest.mark.parametrize("name", SAVED)
def test_every_kind_of_file_is_read_upright_at_its_own_depth(name, tmp_path):
    image = read_picture(save(tmp_path, name, PORTRAIT)).image
    assert (image.shape, image.dtype) == ((200, 160, *SAVED[name][1]), SAVED[name][2])
    wanted = PORTRAIT if pixels.is_colour(image) else pixels.to_grey(PORTRAIT)
    assert distance(pixels.to_uint8(pixels.colour_channels(image)), wanted).mean() < 3.5
    if image.dtype == np.uint16:
        assert (image % 256 == 77).all()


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
    ["sideways.jpg", "alpha.png", "deep.png", "lzw.tif", "float.tif", "sideways.webp", "plain.bmp"],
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
