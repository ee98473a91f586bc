"""What docs/lesson.md and its answers claim, from the state in which each part starts."""

from functools import cache

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.evaluation.scores import DETAIL, GRAIN, score_transfer
from napari_fet.static.settings import TransferSettings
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


def test_the_bands_keep_out_the_grain_that_the_ratio_prints():
    ratio, bands, whole = (
        score_transfer(result(5, **changed))
        for changed in ({"method": "ratio"}, {"skip": ["slip", "smoothing"]}, {})
    )
    assert [round(each[GRAIN]) for each in (ratio, bands, whole)] == [6, 2, 1]
    assert 0.5 < whole[DETAIL] < bands[DETAIL] < ratio[DETAIL]


def test_the_kernels_act_at_rank_2_and_not_at_full_rank():
    def apart(rank):
        narrow, wide = (animation(rank=rank, kernel_width=width) for width in (0.25, 1))
        assert np.array_equal(narrow[10], wide[10])
        return np.abs(narrow[15].astype(int) - wide[15]).max()

    assert apart(0) == 0
    assert apart(2) > 10
