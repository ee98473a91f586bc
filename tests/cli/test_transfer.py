import shutil

import numpy as np
import pytest
from PIL import Image

import napari_fet as fet
from napari_fet import pixels
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks import samples
from napari_fet.landmarks.detectors import dlib_model as model
from tests.faces import AWKWARD, assert_like_a_transfer, awkward, distance, sample, three
from tests.pictures import PROFILE, SAVED, huge_png, save

SOURCE = samples.FOLDER / "neutral.jpg", samples.FOLDER / "smiling.jpg"
TARGET = samples.FOLDER / "target_1.jpg"


def test_flags_give_the_same_picture_as_python(run, tmp_path):
    flags = "--method paper --strength 0.7 --regions mouth --regions eyes --gains vertical1 0"
    outputs = (
        "-o",
        tmp_path / "a.png",
        "--stages",
        tmp_path / "stages",
        "--figure",
        tmp_path / "f.pdf",
    )
    done = run("transfer", *SOURCE, TARGET, *outputs, *flags.split())
    wanted = fet.transfer(*three(), "paper", 0.7, regions=["mouth", "eyes"], gains={"vertical1": 0})
    assert np.array_equal(read_picture(tmp_path / "a.png").image, wanted.image)
    assert "using the landmarks in" in done.output
    assert (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "stages/4-bands/target-band-approximation.npy").is_file()


@pytest.mark.parametrize("name", SAVED)
def test_every_kind_of_target_comes_back_at_its_size_and_depth(name, run, tmp_path):
    target = sample("target_1", 160)
    assert not run(
        "transfer", *SOURCE, save(tmp_path, name, target.image), "-o", tmp_path / "out.tif"
    ).exit_code
    image = read_picture(tmp_path / "out.tif").image
    assert (image.shape, image.dtype) == ((200, 160, *SAVED[name][1]), SAVED[name][2])
    mouth = np.s_[120:150, 55:105]
    wanted, got = (
        pixels.to_grey(fet.transfer(*three()[:2], target).image),
        pixels.to_uint8(pixels.to_grey(image)),
    )
    assert (
        distance(got, wanted)[mouth].mean()
        < 0.6 * distance(pixels.to_grey(target.image), wanted)[mouth].mean()
    )


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_the_profile_is_kept_and_camera_tags_are_dropped(suffix, run, tmp_path):
    phone = save(tmp_path, "sideways.jpg", sample("target_1", 160).image)
    run("transfer", *SOURCE, phone, "-o", tmp_path / f"out{suffix}")
    with Image.open(tmp_path / f"out{suffix}") as result:
        assert (result.size, result.info["icc_profile"], dict(result.getexif())) == (
            (160, 200),
            PROFILE,
            {},
        )


def test_of_several_faces_the_largest_is_used_and_another_can_be_chosen(run, tmp_path):
    both = np.hstack(
        [
            np.pad(sample("target_2", 240).image, [(0, 100), (0, 0), (0, 0)]),
            sample("target_1", 320).image,
        ]
    )
    fet.write_picture(tmp_path / "two.png", both)
    for number, untouched in ((1, np.s_[:, :240]), (2, np.s_[:, 240:])):
        done = run(
            "transfer",
            *SOURCE,
            tmp_path / "two.png",
            "-o",
            tmp_path / f"{number}.png",
            "--target-face",
            number,
        )
        result = read_picture(tmp_path / f"{number}.png").image
        assert "2 faces were found" in done.output
        assert np.array_equal(result[untouched], both[untouched])
        assert not np.array_equal(result, both)


@pytest.mark.parametrize("kind", AWKWARD)
def test_small_tilted_and_cut_faces_smile(kind, run, tmp_path):
    face = awkward(kind)
    fet.write_picture(tmp_path / "in.png", face.image)
    run("transfer", *SOURCE, tmp_path / "in.png", "-o", tmp_path / "out.png")
    assert_like_a_transfer(read_picture(tmp_path / "out.png").image, face)


def test_a_mask_file_limits_the_transfer(run, tmp_path):
    mask = np.zeros((800, 640), np.uint8)
    mask[480:] = 255
    fet.write_picture(tmp_path / "mask.png", mask)
    run("transfer", *SOURCE, TARGET, "-o", tmp_path / "a.png", "--limit", tmp_path / "mask.png")
    assert np.array_equal(
        read_picture(tmp_path / "a.png").image, fet.transfer(*three(), limit=mask).image
    )


@pytest.mark.parametrize(
    ("target", "output", "cause"),
    [
        ("absent.jpg", "out.png", "absent.jpg: there is no such file"),
        ("text.jpg", "out.png", "text.jpg: this is not a picture"),
        ("cut.jpg", "out.png", "cut short"),
        ("huge.png", "out.png", "100 megapixels"),
        ("blank.png", "out.png", "blank.png: no face was found"),
        ("face.jpg", "out.doc", "end the name with"),
        ("face.jpg", "blank.png", "exists already"),
        ("face.jpg", "text.jpg/out.png", "cannot write here"),
    ],
)
def test_a_refusal_names_the_file_and_writes_nothing(target, output, cause, run, tmp_path):
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "cut.jpg").write_bytes(TARGET.read_bytes()[:40_000])
    (tmp_path / "huge.png").write_bytes(huge_png(12_000))
    shutil.copy(TARGET, tmp_path / "face.jpg")
    fet.write_picture(tmp_path / "blank.png", np.zeros((90, 90), np.uint8))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("transfer", *SOURCE, tmp_path / target, "-o", tmp_path / output)
    assert (done.exit_code, cause in done.output) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_input_is_not_replaced_even_on_request(run, tmp_path):
    target = shutil.copy(TARGET, tmp_path)
    (tmp_path / "link.jpg").symlink_to(target)
    assert (
        "one of the inputs"
        in run("transfer", *SOURCE, target, "-o", tmp_path / "link.jpg", "--overwrite").output
    )
    with pytest.raises(fet.FetError, match="one of the inputs"):
        fet.transfer(*three()[:2], fet.read_face(target)).save(target, overwrite=True)


def test_evaluate_prints_a_row_a_method(run, tmp_path):
    done = run("evaluate", "transfer", *SOURCE, TARGET, "-o", tmp_path / "methods.png")
    rows = [line.split() for line in done.stdout.splitlines()[1:]]
    assert [row[0] for row in rows] == ["detail", "paper", "warp", "ratio", "pixel"]
    assert rows[2][1:] == ["0.000", "0.000", "1.000"]
    assert read_picture(tmp_path / "methods.png").image.std() > 20


def test_without_a_display_or_a_model_the_demo_goes_into_a_new_folder(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setenv(model.VARIABLE, "absent.dat")
    for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    (tmp_path / "demo-output").mkdir()
    assert run("demo").exit_code == 0
    assert np.array_equal(
        read_picture("demo-output-2/result.png").image, fet.transfer(*three()).image
    )
    assert not list((tmp_path / "demo-output").iterdir())
