import pytest

import napari_fet as fet
from napari_fet.evaluation.labels import read_labels


def make(folder, *names, text=""):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def listed(*arguments):
    return [(one.path.name, one.label, one.person, one.split) for one in read_labels(*arguments)]


def test_a_table(tmp_path):
    make(tmp_path, "in/a.jpg", "in/José.jpg")
    rows = "Subject;File name;Emotion;Split\n"
    rows += "007;in\\a.jpg; Happy ;Training\n8;in/Jose\u0301.jpg;sad;val"
    make(tmp_path, "labels.csv", text=rows)
    assert listed(tmp_path / "labels.csv") == [
        ("a.jpg", "happy", "007", "train"),
        ("José.jpg", "sad", "8", "validation"),
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("picture,label\nb.jpg,sad", "line 2: there is no file 'b.jpg'"),
        ("picture,label\na.jpg,sad\na.jpg,happy", "line 3: a.jpg is also on line 2"),
        ("picture,label\na.jpg,", "a.jpg has no label"),
        ("label\nsad", "no column names the pictures"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, rows, cause):
    make(tmp_path, "a.jpg", "labels.csv", text=rows)
    with pytest.raises(fet.FetError, match=cause):
        read_labels(tmp_path / "labels.csv")


def test_a_folder_for_each_label(tmp_path):
    make(tmp_path, "Test/sad/1.png", "happy/2.png", ".thumbnails/3.png", "happy/notes.txt")
    assert listed(tmp_path) == [("2.png", "happy", "", ""), ("1.png", "sad", "", "test")]


def test_a_pattern(tmp_path, caplog):
    make(tmp_path, "KA.AN1.39.tiff", "smiling_front/001_08.jpg")
    assert listed(tmp_path, "{person}.{label}?.*.tiff") == [("KA.AN1.39.tiff", "an", "KA", "")]
    assert listed(tmp_path, "{label}_*/{person}_*") == [("001_08.jpg", "smiling", "001", "")]
    assert "do not match '{label}_*/{person}_*': 1, such as KA.AN1.39.tiff" in caplog.text
    with pytest.raises(fet.FetError, match="may have"):
        read_labels(tmp_path, "{mood}")


def test_the_layout_of_ck_plus(tmp_path):
    make(tmp_path / "cohn-kanade-images/S005", "002/x.png", *(f"001/{n}.png" for n in range(1, 12)))
    make(tmp_path, "Emotion/S005/001/11_emotion.txt", text="   3.0000000e+00\n")
    make(tmp_path, "Landmarks/S005/001/11_landmarks.txt")
    peak = [(f"{n}.png", "disgust", "S005", "") for n in (9, 10, 11)]
    assert listed(tmp_path) == [("1.png", "neutral", "S005", ""), *peak]
    assert read_labels(tmp_path)[-1].reference.name == "11_landmarks.txt"
