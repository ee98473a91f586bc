"""A batch's sources: stored expressions, one person each, one extraction and one detector."""

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.batch import tasks
from napari_fet.batch.recipe import write_recipe
from napari_fet.batch.running import plan_batch, run_batch
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.static import gesture
from napari_fet.static.settings import TransferSettings
from tests.faces import sample
from tests.sources import write_company, write_sample
from tests.studies import study, table_of

HEAD = 'targets = "target_*.png"\noutput = "results/{source}_{target}.tif"\n'
PAIR = 'neutral = "neutral.png"\nexpression = "smiling.png"'


@pytest.fixture
def recipe_of(tmp_path):
    for name in ("neutral", "smiling", "target_1"):
        write_sample(tmp_path, name)
    for name, stem in (("smiling", "broad-smile"), ("keyframe_2", "brows")):
        expression = fet.extract_expression(sample("neutral", 320), sample(name, 320))
        expression.save(tmp_path / "kept" / f"{stem}.expression")

    def write(source):
        (tmp_path / "study.toml").write_text(f"{HEAD}[[sources]]\n{source}\n")
        return tmp_path / "study.toml"

    return write


@pytest.mark.parametrize(
    ("entry", "names"),
    [
        ("kept/brows.expression", ["brows"]),
        ("kept", ["broad-smile", "brows"]),
        ("kept/*.expression", ["broad-smile", "brows"]),
        ("**/*-smile.expression", ["kept_broad"]),
        ("0.5*kept/brows.expression - kept/broad-smile.expression", ["0.5brows-1broad-smile"]),
    ],
)
def test_expressions_are_files_folders_patterns_and_mixes(entry, names, recipe_of):
    rows = plan_batch(recipe_of(f'expression = "{entry}"')).rows
    assert [row.source.name for row in rows] == names


def test_an_exported_mix_gives_pythons_result_and_follows_its_files(recipe_of, tmp_path):
    path, target, recipe = (
        tmp_path / "kept/brows.expression",
        "target_1.png",
        tmp_path / "study.toml",
    )
    settings = TransferSettings(), DetectionSettings()
    write_recipe(recipe, None, f"0.5*{path}", tmp_path / target, *settings)
    (row,) = run_batch(recipe).rows
    wanted = (0.5 * fet.read_expression(path)).apply(fet.read_face(tmp_path / target))
    assert np.array_equal(read_picture(tmp_path / "results" / row.name).image, wanted.image)
    (line,) = table_of(recipe)
    assert (line["neutral"], line["expression"]) == ("", "0.5*kept/brows.expression")
    assert not plan_batch(recipe).waiting
    path.write_bytes(b"damaged")
    assert "damaged" in run_batch(recipe).failed[0].error


@pytest.mark.parametrize(
    "source",
    [
        'expression = "kept/brows.expression"',
        'between = "kept/broad-smile.expression"\nexpression = "kept/brows.expression"',
        'neutral = "neutral.png"\nbetween = "smiling.png"\nexpression = "kept/brows.expression"',
    ],
)
def test_keyframes_may_be_expressions(source, recipe_of):
    (row,) = run_batch(recipe_of(f"{source}\n[animation]\nframes = 3")).rows
    assert (row.status, row.error, row.warnings) == ("done", "", ())


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('expression = "smiling.png"', "neutral is missing"),
        ('expression = "."', "no .expression file"),
        ('expression = "absent.expression"', "absent.expression"),
        ('neutral = "neutral.png"\nexpression = "kept/brows.expression"', "Remove neutral"),
        ('expression = "kept"\n[transfer]\nmethod = "paper"', "photographs"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(source, cause, recipe_of, tmp_path):
    with pytest.raises(fet.FetError, match=cause):
        run_batch(recipe_of(source))
    assert not (tmp_path / "results").exists()


def test_a_source_is_decoded_and_extracted_once(tmp_path, monkeypatch):
    calls = []
    for module, name in ((gesture, "extract_creases"), (tasks, "read_picture")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, f=real, n=name: calls.append(n) or f(*a))
    assert len(run_batch(study(tmp_path), workers=1).rows) == 4
    assert sorted(calls) == ["extract_creases", *["read_picture"] * 4]


def test_one_person_is_followed_and_two_are_a_warning(recipe_of, tmp_path):
    pair = list(write_company(tmp_path))
    (row,) = run_batch(recipe_of(PAIR.replace(".png", "-of-two.png"))).rows
    wanted = fet.transfer(*fet.read_source(pair), fet.read_face(tmp_path / "target_1.png"))
    assert np.array_equal(read_picture(tmp_path / "results" / row.name).image, wanted.image)
    (row,) = run_batch(recipe_of(PAIR.replace("smiling", "target_1"))).rows
    assert "a different person" in row.warnings[0]


def test_a_study_goes_on_with_the_detector_that_began_it(recipe_of, tmp_path, monkeypatch):
    recipe = recipe_of(PAIR)
    (tmp_path / "target_1.pts").unlink()
    monkeypatch.setenv("NAPARI_FET_DETECTOR", "dlib")
    run_batch(recipe)
    monkeypatch.delenv("NAPARI_FET_DETECTOR")
    write_sample(tmp_path, "target_2").with_suffix(".pts").unlink()
    assert run_batch(recipe).kept == 1
    assert [line["detector"] for line in table_of(recipe)] == ["dlib", "dlib"]
    monkeypatch.setenv("NAPARI_FET_DETECTOR", "mesh")
    assert len(plan_batch(recipe).waiting) == 2
