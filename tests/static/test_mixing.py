"""Expressions as people type them."""

from pathlib import Path

import pytest

import napari_fet as fet
from napari_fet.static.mixing import as_text, terms_of

A, B = Path("a.expression"), Path("b.expression")


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("a.expression", [(1, A)]),
        ("0.7*a.expression+b.expression", [(0.7, A), (1, B)]),
        (" -.5 * a.expression - b.expression*2 ", [(-0.5, A), (-2, B)]),
        ("a.expression-b.expression+ -1e-1*fear", [(1, A), (-1, B), (-0.1, "fear")]),
        ("0.7*fear+AU4-AU12", [(0.7, "fear"), (1, "AU4"), (-1, "AU12")]),
        ("fear-0.5*a.expression", [(1, "fear"), (-0.5, A)]),
        ("2*not-there.expression", [(2, Path("not-there.expression"))]),
    ],
)
def test_a_text_is_split_into_weighted_names(text, terms):
    assert terms_of(text) == terms == terms_of(as_text(terms))


@pytest.mark.parametrize("name", ["a+b.expression", "-a.expression", "Anna - 2+3.expression"])
def test_a_file_that_exists_is_not_split(name, tmp_path):
    (path := tmp_path / name).touch()
    assert terms_of(name, tmp_path) == [(1, path)]
    assert terms_of(f"fear + 0.5*{name} - AU4", tmp_path) == [(1, "fear"), (0.5, path), (-1, "AU4")]


@pytest.mark.parametrize("text", ["", "0.5*", "a.expression+", "a++b", "a+" * 70 + "a", "a" * 5000])
def test_what_is_no_mix_is_refused(text):
    with pytest.raises(fet.FetError, match="expression"):
        terms_of(text)


def test_a_name_means_the_library_whatever_files_there_are(tmp_path):
    (tmp_path / "fear").touch()
    assert terms_of("fear", tmp_path) == [(1, "fear")]
