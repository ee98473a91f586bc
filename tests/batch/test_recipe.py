import re
import shutil
import tomllib

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from napari_fet.batch import plan
from napari_fet.batch.recipe import read_recipe, write_recipe
from napari_fet.batch.running import plan_batch, run_batch
from napari_fet.errors import FetError, OutputError
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.static.settings import TransferSettings
from tests.faces import copy_sample
from tests.studies import SECOND_SOURCE, SMALLEST, rename, study


def names(recipe):
    return [row.name for row in plan_batch(recipe).rows]


def changed(old, new):
    assert old in SMALLEST
    return SMALLEST.replace(old, new)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (changed("strengths", "strenghts"), "'strenghts'. Did you mean 'strengths'"),
        (changed("1.0]", "7]"), "strengths must be a number from 0 to 3, not 7"),
        (changed("1.0]", "nan]"), "strengths must be a number"),
        (changed("1.0]", "0.5]"), "strengths has a value twice"),
        (changed("[0.5, 1.0]", "[]"), "strengths is empty"),
        (changed("[0.5, 1.0]", "[0,5, 1,0]"), "strengths must be"),
        ('methods = ["magic"]\n' + SMALLEST, "methods must be one of"),
        ("version = 2\nnovelty = 1\n" + SMALLEST, "version 2"),
        (changed('targets = ["faces/*.jpg"]', ""), "targets is missing"),
        (changed("faces/*", "nobody/*"), "targets: 'nobody/*.jpg' names no picture"),
        (changed("source/smiling", "source/smilling"), "smilling.jpg"),
        (changed("neutral =", "nuetral ="), "[[sources]] 1: Unknown key 'nuetral'"),
        (changed('"smile"', '"../smile"'), "name must have no slash"),
        (changed('"smile"', "“smile”"), "line 6"),
        (changed("{target}", "{traget}"), "output: Unknown field 'traget'"),
        (changed("{target}", "{target.__class__}"), "Unknown field"),
        (changed("{target}", "{target:999999999}"), "no width or precision"),
        (changed("{target}", "{target"), "is no pattern"),
        (changed("{source}_", "{source}/../../"), "is no name inside"),
        (changed(".png", ".mp4"), "with [animation]"),
        (changed("_{strength}", ""), "Use {strength}"),
        (changed("_{target}", ""), "with {target}"),
        (SMALLEST + SECOND_SOURCE.replace("grin", "SMILE"), "Give each source its own name"),
        (SMALLEST + 'methods = ["warp"]', "Move it to the top"),
        (SMALLEST + 'between = ["source/neutral.jpg"]', "Add an [animation]"),
        (SMALLEST + "[transfer]\nstrength = 1", "say the same"),
        (SMALLEST + '[transfer]\nwavelet = "sim4"', "[transfer]: Unknown wavelet 'sim4'"),
        (SMALLEST + "[transfer]\ngains = {diagonal9 = 0}", "Unknown band 'diagonal9'"),
        (SMALLEST + '[detection]\npredictor = "own.dat"', "own.dat: there is no such file"),
        (SMALLEST + '[stimuli]\nbackground = "greyish"', "background must be"),
        (SMALLEST + "[stimuli]\nwidth = 300", "width and height"),
        (SMALLEST + "[animation]\nframes = 1", "[animation]: frames must be"),
        (SMALLEST.split("[[")[0], "strengths needs sources"),
        (
            changed("results/{source}_{target}_{strength}.png", "faces/{target}.jpg").replace(
                "0.5, ", ""
            ),
            "would replace the input",
        ),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_bad_recipe_is_refused_by_name_before_any_work(tmp_path, text, message):
    recipe = study(tmp_path, text)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(FetError, match=f"study.toml: .*{re.escape(message)}"):
        run_batch(recipe)
    assert sorted(tmp_path.rglob("*")) == before


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "MAX_ROWS", 3)
    with pytest.raises(FetError, match="4 results, over the limit of 3"):
        plan_batch(study(tmp_path))


def test_a_recipe_as_notepad_saves_it_reads_the_same(tmp_path):
    recipe = study(tmp_path, SMALLEST)
    clean = read_recipe(recipe)
    recipe.write_bytes(SMALLEST.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_recipe(recipe) == clean


def test_files_folders_and_patterns_find_each_target_once(tmp_path):
    targets = '["faces/target_2.jpg", "faces", "more [new]/**/*.jpg"]'
    text = changed('["faces/*.jpg"]', targets).replace("0.5, 1.0", "0.25")
    recipe = study(tmp_path / "a*[b]", text.replace("{strength}", "{folder}_{percent:03d}"))
    deep = copy_sample(recipe.parent / "more [new]" / "deep", "target_3")
    deep.rename(deep.with_name("Zoë.JPG"))
    shutil.copy(deep.with_name("Zoë.JPG"), deep.with_name("._Zoë.jpg"))
    assert names(recipe) == [
        "smile_target_2_faces_025.png",
        "smile_target_1_faces_025.png",
        "smile_Zoë_deep_025.png",
    ]


def test_patterns_pair_sources_by_what_the_star_stands_for(tmp_path):
    text = changed("neutral.jpg", "*_a.jpg").replace("smiling.jpg", "*_b.jpg")
    recipe = study(tmp_path, text.replace("0.5, ", ""), targets=1)
    new = {"neutral": "ann_a", "smiling": "ann_b", "neutral_2": "bo_a", "smiling_2": "bo_b"}
    for old, stem in new.items():
        rename(tmp_path / "source" / f"{old}.jpg", stem)
    copy_sample(tmp_path / "source").rename(tmp_path / "source" / "al_a.jpg")
    found = {
        r.source.name: [p.path.stem for p in r.source.pictures] for r in plan_batch(recipe).rows
    }
    assert found == {"smile_ann": ["ann_a", "ann_b"], "smile_bo": ["bo_a", "bo_b"]}
    (tmp_path / "source" / "bo_a.jpg").unlink()
    with pytest.raises(FetError, match=r"goes with .*bo_b"):
        plan_batch(recipe)


def test_one_neutral_picture_serves_a_pattern_of_expressions(tmp_path):
    text = changed("source/smiling", "source/*").replace('name = "smile"', "")
    sources = {row.source.name for row in plan_batch(study(tmp_path, text)).rows}
    assert sources == {"neutral", "neutral_2", "smiling", "smiling_2"}


def test_an_exported_recipe_gives_back_its_settings_after_a_move(tmp_path):
    folder = study(tmp_path / "here").parent
    rename(folder / "faces" / "target_1.jpg", 'a "b" [c] {d}')
    pictures = ["source/neutral.jpg", "source/smiling.jpg", 'faces/a "b" [c] {d}.jpg']
    settings = TransferSettings("paper", 0.7, regions=("mouth",), gains={"diagonal1": 0})
    arguments = (*(folder / name for name in pictures), settings, DetectionSettings("", 90))
    write_recipe(folder / "recipes" / "mine.toml", *arguments)
    with pytest.raises(OutputError, match="exists already"):
        write_recipe(folder / "recipes" / "mine.toml", *arguments)
    moved = folder.rename(tmp_path / "there")
    batch = plan_batch(moved / "recipes" / "mine.toml")
    (row,) = batch.rows
    assert [picture.path for picture in row.pictures] == [moved / name for name in pictures]
    assert (row.settings, batch.recipe.steps.detection.smallest_face) == (settings, 90)


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.dates() | st.text("a{}[]*?.:!0\0", max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("name"), inner),
    max_leaves=3,
)


@pytest.mark.parametrize(
    "key",
    ["version", "targets", "methods", "strengths", "output", "sources", "transfer", "stimuli"],
)
@given(value=VALUES)
def test_any_value_gives_rows_or_a_refusal(tmp_path, key, value):
    text = tomli_w.dumps(tomllib.loads(SMALLEST) | {key: value})
    try:
        outcome = names(study(tmp_path, text, targets=1, with_points=False))
    except FetError as error:
        outcome = [str(error)] if "study.toml" in str(error) else []
    assert outcome
