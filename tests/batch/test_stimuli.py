import numpy as np
import pytest

import napari_fet as fet
from napari_fet import pixels
from napari_fet.batch.settings import StimulusSettings
from napari_fet.batch.stimuli import make_stimulus
from napari_fet.geometry.alignment import Similarity
from napari_fet.geometry.warp import resample
from napari_fet.landmarks.samples import sample_face
from tests.faces import sample

FACE = sample_face("target_1")


def stimulus(face=FACE, **settings):
    return make_stimulus(face, StimulusSettings(**settings))


def tilted(face):
    to_image = Similarity(1.5 * np.exp(0.4j), 60 - 330j)
    return fet.Face(resample(face.image, to_image, (700, 700)), to_image.inverse(face.landmarks))


def test_no_settings_change_nothing():
    np.testing.assert_array_equal(stimulus().face.image, FACE.image)


def test_aligned_eyes_are_at_fixed_places_under_one_oval():
    settings = {"align": True, "width": 200, "height": 300, "mask": "oval", "background": "red"}
    faces = FACE, tilted(FACE), sample_face("target_3")
    first, again, other = (stimulus(face, **settings) for face in faces)
    for each in (first, again, other):
        eyes = each.face.landmarks[[[36, 39], [42, 45]]].mean(axis=1)
        np.testing.assert_allclose(eyes, [[134.5, 69.5], [134.5, 129.5]])
        np.testing.assert_array_equal(each.mask, first.mask)
        assert each.face.image[0, 0].tolist() == [255, 0, 0]
    assert np.abs(first.face.image - again.face.image.astype(int)).mean() < 1


def test_a_crop_keeps_the_pixels_and_fills_beyond_the_picture():
    crop = stimulus(width=1000, height=300, background="#0000ff").face
    top, left = np.rint(FACE.landmarks[0] - crop.landmarks[0]).astype(int)
    np.testing.assert_array_equal(crop.image[:, -left : 640 - left], FACE.image[top : top + 300])
    assert (crop.image[:, :-left] == [0, 0, 255]).all()
    assert (crop.image[:, 640 - left :] == [0, 0, 255]).all()


def test_a_transparent_face_mask_keeps_nothing_of_the_surroundings():
    image = stimulus(mask="face", background="transparent").face.image
    inside = tuple(FACE.landmarks[17:].astype(int).T)
    np.testing.assert_array_equal(image[inside], np.c_[FACE.image[inside], [255] * 51])
    assert not image[:, : int(FACE.landmarks[:, 1].min()) - 10].any()
    assert not image[int(FACE.landmarks[8, 0]) + 10 :].any()


@pytest.mark.parametrize("grey", [True, False])
@pytest.mark.parametrize(
    "image",
    [FACE.image, FACE.image // 4, FACE.image[..., 1] * np.uint16(257), FACE.image / 255],
    ids=["plain", "dark", "deep grey", "float"],
)
def test_luminance_and_contrast_are_matched_inside_the_mask(image, grey):
    settings = {"align": True, "width": 300, "height": 400, "mask": "oval", "grey": grey}
    face = fet.Face(image, FACE.landmarks)
    made = stimulus(face, match_luminance=True, luminance=0.6, contrast=0.25, **settings)
    assert (made.face.image.dtype, made.face.image.ndim) == (image.dtype, 2 if grey else 3)
    luminance = pixels.to_unit(pixels.to_grey(made.face.image))[made.mask > 0.99]
    np.testing.assert_allclose([luminance.mean(), luminance.std()], [0.6, 0.25], atol=0.002)


def test_a_flat_picture_cannot_be_matched():
    with pytest.raises(fet.FetError, match="cannot reach"):
        stimulus(fet.Face(np.zeros_like(FACE.image), FACE.landmarks), match_luminance=True)


def test_matching_a_dark_face_burns_nothing_out_and_says_what_it_compressed():
    smile = sample_face("smiling")
    dark = fet.Face((255 * (smile.image / 255) ** 3).astype(np.uint8), smile.landmarks)
    made = stimulus(dark, mask="face", match_luminance=True, luminance=0.6, contrast=0.2)
    inside = made.mask > 0.99
    assert (dark.image[inside] / 255 * made.levels[0] + made.levels[1] > 1).sum() > 1000
    assert (made.face.image[inside] == 255).sum() < 10
    assert "compressed" in made.face.notes[0]
    assert stimulus(mask="face", match_luminance=True, contrast=0.05).face.notes == ()


@pytest.mark.parametrize("name", ["target_1", "target_2", "target_3", "target_4"])
def test_the_default_oval_holds_a_dropped_jaw(name):
    surprised = fet.read_expression("surprise").apply(sample(name, 320)).face
    made = stimulus(surprised, align=True, mask="oval")
    assert made.mask[tuple(made.face.landmarks[7:10].astype(int).T)].min() > 0.99
