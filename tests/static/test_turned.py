import subprocess
import sys

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.static.motion.pose import facing
from tests import london
from tests.faces import distance, retarget, sample, with_image


def seen_from(shape, degrees):
    angle, view = np.radians(degrees), shape.copy()
    view[:, 1] = (shape[:, 1] - 0.5) * np.cos(angle) + scheme.template_depth() * np.sin(angle)
    return 300 * view


def smiling():
    shape = scheme.template().copy()
    shape[[48, 60]] += [-0.02, -0.04]
    shape[[54, 64]] += [-0.02, 0.04]
    return shape


def motion(source_degrees, target_degrees):
    rest = scheme.template()
    source = (seen_from(shape, source_degrees) for shape in (rest, smiling()))
    return retarget(*source, seen_from(rest, target_degrees)) / 300


def test_facing_is_the_sine_of_the_turn():
    np.testing.assert_allclose(facing(seen_from(scheme.template(), 30)), [0, 0.5], atol=1e-6)


@pytest.mark.parametrize(("source", "target"), [(40, 0), (-40, 0), (0, 40), (40, -40)])
def test_a_smile_arrives_in_the_targets_view_and_the_head_stays(source, target):
    moves = motion(source, target)
    widening = moves[54, 1] - moves[48, 1]
    assert widening == pytest.approx(0.08 * np.cos(np.radians(target)), rel=0.25)
    assert np.abs(moves[scheme.RIGID]).max() < 0.008


def test_the_motion_changes_gradually_with_the_sources_turn():
    moves = np.array([motion(degrees, 0) for degrees in np.arange(0, 45, 0.5)])
    assert np.abs(np.diff(moves, axis=0)).max() < 0.003


def test_frontal_faces_do_not_load_the_frontalizer():
    code = (
        "import sys, napari_fet as fet; from napari_fet.landmarks.samples import sample_face as s;"
        "fet.transfer(s('neutral'), s('smiling'), s('target_1'));"
        "sys.exit(any('fet.frontal' in name for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_far_cheek_of_a_turned_source_is_not_used():
    source, target = sample("turned"), sample("target_1")
    stained = source.image.copy()
    row, column = np.rint(source.landmarks[[2, 3, 48]].mean(axis=0)).astype(int)
    stained[row - 25 : row - 10, column - 8 : column + 4] //= 3
    done = fet.transfer(source, with_image(source, stained), target, skip=["strain"])
    assert distance(done.image, target.image).max() <= 2


def test_a_real_three_quarter_smile_widens_a_frontal_mouth_without_turning_it():
    gains = []
    for who in london.people()[:6]:
        source = (london.face_of(who, f"{mood}_right_3quarter") for mood in ("neutral", "smiling"))
        target = sample("target_1", 320)
        after, before = fet.transfer(*source, target).landmarks, target.landmarks
        assert abs(facing(after)[1] - facing(before)[1]) < 0.04
        gains.append(np.ptp(after[48:, 1]) / np.ptp(before[48:, 1]))
    assert 1.1 < np.mean(gains) < 1.4


@london.needs_shared
def test_both_corners_of_a_three_quarter_smile_go_outwards():
    steps = []
    for who in london.people()[:6]:
        source = (london.face_of(who, f"{mood}_left_3quarter") for mood in ("neutral", "smiling"))
        motion = fet.extract_expression(*source).parts[0][1].motion
        steps.append((motion.moved - motion.rest)[[48, 54], 1] * [-1, 1])
    far, near = np.mean(steps, axis=0)
    assert far > 0.5 * near > 0
