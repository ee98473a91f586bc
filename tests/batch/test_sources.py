"""A batch's sources: stored expressions, one person each, one extraction and one detector."""

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.batch import plan, tasks
from napari_fet.batch.recipe import write_recipe
from napari_fet.batch.running import plan_batch, run_batch
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.static import gesture
from napari_fet.static.mixing import parse_expression
from napari_fet.static.settings import TransferSettings
from tests.faces import correct, sample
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
        ("0.7*fear+AU4", ["0.7fear+AU4"]),
        ("Surprise", ["Surprise"]),
        ("smil*.png", ["ing"]),
        ("0.5*smiling.png + AU4", ["0.5smiling+AU4"]),
    ],
)
def test_expressions_are_names_files_folders_patterns_and_mixes(entry, names, recipe_of):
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
        'between = "surprise"\nexpression = "smiling.png"',
        'neutral = "neutral.png"\nbetween = "AU1"\nexpression = "smiling.png"',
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
        ('expression = "absent.png"', "absent.png"),
        ('expression = "absent/*"', "names no picture"),
        ('expression = "suprise"', "Did you mean surprise"),
        ('neutral = "neutral.png"\nexpression = "0.5*fear+AU4"', "Remove neutral"),
        ('expression = "smile.mp4"', "Give it as clip"),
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


@pytest.mark.parametrize("text", ["surprise", "smiling.png", "0.5*smiling.png + AU4"])
def test_a_name_or_a_lone_photograph_gives_pythons_result(text, recipe_of, tmp_path):
    (row,) = run_batch(recipe := recipe_of(f'expression = "{text}"')).rows
    wanted = parse_expression(text, tmp_path).apply(fet.read_face(tmp_path / "target_1.png"))
    assert np.array_equal(read_picture(tmp_path / "results" / row.name).image, wanted.image)
    (line,), is_lone = table_of(recipe), "png" in text
    assert (line["warnings"], line["expression_landmarks"]) == ("", "smiling.pts" * is_lone)
    assert ("an estimate" in line["notes"]) == is_lone
    correct(tmp_path / "smiling.png", 48, (2, 2))
    assert len(plan_batch(recipe).waiting) == is_lone


def test_a_librarys_result_belongs_to_its_release(recipe_of, monkeypatch):
    run_batch(recipe := recipe_of('expression = "fear"'))
    monkeypatch.setattr(plan, "release", lambda: "9.0")
    assert len(plan_batch(recipe).earlier) == len(plan_batch(recipe, True).waiting) == 1


def test_a_folder_with_a_librarys_name_is_never_passed_over(recipe_of, tmp_path):
    (tmp_path / "happiness").mkdir()
    write_sample(tmp_path / "happiness", "smiling")
    with pytest.raises(fet.FetError, match="both a folder and a name"):
        plan_batch(recipe_of('expression = "happiness"'))
    for source, name in (
        ('expression = "happiness/"', "smiling"),
        ('expression = "1*happiness"', "happiness"),
        ('neutral = "neutral.png"\nexpression = "happiness"', "smiling"),
    ):
        assert [row.source.name for row in plan_batch(recipe_of(source)).rows] == [name]


@pytest.mark.parametrize("with_points", [True, False])
def test_faces_from_the_ledger_keep_their_irises_and_depth(with_points, recipe_of, tmp_path):
    paths = [tmp_path / f"{name}.png" for name in ("neutral", "smiling", "target_1")]
    for path in paths * (not with_points):
        path.with_suffix(".pts").unlink()
    (row,) = run_batch(recipe := recipe_of(PAIR)).rows
    (result := tmp_path / "results" / row.name).unlink()
    run_batch(recipe)
    wanted = fet.transfer(*map(fet.read_face, paths))
    assert np.array_equal(read_picture(result).image, wanted.image)


def test_the_table_names_no_landmark_file_that_was_passed_over(recipe_of, tmp_path):
    fet.write_landmarks(
        tmp_path / "target_1.pts", sample("target_1", 200).landmarks, overwrite=True
    )
    for _ in range(2):
        (row,) = run_batch(recipe := recipe_of(PAIR)).rows
        (line,) = table_of(recipe)
        assert "are not used" in row.warnings[0]
        assert (line["neutral_landmarks"], line["target_landmarks"]) == ("neutral.pts", "detected")
        assert line["detector"]
