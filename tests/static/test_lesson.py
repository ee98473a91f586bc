"""What docs/lesson.md and its answers claim, from the state in which each part starts."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.evaluation.scores import DETAIL, GRAIN, TONE, score_transfer
from napari_fet.static.bands import energies
from napari_fet.static.motion.lips import mouth_width, opening
from napari_fet.static.settings import TransferSettings, band_names
from napari_fet.views.lesson import Request, show
from napari_fet.views.lesson_faces import lesson_face
from napari_fet.views.lesson_parts import PARTS


@cache
def inputs(number):
    *source, target = map(lesson_face, PARTS[number - 1].faces.values())
    return fet.extract_expression(*source), target


def result(number, **changed):
    expression, target = inputs(number)
    return expression.apply(target, **{**PARTS[number - 1].settings, **changed})


def animation(**changed):
    *keyframes, target = map(lesson_face, PARTS[5].faces.values())
    return fet.animate([keyframes[:4], keyframes[4:]], target, **{**PARTS[5].settings, **changed})


@pytest.mark.parametrize("number", range(1, 6))
def test_a_part_starts_with_nothing_wrong(number):
    part = PARTS[number - 1]
    settings = TransferSettings(**part.settings)
    transfer = show(Request(*inputs(number), settings, view=part.view, band=part.band)).transfer
    assert not transfer.findings
    assert not part.band or part.band in transfer.blend.weights


def test_a_wider_neutral_mouth_gives_a_narrower_result():
    neutral, smiling, target = map(lesson_face, PARTS[0].faces.values())
    points = neutral.landmarks.copy()
    points[scheme.LEFT_MOUTH_CORNER, 1] -= 10
    dragged = fet.transfer(neutral.with_landmarks(points), smiling, target, method="warp")
    assert mouth_width(dragged.landmarks) < mouth_width(result(1).landmarks)


def test_the_papers_blend_mixes_in_unchanged_skin():
    paper = result(3)
    blend, (root, under) = paper.blend, paper.landmarks[[scheme.NOSE_ROOT, scheme.UNDER_NOSE]]
    forehead = blend.band_window("approximation").cell_at(1.8 * root - 0.8 * under)
    assert np.abs(blend.differences["approximation"][forehead]).max() < 0.03
    assert blend.weights["approximation"][forehead].min() > 1 / 3
    assert "Weights leave 0 to 1" in result(3, epsilon_approximation=0.4).findings[0].sentence
    energy = energies(blend.expression_bands)
    assert energy["approximation"] > 0.999 * sum(energy.values())
    assert score_transfer(result(4))[TONE] < 0.5 < 5 < score_transfer(paper)[TONE]
    assert result(4).blend.transform.levels == 5


def test_the_table_of_the_grainy_source():
    page = (Path(__file__).parents[2] / "docs" / "lesson.md").read_text("utf-8")
    bare = {"skip": ["slip", "smoothing"]}
    muted = bare | {"gains": dict.fromkeys(band_names(2)[:-1], 0)}
    rows = re.findall(r"\| (\d\.\d) \| (\d\.\d) \|", page)
    for changed, row in zip(({"method": "ratio"}, {}, bare, muted), rows, strict=True):
        scores = score_transfer(result(5, **changed))
        assert [scores[GRAIN], scores[DETAIL]] == pytest.approx(list(map(float, row)), abs=0.08)


def test_one_source_shows_teeth_and_wide_kernels_overshoot():
    first, second = (opening(animation(identity=each).landmarks[30]) for each in (1, 2))
    assert second < 0.03 < 0.1 < first
    for width, said in ((0.25, [0.1, 0.4, 0.6, -0.1]), (1, [-0.8, 1.4, 0.3, 0])):
        film = animation(kernel_width=width)
        model = film.model.tensorface
        weights = model.weights(film.moments[15], model.identities[0])[:, 0]
        assert weights == pytest.approx(said, abs=0.1)


def test_the_kernels_act_at_rank_2_and_not_at_full_rank():
    def apart(rank):
        narrow, wide = (animation(rank=rank, kernel_width=width) for width in (0.25, 1))
        assert np.array_equal(narrow[10], wide[10])
        return np.abs(narrow[15].astype(int) - wide[15]).max()

    assert apart(0) == 0
    assert apart(2) > 10
