"""Mistakes that people make with their photographs, and sound inputs that raise no alarm."""

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.static.library import EMOTIONS
from tests import london
from tests.faces import sample, three, with_image

MIRRORED, FLAT = "Source is mirrored", "Source lost its shading"


def found(result):
    return {finding.name: finding.sentence for finding in result.findings}


@pytest.mark.parametrize(
    ("place", "title"), list(enumerate(["Source neutral", "Source expression", "Target"]))
)
def test_a_chin_outside_the_picture(place, title):
    for rows, is_found in ((2, False), (-15, True)):
        faces = list(three(320))
        bottom = round(faces[place].landmarks[scheme.CHIN, 0]) + rows
        faces[place] = with_image(faces[place], faces[place].image[:bottom])
        assert (f"{title} has no chin" in found(fet.transfer(*faces))) == is_found


def test_a_turned_source_is_mirrored_and_loses_its_shading():
    faces = sample("neutral", 320), sample("turned", 320), sample("target_1", 320)
    findings = found(fet.transfer(*faces))
    assert MIRRORED in findings
    assert "turn or tilt" in findings[FLAT]
    assert not {MIRRORED, FLAT} & set(found(fet.transfer(*faces, method="warp")))
    assert MIRRORED not in found(fet.transfer(*faces[:2], faces[1]))


def test_a_source_under_another_lamp_loses_its_shading():
    neutral, smiling, target = three(320)
    blinds = 0.8 + 0.2 * np.sin(np.arange(len(smiling.image)) / 6)[:, None, None]
    shaded = with_image(smiling, (smiling.image * blinds).astype(np.uint8))
    assert "the light" in found(fet.transfer(neutral, shaded, target))[FLAT]


def test_an_estimated_rest_is_not_blamed_as_a_picture():
    findings = found(fet.extract_expression(None, sample("turned", 320)).apply(three(320)[2]))
    assert list(findings) == [MIRRORED]


@pytest.mark.parametrize("name", EMOTIONS)
def test_the_librarys_emotions_raise_no_alarm(name):
    assert not fet.read_expression(name).apply(sample("target_2", 320)).findings


@pytest.mark.parametrize("person", ["042", "043"])
def test_nor_do_real_portraits(person):
    neutral, smiling = london.face_of(person), london.face_of(person, "smiling_front")
    assert not fet.transfer(neutral, smiling, sample("target_1", 320)).findings
    assert not fet.read_expression("disgust").apply(neutral).findings


def test_nor_does_a_smile_that_is_being_replaced():
    fear, smiling = fet.read_expression("fear"), sample("smiling", 320)
    assert not fear.apply(smiling, 0.3).findings
    assert "Target is not neutral" in found(fear.apply(smiling, 0.3, existing="add"))
