from pathlib import Path

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.evaluation.labels import Labelled
from napari_fet.evaluation.recognition import Recognition, evaluate_recognition, lbp_features
from napari_fet.evaluation.recognition_folds import make_folds
from napari_fet.evaluation.recognition_settings import METHODS, RecognitionSettings
from tests.faces import sample


def listed(name="{person}_{label}.png", named=True, split=lambda person, shot: ""):
    return [
        Labelled(
            Path(name.format(person=person, label=label, n=f"{person}{label}{shot}")),
            label,
            str(person) * named,
            split(person, shot),
        )
        for person in range(7)
        for label in "ab"
        for shot in range(2)
    ]


@pytest.mark.parametrize(
    "pictures",
    [listed(), listed(named=False), listed(split=lambda _, shot: ("train", "test")[shot])],
    ids=["named", "by file name", "people on both sides of a split"],
)
def test_folds_never_share_a_person(pictures):
    folds, _ = make_folds(pictures, RecognitionSettings())
    assert len(folds) == 5
    for train, test in folds:
        assert not set(train // 4) & set(test // 4)
        assert {pictures[number].split for number in train} <= {"", "train"}
    wanted = [number for number, each in enumerate(pictures) if each.split != "train"]
    assert sorted(np.concatenate([test for _, test in folds])) == wanted


def test_a_given_split_is_used_as_it_is():
    pictures = listed(named=False, split=lambda person, _: "train" if person else "validation")
    ((train, test),), protocol = make_folds(pictures, RecognitionSettings())
    assert (test.tolist(), len(train)) == ([0, 1, 2, 3], 24)
    assert "given" in protocol


def test_a_blank_person_in_a_given_split_is_refused():
    pictures = listed(split=lambda person, _: "train" if person else "test")
    pictures[0] = Labelled(Path("who.png"), "a", "", "test")
    with pytest.raises(fet.FetError, match=r"nothing says who is in who\.png"):
        make_folds(pictures, RecognitionSettings())


def test_a_misspelt_split_is_refused():
    pictures = listed(split=lambda person, _: ("test", "tset", *["train"] * 5)[person])
    with pytest.raises(fet.FetError, match=r"1_a\.png is in the split 'tset'"):
        make_folds(pictures, RecognitionSettings())


@pytest.mark.parametrize("names", [("a", "A"), ("007", "7"), ("Jos\u00e9", "Jose\u0301")])
def test_one_person_spelt_two_ways_across_the_split_is_refused(names):
    pictures = [
        Labelled(Path("a.png"), "sad", *each) for each in zip(names, ("train", "test"), strict=True)
    ]
    with pytest.raises(fet.FetError, match="may be one person"):
        make_folds(pictures, RecognitionSettings())


@pytest.mark.parametrize("name", ["{n}.png", "img_{n}.png"])
def test_unknown_people_are_refused_unless_all_differ(name):
    with pytest.raises(fet.FetError, match="nothing says who"):
        make_folds(listed(name, False), RecognitionSettings())
    assert (
        "28 people" in make_folds(listed(name, False), RecognitionSettings(all_different=True))[1]
    )


def test_lbp_histograms_ignore_brightness():
    grey = np.random.default_rng(0).integers(0, 100, (165, 140), np.uint8)
    features = lbp_features(grey)
    np.testing.assert_allclose((features.reshape(42, 59) ** 2).sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(features, lbp_features(2 * grey))


def test_rates_are_by_row_and_a_missed_face_is_an_error():
    done = Recognition(("happy", "sad"), {"crop": np.array([[3, 1, 0], [0, 1, 1]])}, "a split")
    assert done.rates("crop") == {"happy": 75, "sad": 50}
    assert done.table().splitlines()[-1].split() == ["crop", "75.00", "50.00", "66.67"]


@pytest.fixture
def folders(tmp_path):
    for label in ("neutral", "smiling"):
        for person, suffix in (("ann", ""), ("bob", "_2")):
            face, path = sample(label + suffix, 200), tmp_path / "set" / label / f"{person}_1.png"
            fet.write_picture(path, face.image)
            fet.write_landmarks(path.with_suffix(".pts"), face.landmarks)
    return tmp_path / "set"


def test_the_command_prints_the_table_and_draws_the_matrices(folders, tmp_path, run):
    lines = run("evaluate", "recognition", folders, "-o", tmp_path / "out.png").stdout.splitlines()
    assert lines[1].split() == ["Neutral", "Smiling", "Total"]
    assert [line.split()[0] for line in lines[2:]] == list(METHODS)
    assert lines[-1].split()[-1] == "100.00"
    assert (tmp_path / "out.png").stat().st_size > 10_000


def test_a_picture_without_a_face_counts_as_an_error(folders, caplog):
    fet.write_picture(folders / "smiling" / "ann_2.png", np.zeros((50, 50), np.uint8))
    done = evaluate_recognition(folders, methods="filled")
    assert done.confusions["filled"].tolist() == [[2, 0, 0], [0, 2, 1]]
    assert "ann_2.png: no face" in caplog.text
