import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorly.tenalg import multi_mode_dot

import napari_fet as fet
from napari_fet.dynamic.settings import ModelSettings, TimingSettings
from napari_fet.dynamic.tensorface import Kernels, fit_tensorface, hosvd, mixed
from napari_fet.dynamic.timing import schedule


def textures(count, sources, seed=0):
    return np.random.default_rng(seed).random((count, sources, 9, 7), np.float32)


def fitted(pictures, **settings):
    return fit_tensorface(
        pictures, np.arange(len(pictures), dtype=float), ModelSettings(**settings)
    )


def test_hosvd_rebuilds_its_tensor_from_orthonormal_factors():
    tensor = np.random.default_rng(0).random((4, 2, 30))
    core, factors, _ = hosvd(tensor)
    assert core.shape == (4, 2, 8)
    np.testing.assert_allclose(multi_mode_dot(core, factors), tensor, atol=1e-12)
    for factor in factors:
        np.testing.assert_allclose(factor.T @ factor, np.eye(factor.shape[1]), atol=1e-12)


def test_the_pixel_modes_are_those_of_the_whole_tensor():
    pictures = textures(4, 2)
    model = fitted(pictures)
    direct = hosvd((pictures - pictures.mean(axis=0, dtype=float)).reshape(4, 2, -1))
    modes = np.array([mixed(pictures, weights).ravel() for weights in model.pixel_modes])
    np.testing.assert_allclose(np.abs(modes @ direct.factors[2]), np.eye(6), atol=1e-4)
    np.testing.assert_allclose(model.faces.factors[0], direct.factors[0], atol=1e-5)


def test_equation_8_by_hand():
    kernels = Kernels(np.array([[0.0, 0], [3, 4]]), width=5)
    np.testing.assert_allclose(kernels.features(np.array([[3.0, 4]])), [[np.exp(-0.5), 1, 1, 3, 4]])


def test_equation_9_by_hand():
    # Narrow kernels on -1, 0, 1 with faces 0, 3, 0: the line is 1, and the kernels hold the rest.
    points = np.array([[-1.0], [0], [1]])
    np.testing.assert_allclose(
        Kernels(points, 0.01).solver(points) @ [0, 3, 0], [-1, 2, -1, 1, 0], atol=1e-9
    )


def test_kernels_act_only_below_full_rank():
    def kernel_weights(rank):
        model = fitted(textures(5, 1), rank=rank)
        return np.abs(model.kernels.solver(model.kernels.centres)[:5]).max()

    assert kernel_weights(4) < 1e-9 < 0.01 < kernel_weights(3)


@given(
    st.integers(2, 6), st.integers(1, 3), st.integers(0, 5), st.integers(1, 3), st.integers(0, 99)
)
def test_keyframes_come_back_or_the_rank_is_refused(count, sources, rank, centres, seed):
    pictures = textures(count, sources, seed)
    try:
        model = fitted(pictures, rank=rank, centres=centres)
    except fet.FetError:
        assert 0 < rank < count - 1
        return
    for index, source in np.ndindex(count, sources):
        weights = model.weights(index, model.identities[source])
        np.testing.assert_allclose(mixed(pictures, weights), pictures[index, source], atol=1e-4)


@pytest.mark.parametrize("order", [[0, 0], [0, 1, 0], [0, 1, 1, 2]])
def test_a_keyframe_may_repeat(order):
    pictures = textures(3, 1)[order]
    model = fitted(pictures)
    for index, picture in enumerate(pictures):
        weights = model.weights(index, model.identities[0])
        np.testing.assert_allclose(mixed(pictures, weights), picture[0], atol=1e-5)


def test_holds_and_a_loop_add_frames():
    settings = TimingSettings(5, 2, "none", hold_start=1, hold_middle=0.5, hold_end=0.5, loop=True)
    moments = schedule(np.array([0.0, 1, 2]), settings)
    assert moments.tolist() == [0, 0, 0, 0.5, 1, 1, 1.5, 2, 2, 1.5, 1, 1, 0.5]


@pytest.mark.parametrize(
    ("easing", "slow"), [("both", [1, 1]), ("start", [1, 0]), ("end", [0, 1]), ("none", [0, 0])]
)
def test_easing_slows_the_ends_that_it_names(easing, slow):
    steps = np.diff(schedule(np.array([0.0, 1]), TimingSettings(frames=21, easing=easing)))
    assert (steps > 0).all()
    assert (steps[[0, -1]] < 0.02).tolist() == slow
