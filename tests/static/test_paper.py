import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet.static.bands import Transform
from napari_fet.static.paper import band_weight, blend_band, extract_detail
from tests.faces import distance, sample, three

EVERYWHERE = np.ones((2, 2), bool)


def plane(*rows):
    return np.array(rows, np.float32)


def test_haar_bands_of_four_pixels():
    bands = Transform("haar", 1).decompose(plane([1, 2], [3, 8]))
    expected = {"horizontal1": -4, "vertical1": -3, "diagonal1": 2, "approximation": 7}
    assert {name: band.item() for name, band in bands.items()} == pytest.approx(expected)


def test_equations_4_to_6_by_hand():
    weight = band_weight(plane([-2, 0], [2, 6]), EVERYWHERE, epsilon=0.25)
    assert weight.tolist() == [[0.25, 0.5], [0.75, 1.25]]
    expression, target = plane([8, 8], [4, 4]), plane([4, 2], [8, 8])
    assert extract_detail(expression, weight).tolist() == [[2, 4], [3, 5]]
    assert blend_band(expression, target, weight).tolist() == [[5, 5], [5, 3]]


def test_the_range_is_taken_inside_the_face():
    inside = np.array([[True, True], [True, False]])
    assert band_weight(plane([-2, 0], [2, 6]), inside).tolist() == [[0, 0.5], [1, 2]]


def test_a_constant_band_has_weight_zero():
    assert not band_weight(plane([3, 3], [3, 3]), EVERYWHERE, epsilon=0.4).any()


@given(
    st.sampled_from(["haar", "db3", "sym4", "bior4.4", "coif2"]),
    st.integers(0, 5),
    st.tuples(st.integers(1, 40), st.integers(1, 40)),
    st.sampled_from([(), (3,)]),
)
def test_wavelets_round_trip_at_any_size(wavelet, levels, size, channels):
    picture = np.random.default_rng(0).random(size + channels, np.float32)
    transform = Transform(wavelet, levels)
    back = transform.reconstruct(transform.decompose(picture), picture.shape)
    np.testing.assert_allclose(back, picture, atol=1e-4)


@pytest.mark.parametrize("wavelet", ["haar", "db2"])
def test_the_result_is_the_papers_equations_written_out(wavelet):
    epsilons = {"approximation": 0.0, "horizontal": 0.1, "vertical": 0.2, "diagonal": 0.4}
    settings = {f"epsilon_{band}": value for band, value in epsilons.items()}
    result = fet.transfer(*three(320), method="paper", strength=0.8, wavelet=wavelet, **settings)
    blend, mixed = result.blend, []
    pictures = blend.neutral, blend.expression, blend.target
    bands = [pywt.dwt2(each, wavelet, "periodization", axes=(0, 1)) for each in pictures]
    for epsilon, sw, se, tw in zip(
        epsilons.values(), *([a, *rest] for a, rest in bands), strict=True
    ):
        inside = (se - sw)[blend.mask[::2, ::2] > 0]
        weight = 0.8 * ((se - sw - inside.min()) / np.ptp(inside) + epsilon)
        mixed.append(se * weight + tw * (1 - weight))
    face = pywt.idwt2((mixed[0], mixed[1:]), wavelet, "periodization", axes=(0, 1))
    face = 255 * face[: blend.window.rows, : blend.window.columns].clip(0, 1)
    assert distance(result.image[blend.window.slices], face)[blend.mask > 0.9999].max() < 0.6
    np.testing.assert_allclose(blend.blended["vertical1"], mixed[2], atol=1e-4)


def test_the_papers_blend_brings_the_sources_skin_and_the_default_does_not():
    neutral, smiling, _ = three(320)
    target = sample("target_2", 320)
    row, column = np.rint(target.landmarks[27] - [25, 0]).astype(int)

    def forehead_change(method):
        image = fet.transfer(neutral, smiling, target, method).image
        return distance(image, target.image)[row - 4 : row + 4, column - 8 : column + 8].mean()

    assert forehead_change("detail") < 3 < 15 < min(map(forehead_change, ["paper", "pixel"]))


@pytest.mark.parametrize("settings", [{"wavelet": "haat"}, {"gains": {"horisontal1": 0}}])
@pytest.mark.parametrize("method", ["paper", "warp"])
def test_unknown_wavelets_and_bands_are_refused(settings, method):
    with pytest.raises(fet.FetError, match="Did you mean"):
        fet.transfer(*three(160), method, **settings)
