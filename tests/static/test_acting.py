"""Brows, eyes and mouths that act, and what must not come with them."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import napari_fet as fet
from napari_fet import pixels, scheme
from napari_fet.geometry import curves, mesh
from napari_fet.geometry.window import Window
from napari_fet.io.pictures import read_picture
from napari_fet.io.video import open_clip
from napari_fet.static.irises import irises_of
from napari_fet.static.motion import eyes
from napari_fet.static.motion.lips import opening
from tests import london
from tests.faces import acting, distance, lit, raise_brows, retarget, sample, shut_eyes, three

SOLID = np.c_[scheme.template(), scheme.template_depth()] * 300


def seen(solid, *degrees):
    turned = Rotation.from_euler("xyz", degrees, degrees=True).apply(solid) + 400
    return turned[:, :2], turned[:, 2]


def steps_of(solid, *degrees):
    (neutral, depth), (moved, moved_depth) = seen(SOLID, 0, 0, 0), seen(solid, *degrees)
    return retarget(neutral, moved, neutral, (depth, moved_depth, depth))


@london.needs_shared
def test_a_real_turn_to_three_quarters_is_hardly_an_expression():
    moved = []
    for who in london.people()[:6]:
        faces = (london.face_of(who, view) for view in ("neutral_front", "neutral_left_3quarter"))
        motion = fet.extract_expression(*faces).parts[0][1].motion
        moved.append(np.linalg.norm(motion.moved - motion.rest, axis=1)[scheme.JAW[-1] + 1 :])
    assert np.mean(moved) < 0.018


@given(st.floats(-15, 15), st.floats(-25, 25), st.floats(-30, 30))
def test_a_nod_is_no_frown_and_does_not_hide_one(turn, nod, tilt):
    assert np.abs(steps_of(SOLID, turn, nod, tilt)).max() < 1e-6
    frowning = SOLID.copy()
    frowning[scheme.GROUPS["brow"], 0] += 6
    np.testing.assert_allclose(
        steps_of(frowning, turn, nod, tilt), steps_of(frowning, 0, 0, 0), atol=1e-6
    )


def test_one_end_of_one_brow_moves_alone():
    tilted = SOLID.copy()
    tilted[scheme.LEFT_BROW_INNER, 0] -= 6
    steps = steps_of(tilted, 0, 0, 0)
    assert -9.5 < steps[scheme.LEFT_BROW_INNER, 0] < -6
    assert np.abs(np.delete(steps, scheme.LEFT_BROW_INNER, axis=0)).max() < 1e-6


def looking(across=0.0, down=0.0):
    source = sample("neutral")
    source = replace(source, irises=irises_of(source))
    step = np.array([down, across]) * eyes.widths(source.landmarks)[:, None]
    return fet.extract_expression(source, replace(source, irises=source.irises + step))


@cache
def green_eyed():
    """A target whose irises are green discs, on white."""
    face = sample("target_1")
    image, irises = face.image.copy(), irises_of(face)
    for eye, iris in zip(eyes.EYES, irises, strict=True):
        ball = np.full_like(image, 230)
        cv2.circle(ball, np.rint(iris[::-1]).astype(int), 12, (20, 120, 30), -1)
        inside = (
            cv2.fillPoly(np.zeros(image.shape[:2]), [np.int32(face.landmarks[eye, ::-1])], 1) > 0
        )
        image[inside] = ball[inside]
    return fet.Face(image, face.landmarks, irises=irises)


def green(image):
    """Where the left iris shows, but for a hair's breadth along a lid."""
    half = image[:, :320].astype(int)
    return np.argwhere(
        cv2.morphologyEx(
            np.uint8(half[..., 1] - half[..., 0] > 45), cv2.MORPH_OPEN, np.ones((4, 4))
        )
    )


@pytest.mark.parametrize("across", [-0.15, 0.15])
def test_the_targets_own_irises_look_aside_and_keep_their_size(across):
    target = green_eyed()
    result = looking(across).apply(target)
    before, after = green(target.image), green(result.image)
    wanted = across * eyes.widths(target.landmarks)[0]
    assert after[:, 1].mean() - before[:, 1].mean() == pytest.approx(wanted, rel=0.2)
    assert np.ptp(after[:, 1]) == pytest.approx(np.ptp(before[:, 1]), abs=2)
    np.testing.assert_allclose(result.face.irises[0] - target.irises[0], [0, wanted], atol=0.5)
    assert np.array_equal(looking(across).apply(target, skip=["eyes"]).image, target.image)
    assert np.array_equal(looking(across).apply(target, regions=["mouth"]).image, target.image)


def test_eyes_look_up():
    target = green_eyed()
    assert (
        green(looking(down=-0.12).apply(target).image)[:, 0].max()
        < green(target.image)[:, 0].max() - 3
    )


def test_a_widened_eye_shows_white_above_a_round_iris():
    def widen(points):
        points[scheme.UPPER_LIDS, 0] -= 12

    source, target = sample("neutral"), green_eyed()
    result = fet.transfer(source, acting(source, widen), target)
    iris, (row, column) = green(result.image), np.rint(target.irises[0]).astype(int)
    assert iris[:, 0].min() == pytest.approx(row - 12, abs=2)
    assert result.image[row - 15, column].min() > 120


def test_a_shut_eye_shows_skin_and_a_line_of_lashes():
    source, target = sample("neutral"), green_eyed()
    result = fet.transfer(source, acting(source, shut_eyes), target)
    assert not len(green(result.image))
    row, column = np.rint(result.landmarks[scheme.LOWER_LIDS[:2]].mean(axis=0)).astype(int)
    cheek = target.image[row + 15, column].astype(float)
    np.testing.assert_allclose(result.image[row - 12, column], cheek, rtol=0.25)
    assert result.image[row - 2 : row + 4, column].mean(axis=1).min() < 0.55 * cheek.mean()


def test_an_open_mouth_is_round():
    """Midway between two landmarks, the outline is on their circle and not on the chord."""
    vertices = mesh.vertices(scheme.template()).copy()
    turns = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    vertices[scheme.INNER_LIPS] = np.c_[-np.sin(turns), -np.cos(turns)]
    radii = np.hypot(*curves.curved_vertices(vertices)[-24:].T)
    assert radii.min() > 0.99 > 0.93 > np.cos(np.pi / 8)


def test_curving_the_mesh_leaves_no_hole():
    vertices = mesh.vertices(sample("smiling").landmarks)
    triangles = mesh.triangulate(vertices)
    curved = mesh.signed_areas(curves.curved_vertices(vertices), curves.curved_triangles(triangles))
    assert len(curved) > len(triangles)
    assert curved.sum() == pytest.approx(mesh.signed_areas(vertices, triangles).sum())


def test_a_tongue_does_not_swell_the_lips():
    neutral, _, target = (face.landmarks for face in three())
    tongue = neutral.copy()
    tongue[scheme.LOWER_OUTER_LIP, 0] += 45
    moved = target + retarget(neutral, tongue, target)
    before, after = (each[57, 0] - each[66, 0] for each in (target, moved))
    assert after < 1.4 * before


def spectacled(face, drop=0):
    image, points = face.image.copy(), face.landmarks
    for eye in eyes.middles(points):
        cv2.circle(image, (int(eye[1]), int(eye[0]) + 10 + drop), 58, (25, 20, 20), 4)
    row, column = np.int32(points[scheme.NOSE_ROOT]).tolist()
    cv2.line(image, (column - 25, row + drop), (column + 25, row + drop), (25, 20, 20), 4)
    return fet.Face(image, points)


@pytest.mark.parametrize("wearing", [(0,), (1,), (0, 1)])
def test_spectacles_are_not_printed_on_the_target(wearing):
    *source, target = three()
    pair = [spectacled(face, 9 * n) if n in wearing else face for n, face in enumerate(source)]
    result = fet.transfer(*pair, target)
    window = Window.around(result.landmarks[[17, 26, 29]], 25).inside(result.aligned.window)
    shaded = pixels.to_grey(result.image[result.aligned.window.slices])[window.slices]
    warped = pixels.to_grey(result.warped_target)[window.slices]
    assert np.percentile(distance(shaded, warped), 99.5) < 12


def test_a_shadow_on_the_neutral_picture_does_not_arrive_as_a_bright_patch():
    neutral, smiling, target = three()
    shadow = np.ones(neutral.image.shape[:2], np.float32)
    shadow[:, 200:260] = 0.5
    shadowed = lit(neutral, cv2.GaussianBlur(shadow, (0, 0), 3)[..., None])
    plain = fet.transfer(neutral, smiling, target).image
    ours, unguarded = (
        np.percentile(distance(fet.transfer(shadowed, smiling, target, skip=skip).image, plain), 99)
        for skip in ([], ["slip", "shadows", "strain"])
    )
    assert ours < 0.5 * unguarded


def test_raised_brows_leave_the_cheeks_alone():
    source, target = sample("neutral"), sample("target_2")
    raised = acting(source, raise_brows)
    stained = raised.image.copy()
    cv2.line(stained, (185, 450), (215, 520), (120, 80, 70), 3)
    result = fet.transfer(source, fet.Face(stained, raised.landmarks), target)
    assert distance(result.image, target.image)[440:].max() <= 1


def test_a_grey_mouth_is_red_inside_on_a_colour_target():
    neutral, smiling, target = three()
    result = fet.transfer(
        *(fet.Face(pixels.to_grey(f.image), f.landmarks) for f in (neutral, smiling)), target
    )
    inside = result.mouth.image[result.mouth.mask > 0.9]
    red, green_, _ = inside[inside.sum(axis=1) < np.percentile(inside.sum(axis=1), 5)].mean(axis=0)
    assert red > 1.3 * green_


def yale(pose):
    for path in sorted((london.DATA / "yale").glob(f"*.{pose}.gif")):
        pictures = (path.with_name(path.name.replace(pose, each)) for each in ("normal", pose))
        yield [fet.detect_faces(read_picture(each).image)[0] for each in pictures]


@london.needs_shared
@pytest.mark.parametrize(
    ("pose", "shut", "at_least"), [("wink", 1, 7), ("sleepy", 2, 6), ("happy", 0, 8)]
)
def test_real_winks_and_blinks_shut_the_right_eyes(pose, shut, at_least):
    target = sample("target_1", 200)
    results = (fet.transfer(*source, target, "warp").landmarks for source in yale(pose))
    shares = np.array([eyes.heights(each) / eyes.heights(target.landmarks) for each in results])
    assert np.count_nonzero((shares < 0.1).sum(axis=1) == shut) >= at_least


@london.needs_shared
def test_real_pressed_lips_stay_shut():
    clip = open_clip(london.DATA / "clips" / "glasses.mp4")
    neutral, pressed = (fet.detect_faces(clip.frame(index))[0] for index in (0, 293))
    result = fet.transfer(neutral, pressed, sample("target_1"))
    assert result.mouth is None
    assert opening(result.landmarks) < opening(sample("target_1").landmarks) + 0.005
