import imagecodecs
import numpy as np
import pytest

import napari_fet as fet
from napari_fet import colour, pixels
from napari_fet.batch.settings import StimulusSettings
from napari_fet.batch.stimuli import make_stimulus
from napari_fet.io.video import open_clip
from napari_fet.io.video_export import write_frames
from tests.faces import distance, sample
from tests.pictures import PROFILE, PROPHOTO, in_prophoto

PLAIN = sample("target_1", 160)
WIDE = fet.Face(in_prophoto(PLAIN.image), PLAIN.landmarks, profile=PROPHOTO)
LINEAR_GREY = imagecodecs.cms_profile("gray", gamma=1)


@pytest.mark.parametrize(("dtype", "scale"), [("u1", 1), ("u2", 257), ("f4", 1 / 255), ("f8", 1)])
def test_a_picture_goes_both_ways_and_keeps_its_depth_and_alpha(dtype, scale):
    plain, wide = (
        pixels.to_depth(np.dstack([face.image, PLAIN.image[..., 0]]).astype("f4"), dtype, scale)
        for face in (PLAIN, WIDE)
    )
    assert distance(plain, wide).mean() > 8 * scale
    for converted, wanted in (
        (colour.convert(wide, PROPHOTO), plain),
        (colour.convert(plain, None, PROPHOTO), wide),
    ):
        assert converted.dtype == dtype
        assert distance(converted, wanted).mean() < scale
        assert np.array_equal(converted[..., 3], wanted[..., 3])


@pytest.mark.parametrize("channels", [(), (1,), (3,)])
def test_a_grey_profile_is_a_tone_curve(channels):
    card = np.full((2, 2, *channels), 0.18, np.float32)
    shown = colour.convert(card, LINEAR_GREY)
    np.testing.assert_allclose(shown, np.full_like(card, 0.461), atol=0.003)
    np.testing.assert_allclose(colour.convert(shown, None, LINEAR_GREY), card, atol=0.003)
    wide = colour.convert(card, LINEAR_GREY, PROPHOTO)
    np.testing.assert_allclose(wide, 0.18 ** (1 / 1.8), atol=0.003)


@pytest.mark.parametrize("profile", [None, PROFILE, b"junk", PROPHOTO[:200]])
def test_srgb_and_damaged_profiles_change_nothing(profile):
    assert colour.convert(PLAIN.image, profile) is PLAIN.image


@pytest.mark.parametrize(
    "made",
    [
        lambda face: fet.average_faces([face, PLAIN]),
        lambda face: fet.average_faces([PLAIN, face]),
        lambda face: make_stimulus(face, StimulusSettings(grey=True)).face,
        lambda face: make_stimulus(face, StimulusSettings(match_luminance=True)).face,
    ],
)
def test_averages_and_stimuli_do_not_depend_on_the_profile(made):
    from_wide = made(WIDE)
    assert distance(from_wide.image, made(PLAIN).image).mean() < 0.7
    assert from_wide.profile is None


def test_a_clip_is_written_in_srgb(tmp_path):
    write_frames(tmp_path / "a.mp4", [WIDE.image] * 2, profile=PROPHOTO)
    assert distance(open_clip(tmp_path / "a.mp4").frame(0), PLAIN.image).mean() < 3
