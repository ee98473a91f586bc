import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry import mesh
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.static.motion.lips import opening
from tests import london
from tests.faces import distance, retarget, sample, three, with_image


def turned_over(result):
    aligned = result.aligned
    before, after = (
        mesh.signed_areas(p, aligned.triangles)
        for p in (aligned.vertices["target"], aligned.points)
    )
    return np.count_nonzero((before > 0) & (after < -0.01))


def ict_transfer(weights, target="target_1", strength=1):
    model = np.load(london.DATA / "ict" / "ict_face.npz")
    amounts = [
        sum(v for k, v in weights.items() if name.startswith(k))
        for name in model["expression_names"]
    ]
    rest = model["neutral"][model["landmarks"]]
    moved = rest + np.tensordot(amounts, model["expression"][:, model["landmarks"]], 1)
    flat = [shape[:, [1, 0]] * [-1, 1] for shape in (rest, moved)]
    source = sample("neutral", 320)
    to_picture = fit_similarity(flat[0], source.landmarks)
    faces = (source.with_landmarks(to_picture(shape)) for shape in flat)
    return fet.transfer(*faces, sample(target, 320), "warp", strength)


def lid_gap(landmarks):
    return distance(landmarks[scheme.UPPER_LIDS], landmarks[scheme.LOWER_LIDS])[:, 0].mean()


@london.needs_shared
@pytest.mark.parametrize("target", ["target_1", "target_2", "target_3"])
def test_the_ict_models_expressions_arrive(target):
    rest = sample(target, 320).landmarks
    brows = scheme.GROUPS["brow"]
    assert (ict_transfer({"browInnerUp": 1, "browOuterUp": 1}, target).landmarks - rest)[
        brows, 0
    ].mean() < -4
    assert (ict_transfer({"browDown": 1}, target).landmarks - rest)[brows, 0].mean() > 1.5
    assert lid_gap(ict_transfer({"eyeBlink": 1}, target).landmarks) < 0.1 * lid_gap(rest)
    dropped = ict_transfer({"jawOpen": 1}, target).landmarks
    assert opening(dropped) > 0.3
    assert dropped[8, 0] - rest[8, 0] > 20


@london.needs_shared
def test_no_expression_of_the_ict_model_turns_a_triangle_over():
    for name in np.load(london.DATA / "ict" / "ict_face.npz")["expression_names"]:
        assert not turned_over(ict_transfer({str(name): 1}, strength=2)), name


@given(st.integers(0, 10**6), st.floats(0, 3))
def test_no_motion_turns_a_triangle_over(seed, strength):
    neutral, smiling, target = three(160)
    shaken = smiling.with_landmarks(
        smiling.landmarks + np.random.default_rng(seed).normal(0, 2, (68, 2))
    )
    assert not turned_over(fet.transfer(neutral, shaken, target, "warp", strength))


@given(st.floats(0.5, 2), st.floats(-0.6, 0.6), st.floats(-99, 99))
def test_moving_the_sources_head_moves_nothing_on_the_target(scale, angle, shift):
    neutral, smiling, target = (face.landmarks for face in three())
    moved = Similarity(scale * np.exp(1j * angle), complex(shift, 3))(smiling)
    np.testing.assert_allclose(
        retarget(neutral, moved, target), retarget(neutral, smiling, target), atol=1e-6
    )


def test_a_targets_shut_eyes_stay_shut():
    neutral, smiling, target = (face.landmarks.copy() for face in three())
    target[scheme.UPPER_LIDS] = target[scheme.LOWER_LIDS]
    smiling[scheme.UPPER_LIDS, 0] -= 8
    assert lid_gap(target + retarget(neutral, smiling, target)) < 0.2


def test_the_sources_own_shape_can_be_taken():
    neutral, _, target = three()
    turned = sample("turned")
    result = fet.transfer(neutral, turned, target, shape="source").landmarks
    assert distance(fit_similarity(result, turned.landmarks)(result), turned.landmarks).max() < 0.01
    assert np.ptp(result[:, 0]) == pytest.approx(np.ptp(target.landmarks[:, 0]), rel=0.15)


def test_a_profile_source_turns_the_target_and_hides_its_far_side():
    neutral, smiling, target = three()
    (rows, columns), turn = (smiling.landmarks - [0, 320]).T, np.radians(75)
    across = columns * np.cos(turn) + 380 * scheme.template_depth() * np.sin(turn)
    profile = smiling.with_landmarks(np.c_[rows, 320 + across])
    image = target.image.copy()
    for landmarks, colour in (([2, 31, 41], (0, 255, 0)), ([14, 35, 46], (0, 0, 255))):
        cv2.circle(
            image,
            np.rint(target.landmarks[landmarks].mean(axis=0))[::-1].astype(int),
            12,
            colour,
            -1,
        )
    result = fet.transfer(neutral, profile, with_image(target, image), "warp", shape="source").image
    near, far = (
        np.count_nonzero(distance(result, colour).max(axis=2) < 60)
        for colour in ((0, 255, 0), (0, 0, 255))
    )
    assert far == 0
    assert near > 300
