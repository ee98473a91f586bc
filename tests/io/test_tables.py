import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet.io.tables import read_table, write_table


def test_a_spreadsheets_export_reads_like_a_clean_table(tmp_path):
    text = 'Study 4;;\r\n\r\n File Name ;Notes;SCORE\r\n"a;b.jpg";;1,5\r\n;;\r\nc.jpg;x;2\r\n'
    (tmp_path / "a.csv").write_bytes(text.encode("utf-8-sig"))
    table = read_table(tmp_path / "a.csv", ["file_name", "score", "absent"])
    assert table.columns["file_name"] == ["a;b.jpg", "c.jpg"]
    assert table.numbers("score").tolist() == [[1.5], [2]]
    assert table.lines == [4, 6]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name\né".encode("utf-16"), "UTF-8"),
        (b"other\n1\n", "no header"),
        (b"name,Name\n1,2\n", "two columns"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(fet.FetError, match=f"a.csv.*{cause}"):
        read_table(tmp_path / "a.csv", ["name"])


def test_names_stay_text_and_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "a.csv", ["=name"], [["=1+1"], ["-a.jpg"], [" @b"], [-1.5]])
    with (tmp_path / "a.csv").open() as file:
        assert list(csv.reader(file)) == [["'=name"], ["'=1+1"], ["'-a.jpg"], ["' @b"], ["-1.5"]]


@given(st.lists(st.text("a=+-@'\",;\n é顔").map(str.strip), max_size=5))
def test_any_text_comes_back(tmp_path, names):
    rows = [[name, 1] for name in names]
    write_table(tmp_path / "a.csv", ["name", "n"], rows, overwrite=True)
    assert read_table(tmp_path / "a.csv", ["name", "n"]).columns["name"] == names
