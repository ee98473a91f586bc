import numpy as np
import pytest
from PIL import Image

import napari_fet as fet
from napari_fet import scheme
from napari_fet.geometry import mesh
from napari_fet.static.diagnostics import diagnose
from napari_fet.static.settings import METHODS
from napari_fet.views.export import write_stages
from napari_fet.views.probe import probe
from napari_fet.views.rendering import render
from napari_fet.views.spectrum import change_spectrum
from napari_fet.views.stages import STAGES, stage_panels
from tests.faces import lit, sample, three


def findings(*faces, **settings):
    return [finding.name for finding in diagnose(fet.transfer(*faces, **settings))]


@pytest.mark.parametrize("target", ["target_1", "target_2", "target_3", "target_4"])
def test_a_sound_transfer_has_no_findings(target):
    assert findings(*three()[:2], sample(target)) == []


def test_each_fault_is_found():
    neutral, smiling, target = three()
    crossed, far = smiling.landmarks.copy(), smiling.landmarks.copy()
    crossed[31] = crossed[3] + [0, -25]
    far[57] += [90, 0]
    far[7:10] += [150, 0]
    assert "Source expression turned-over triangles" in findings(
        neutral, smiling.with_landmarks(crossed), target
    )
    assert "Stretched triangles" in findings(
        neutral, smiling.with_landmarks(far), target, strength=2
    )
    assert "Weights outside 0 to 1" in findings(*three(), method="paper", epsilon_approximation=0.4)
    assert "Clipped pixels" in findings(lit(neutral, 0.6), smiling, target, method="ratio")
    assert "Source neutral is not neutral" in findings(smiling, smiling, target)
    (rows, columns), turn = scheme.template().T, np.radians(65)
    profile = (
        150 + 380 * np.c_[rows, columns * np.cos(turn) + scheme.template_depth() * np.sin(turn)]
    )
    assert "Target turned too far" in findings(neutral, smiling, target.with_landmarks(profile))


@pytest.mark.parametrize("method", ["detail", "paper"])
def test_the_probes_equation_adds_up_and_its_triangle_matches(method):
    result = fet.transfer(*three(), method)
    aligned = result.aligned
    number = mesh.triangle_at(
        aligned.points, aligned.triangles, aligned.points[[3, 31, 48]].mean(axis=0)
    )
    centre = aligned.vertices["neutral"][aligned.triangles[number]].mean(axis=0)
    found = probe(result, "neutral", centre, "vertical1")
    assert found.triangle == number
    np.testing.assert_allclose(found.position, found.corners["result"].mean(axis=0))
    lines = found.text.splitlines()[1:]
    assert [line[:3] for line in lines] == ["(3)", "(4)", "(5)", "(6)"]
    for line in lines:
        *_, numbers, total = line.replace("x", "*").split("=")
        assert eval(numbers) == pytest.approx(eval(total), abs=0.01)
    assert probe(result, "target", np.array([1.0, 1.0]), "vertical1") is None


@pytest.mark.parametrize(("period", "level"), [(3, 1), (12, 3)])
def test_the_spectrum_puts_a_ripple_in_its_own_level(period, level):
    face = sample("neutral")
    rippled = lit(face, 1 + 0.1 * np.sin(2 * np.pi * np.arange(640) / period)[:, None])
    assert change_spectrum(fet.transfer(face, rippled, face)).share_of_level(level) > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_every_stage_of_every_method_can_be_drawn(method):
    result = fet.transfer(*three(160), method)
    for stage in STAGES:
        assert all(render(panel, 100).std() > 1 for panel in stage_panels(result, stage))


def test_stages_are_written_as_pictures_and_as_their_raw_numbers(tmp_path):
    result = fet.transfer(*three(160), "paper")
    write_stages(result, tmp_path)
    assert np.array_equal(
        np.load(tmp_path / "5-weights/weight-diagonal1.npy"), result.blend.weights["diagonal1"]
    )
    assert np.array_equal(np.load(tmp_path / "1-landmarks/result-landmarks.npy"), result.landmarks)
    assert len(list(tmp_path.iterdir())) == len(STAGES)
    for numbers in tmp_path.glob("*/*.npy"):
        with Image.open(numbers.with_suffix(".png")) as picture:
            assert picture.height >= 640
    with pytest.raises(fet.FetError, match="exists already"):
        write_stages(result, tmp_path)


def test_a_librarys_teeth_are_shown_as_they_were_drawn():
    teeth = stage_panels(fet.read_expression("surprise").apply(sample("target_1")), "result")[1]
    assert teeth.caption == "Expression's teeth"
    assert np.ptp(render(teeth, 100)) > 100
