"""Studies that releases 0.1.0 and 0.2.0 made from the samples, with their own ledgers."""

import shutil
import zipfile
from pathlib import Path

import pytest

import napari_fet as fet
from napari_fet.batch import migration
from napari_fet.batch.running import plan_batch, run_batch
from napari_fet.release import release
from tests.faces import sample
from tests.studies import stamps, table_of

STUDIES = {"0.1.0": "version-1-study.zip", "0.2.0": "release-0.2-study.zip"}


@pytest.fixture(params=STUDIES)
def made_by(request):
    return request.param


@pytest.fixture
def recipe(tmp_path, made_by):
    with zipfile.ZipFile(Path(__file__).with_name(STUDIES[made_by])) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "study.toml"


def test_finished_results_are_kept_and_named_until_they_are_asked_for(recipe, made_by, run):
    before = stamps(recipe)
    assert "2 kept from an earlier release" in run("batch", recipe).output
    assert "1 kept from an earlier release" in run("batch", recipe.with_name("film.toml")).output
    assert run("batch", recipe, "--dry-run", "--remake-earlier").output.count("make  ") == 2
    assert stamps(recipe) == before
    assert all(line["versions"].startswith(f"napari-fet {made_by},") for line in table_of(recipe))
    assert (recipe.parent / "results/study.html").read_text().count("background-image") == 4

    assert "2 made" in run("batch", recipe, "--remake-earlier").output
    assert all(line["versions"].startswith(f"napari-fet {release()},") for line in table_of(recipe))
    assert run_batch(recipe, remake_earlier=True).summary().startswith("2 up to date")


def test_a_result_whose_input_changed_is_made_again(recipe, made_by):
    fet.write_picture(
        recipe.with_name("target_2.jpg"), sample("target_3", 160).image, overwrite=True
    )
    assert [row.release for row in run_batch(recipe).rows] == [made_by, release()]


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("levels = 2", 2),
        ("shape_strength = 0.5", 2),
        ('[detection]\ndetector = "mesh"', 2),
        ("", 0),
    ],
)
def test_so_is_one_whose_recipe_changed(line, count, recipe):
    recipe.write_text(f"{recipe.read_text()}{line}\n")
    assert len(plan_batch(recipe).waiting) == count


def test_a_new_target_gets_the_detector_that_the_study_began_with(recipe):
    shutil.copy(recipe.with_name("target_2.jpg"), recipe.with_name("target_3.jpg"))
    new = run_batch(recipe).rows[-1]
    assert (new.release, new.detector) == (release(), "dlib")


def test_old_keys_are_worked_out_in_one_run_only(recipe, monkeypatch):
    run_batch(recipe)
    monkeypatch.setattr(migration, "fingerprint", None)
    assert len(run_batch(recipe).earlier) == 2
