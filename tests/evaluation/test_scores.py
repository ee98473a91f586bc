from importlib.util import find_spec
from pathlib import Path

import pytest

import napari_fet as fet
from napari_fet import FetError
from napari_fet.evaluation.scores import DETAIL, LEAK, TONE
from napari_fet.static.settings import TransferSettings
from napari_fet.views.comparison import compare_methods
from tests.faces import sample, three

FACES = (*three(320)[:2], sample("target_2", 320))


def test_the_scores_tell_the_methods_apart():
    models = Path(find_spec("face_recognition_models").submodule_search_locations[0], "models")
    recognizer = str(models / "dlib_face_recognition_resnet_model_v1.dat")
    scores = {
        each.method: each.scores
        for each in compare_methods(
            fet.extract_expression(*FACES[:2]), FACES[2], TransferSettings(), None, recognizer
        )
    }
    assert scores["warp"][TONE] == scores["warp"][DETAIL] == 0
    assert scores["detail"][TONE] < 0.6 < 5 < scores["paper"][TONE]
    assert 0.5 < scores["detail"][DETAIL] < 1.2
    assert scores["ratio"][DETAIL] == pytest.approx(1, abs=0.15)
    assert scores["detail"][LEAK] + 0.05 < scores["paper"][LEAK]


def test_another_file_as_the_recognizer_is_refused():
    with pytest.raises(FetError, match="not dlib's recognition model"):
        compare_methods(
            fet.extract_expression(*FACES[:2]), FACES[2], TransferSettings(), recognizer=__file__
        )
