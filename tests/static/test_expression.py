"""Expressions as things: extracted, mixed, stored and applied."""

import subprocess
import sys
import zipfile
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet import scheme
from napari_fet.static.diagnostics import diagnose
from napari_fet.static.expression_file import FORMAT
from napari_fet.static.motion import eyes
from napari_fet.static.settings import SHADING_STEPS, SOURCE_STEPS
from napari_fet.views.export import write_stages
from napari_fet.views.lesson import VIEWS, Request, show
from tests import london
from tests.faces import distance, lit, mouth_colour, sample, shut_eyes, side_lit, three


@cache
def smile():
    return fet.extract_expression(*three()[:2])


def acted(change):
    """The expression of moving the neutral sample's landmarks."""
    neutral = sample("neutral")
    points = neutral.landmarks.copy()
    change(points)
    return fet.extract_expression(neutral, neutral.with_landmarks(points))


def widen(points):
    points[scheme.UPPER_LIDS, 0] -= 6


@pytest.fixture
def stored(tmp_path):
    smile().save(tmp_path / "smile.expression")
    return fet.read_expression(tmp_path / "smile.expression")


@pytest.mark.parametrize("settings", [{}, {"strength": 0.6, "levels": 3}, {"method": "paper"}])
def test_a_transfer_is_an_extraction_and_an_application(settings):
    applied = smile().apply(three()[2], **settings)
    assert np.array_equal(applied.image, fet.transfer(*three(), **settings).image)


def test_an_extracted_expression_no_longer_depends_on_its_pictures():
    pair = [fet.Face(face.image.copy(), face.landmarks) for face in three()[:2]]
    expression = fet.extract_expression(*pair)
    for face in pair:
        face.image[:] = 0
    assert np.array_equal(expression.apply(three()[2]).image, fet.transfer(*three()).image)


@pytest.mark.parametrize("method", ["detail", "ratio"])
@pytest.mark.parametrize("factor", [0, 0.5, np.float64(2)])
def test_scaling_is_strength(factor, method):
    target = sample("target_2", 320)
    scaled = (factor * smile()).apply(target, method=method).image
    assert np.array_equal(scaled, smile().apply(target, factor, method=method).image)


def test_halves_add_up_and_opposites_cancel(stored):
    target = sample("target_2", 320)
    whole = smile().apply(target).image
    assert np.array_equal(sum([smile() / 2, smile() * 0.5]).apply(target).image, whole)
    assert np.array_equal((smile() - smile()).apply(target).image, target.image)
    mixed = (0.5 * smile() + 0.5 * stored).apply(target).image
    assert distance(mixed, whole).mean() < 0.15 * distance(target.image, whole).mean()


@pytest.mark.parametrize("other", [smile, lambda: acted(widen)])
@pytest.mark.parametrize("target", ["target_1", "target_3"])
def test_a_blink_shuts_the_eyes_whatever_is_added(other, target):
    target = sample(target, 320)
    landmarks = (acted(shut_eyes) + other()).apply(target).landmarks
    assert (eyes.heights(landmarks) < 0.02 * eyes.heights(target.landmarks)).all()


def test_two_open_mouths_show_one_set_of_teeth():
    neutral, smiling, target = three()
    image = smiling.image.copy()
    row, column = np.rint(smiling.landmarks[scheme.INNER_LIPS].mean(axis=0)).astype(int)
    image[row - 8 : row + 8, column - 30 : column + 30] = 40, 90, 200
    blue = fet.extract_expression(neutral, fet.Face(image, smiling.landmarks))
    for mix, alone in ((0.6 * smile() + 0.4 * blue, smile()), (0.4 * smile() + 0.6 * blue, blue)):
        got, wanted = (
            mouth_colour(done.image, done.landmarks)
            for done in (mix.apply(target), alone.apply(target))
        )
        assert distance(got, wanted).max() < 6


def test_shape_and_shading_have_their_own_strengths():
    target = three()[2]
    whole = smile().apply(target)
    still, flat = (smile().apply(target, **{f"{n}_strength": 0}) for n in ("shape", "shading"))
    np.testing.assert_allclose(still.landmarks, target.landmarks)
    assert np.ptp(still.blend.gain) > 0.2
    np.testing.assert_allclose(flat.landmarks, whole.landmarks)
    assert (flat.blend.gain == 1).all()


@pytest.mark.parametrize("step", SHADING_STEPS)
def test_each_step_is_a_stage_and_can_be_skipped(step):
    neutral, smiling, target = three()
    faces = neutral, side_lit(smiling) if step == "shadows" else lit(smiling, 1.1), target
    taken, skipped = fet.transfer(*faces), fet.transfer(*faces, skip=[step])
    assert np.abs(taken.blend.steps[step]).max() > 0.05
    assert skipped.blend.steps[step] is None
    assert distance(taken.image, skipped.image).max() >= 2


def test_the_steps_shown_are_the_ones_that_made_the_result():
    blend = smile().apply(three()[2]).blend
    assert blend.steps[SOURCE_STEPS[-1]] is smile().parts[0][1].creases().change
    np.testing.assert_allclose(np.exp(blend.steps[SHADING_STEPS[-1]]), blend.gain, rtol=1e-5)


@pytest.mark.parametrize("target", [("target_2", 640), ("turned", 200)])
def test_a_stored_mix_gives_the_same_picture(target, tmp_path):
    mix, target = 0.8 * smile() + 0.5 * acted(shut_eyes), sample(*target)
    mix.save(tmp_path / "mix.expression")
    again = fet.read_expression(tmp_path / "mix.expression")
    assert distance(again.apply(target).image, mix.apply(target).image).max() <= 3


def test_a_real_smile_is_stored_in_under_a_megabyte(tmp_path):
    source, target = london.people()[:2] if london.DATA.is_dir() else "12"
    fresh = fet.extract_expression(
        *(london.face_of(source, f"{m}_front") for m in ("neutral", "smiling"))
    )
    fresh.save(tmp_path / "a.expression")
    assert (tmp_path / "a.expression").stat().st_size < 10**6
    pair = fresh, fet.read_expression(tmp_path / "a.expression")
    assert distance(*(each.apply(london.face_of(target)).image for each in pair)).max() <= 3


def test_a_file_holds_nothing_of_the_eyes_and_no_skin_round_the_lips(stored, tmp_path):
    gesture = stored.parts[0][1]
    assert np.ptp(gesture.teeth().crop.image[:3], axis=(0, 1)).max() == 0
    painted = []
    for face in three()[:2]:
        image = face.image.copy()
        row, column = np.rint(face.landmarks[scheme.LEFT_EYE].mean(axis=0)).astype(int)
        image[row - 3 : row + 3, column - 6 : column + 6] = 255
        painted.append(fet.Face(image, face.landmarks))
    other = fet.extract_expression(*painted).parts[0][1].creases()
    assert distance(other.relief, gesture.creases().relief).max() < 0.01


def test_a_stored_expression_has_no_photographs_and_says_so(stored):
    target = three()[2]
    result = stored.apply(target)
    blend = result.blend
    assert [blend.neutral_bands, blend.expression_bands, blend.steps["slip"]] == [None] * 3
    assert [result.aligned.faces["neutral"], result.aligned.vertices["expression"]] == [None] * 2
    assert blend.details["vertical2"].any()
    assert not diagnose(result)
    for settings in (
        *({"method": method} for method in ("paper", "pixel", "ratio")),
        {"shape": "source"},
        {"skip": ["slip"]},
    ):
        with pytest.raises(fet.FetError, match="needs the source's two photographs"):
            stored.apply(target, **settings)


def test_every_view_of_a_stored_expression_is_shown_and_written(stored, tmp_path):
    target = sample("target_1", 200)
    for view in VIEWS.keys() - {"methods"}:
        shown = show(Request(stored, target, stored.apply(target).settings, view=view))
        assert any(shown.panels)
    write_stages(stored.apply(target), tmp_path)
    assert (tmp_path / "steps" / "step-noise.npy").is_file()


def test_a_file_is_not_replaced_unasked_nor_by_what_was_made_from_it(stored, tmp_path):
    with pytest.raises(fet.FetError, match="exists already"):
        smile().save(tmp_path / "smile.expression")
    with pytest.raises(fet.FetError, match="one of the inputs"):
        stored.save(tmp_path / "smile.expression", overwrite=True)
    with pytest.raises(fet.FetError, match=r"\.expression"):
        smile().save(tmp_path / "smile.png")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content.update(version=2), "version 2"),
        (lambda content: content.update(parts=[]), "damaged"),
        (lambda content: content["parts"][0].update(weight=1e9), "damaged"),
        (lambda content: content["parts"][0]["motion"].update(rest=[[0, 0]] * 68), "damaged"),
        (lambda content: content["parts"][0]["motion"].update(moved=[[np.nan, 0]] * 68), "damaged"),
        (lambda content: content["parts"][0]["creases"].update(cells=10**6), "damaged"),
        (lambda content: content["parts"][0]["creases"].update(change=np.zeros(3)), "damaged"),
        (
            lambda content: content["parts"][0]["teeth"].update(picture=np.zeros((4, 4, 2))),
            "damaged",
        ),
        (lambda content: content["parts"][0]["teeth"].update(white=[0, 0, 0]), "damaged"),
    ],
)
def test_a_damaged_file_is_refused(stored, tmp_path, damage, cause):
    path = tmp_path / "smile.expression"
    content = FORMAT.read(path)
    damage(content)
    FORMAT.write(path, content, overwrite=True)
    with pytest.raises(fet.FetError, match=rf"smile\.expression: .*{cause}"):
        fet.read_expression(path)


@given(st.floats(0, 0.999), st.booleans())
def test_a_file_cut_short_or_with_a_wrong_byte_is_refused_or_whole(stored, tmp_path, place, cut):
    content = bytearray((tmp_path / "smile.expression").read_bytes())
    at = int(place * len(content))
    content[at:] = b"" if cut else bytes([content[at] ^ 16]) + content[at + 1 :]
    (tmp_path / "other.expression").write_bytes(content)
    try:
        read = fet.read_expression(tmp_path / "other.expression")
    except fet.FetError:
        return
    assert np.array_equal(read.parts[0][1].creases().change, stored.parts[0][1].creases().change)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.expression", "w") as archive:
        archive.writestr("expression.json", "{}")
        archive.getinfo("expression.json").file_size = 10**9
    with pytest.raises(fet.FetError, match="over 50 MB"):
        fet.read_expression(tmp_path / "bomb.expression")


def test_keyframes_may_be_expressions(stored):
    neutral, smiling, _ = three()
    target, blink = sample("target_1", 200), acted(shut_eyes)
    film = fet.animate([stored, blink], target, frames=5, easing="none")
    assert np.array_equal(film[0], target.image)
    for frame, expression in ((2, stored), (3, (stored + blink) / 2), (4, blink)):
        assert np.array_equal(film[frame], expression.apply(target).image)
        assert np.array_equal(film.expression(frame).apply(target).image, film[frame])
    np.testing.assert_allclose(film.landmarks[3], film.transfer(3).landmarks)
    mixed = fet.animate([neutral, smiling, blink], target, frames=3, easing="none")
    assert np.array_equal(mixed[1], smile().apply(target).image)
    with pytest.raises(fet.FetError, match="photographs"):
        fet.animate([stored], target, method="paper")


def test_type_checkers_see_the_public_names(tmp_path):
    (tmp_path / "use.py").write_text(
        "import napari_fet as fet\nfet.tranfser\nfet.transfer(1, 2, 3).image\n"
    )
    words = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(tmp_path / "use.py")]
    printed = subprocess.run(words, capture_output=True, text=True, check=False).stdout
    assert 'no attribute "tranfser"' in printed
    assert 'expected "Face"' in printed
