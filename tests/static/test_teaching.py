import cv2
import numpy as np
import pytest
from PIL import Image

import napari_fet as fet
from napari_fet import scheme
from napari_fet.dynamic.settings import ModelSettings
from napari_fet.geometry import mesh
from napari_fet.static.diagnostics import diagnose
from napari_fet.static.settings import METHODS, ORIENTATIONS
from napari_fet.views.export import write_stages
from napari_fet.views.layout import LETTER, lay_out
from napari_fet.views.probe import probe
from napari_fet.views.remarks import idle_levels, model_remarks, transfer_remarks
from napari_fet.views.rendering import render
from napari_fet.views.spectrum import change_spectrum
from napari_fet.views.stages import STAGES, stage_panels
from tests.clips import keyframes, small
from tests.faces import distance, lit, sample, three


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


def test_an_open_dark_mouth_is_not_taken_for_clipping():
    neutral, smiling, target = three()
    dark = smiling.image.copy()
    cv2.fillPoly(dark, [smiling.landmarks[scheme.INNER_LIPS, ::-1].astype(np.int32)], (0, 0, 0))
    result = fet.transfer(neutral, fet.Face(dark, smiling.landmarks), target)
    assert np.count_nonzero(result.image.max(axis=2) < 3) > 1000
    assert "Clipped pixels" not in [finding.name for finding in result.findings]


def test_captions_fit_their_cells_and_cells_the_canvas():
    panels = stage_panels(fet.transfer(*three(160), "paper"), "weights")
    for size in ((500, 560), (717, 647), (1080, 1920)):
        for cell in lay_out(panels, size, 4):
            assert " ".join(cell.caption).split() == cell.panel.caption.split()
            for text, row, column in cell.texts():
                half = LETTER * cell.font_size * len(text) / 2
                assert half <= min(column, size[1] - column, size[1] / 8)
                assert 0 < row < size[0]


def test_controls_say_why_they_are_idle_and_every_level_acts():
    faces = three()
    result = fet.transfer(*faces)
    remarks = transfer_remarks(result)
    assert "sym4" in remarks["wavelet"]
    assert remarks["epsilon_vertical"].startswith("No effect")
    assert "epsilon_vertical" not in transfer_remarks(fet.transfer(*faces, "paper"))
    assert list(idle_levels(result)) == [0]
    for level in range(1, result.blend.transform.levels + 1):
        raised = fet.transfer(*faces, gains={f"{kind}{level}": 4 for kind in ORIENTATIONS})
        assert distance(raised.image, result.image).max() > 10
    for rank, is_idle in ((0, True), (2, False)):
        model = fet.animate(list(keyframes()), small("target_1"), 5, rank=rank).model
        assert ("kernel_width" in model_remarks(model, ModelSettings(rank))) == is_idle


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
