import hashlib
import json
import os
import shutil
from collections import Counter
from dataclasses import replace

import av
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import napari_fet as fet
from napari_fet.batch import ledger, tasks
from napari_fet.batch.running import plan_batch, run_batch
from napari_fet.io.landmarks import read_records, write_records
from napari_fet.io.pictures import read_picture
from tests.faces import copy_sample, correct, two_faces
from tests.studies import JPEGS, SECOND_SOURCE, SMALLEST, contents, stamps, study, table_of


def redone(recipe):
    before = stamps(recipe)
    assert not run_batch(recipe).failed
    return sorted(name for name, stamp in stamps(recipe).items() if before.get(name) != stamp)


def spied(monkeypatch, name):
    calls, original = [], getattr(tasks, name)
    monkeypatch.setattr(tasks, name, lambda *a, **k: calls.append(a[0]) or original(*a, **k))
    return calls


def test_the_smallest_recipe_gives_what_transfer_gives_and_says_how(tmp_path, run):
    recipe = study(tmp_path, SMALLEST, with_points=False)
    result = run("batch", recipe)
    assert (result.exit_code, result.stdout[:6]) == (0, "4 made")
    assert "4/4" in result.stderr
    lines = table_of(recipe)
    assert [line["output"] for line in lines] == [
        f"smile_target_{number}_{strength}.png" for number in (1, 2) for strength in (0.5, 1.0)
    ]
    for line in lines:
        faces = [
            fet.read_face(tmp_path / line[role]) for role in ("neutral", "expression", "target")
        ]
        expected = fet.transfer(*faces, **json.loads(line["settings"])["transfer"])
        path = tmp_path / "results" / line["output"]
        assert expected.settings.strength == float(line["strength"])
        np.testing.assert_array_equal(read_picture(path).image, expected.image)
        assert line["output_sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
        assert f"numpy {np.__version__}" in line["versions"]
        assert 0 <= float(line["tone_change"]) < 5


def test_a_dry_run_lists_the_work_and_writes_nothing(tmp_path, run):
    recipe = study(tmp_path)
    listed = run("batch", recipe, "--dry-run").stdout.splitlines()
    assert listed[0] == (
        "make  results/smile_target_1_0.5.jpg  from "
        "source/neutral.jpg, source/smiling.jpg, faces/target_1.jpg"
    )
    assert listed[4:] == ["4 to make."]
    assert not (tmp_path / "results").exists()


def test_each_picture_is_read_once_and_its_face_found_once(tmp_path, monkeypatch):
    recipe = study(tmp_path, JPEGS + SECOND_SOURCE, with_points=False)
    reads, searches = spied(monkeypatch, "read_picture"), spied(monkeypatch, "faces_from")
    reported = []
    run_batch(recipe, lambda *counts: reported.append(counts))
    assert (sorted(Counter(reads).values()), len(searches)) == ([1] * 6, 6)
    assert reported == sorted(reported)
    assert (reported[0], reported[-1]) == ((0, 8), (8, 8))
    recipe.write_text(recipe.read_text().replace("0.5,", "0.5, 0.7,"))
    assert len(redone(recipe)) == 4
    assert len(searches) == 6


def test_pictures_that_outgrow_the_cache_give_the_same_results(tmp_path, monkeypatch):
    roomy, cramped = (study(tmp_path / name, JPEGS + SECOND_SOURCE) for name in "ab")
    run_batch(roomy)
    monkeypatch.setattr(tasks, "CACHE_BYTES", 4 * 10**6)
    reads = spied(monkeypatch, "read_picture")
    run_batch(cramped, workers=1)
    assert len(reads) > 6
    assert contents(cramped) == contents(roomy)


def test_bad_pictures_fail_their_own_rows_until_they_are_mended(tmp_path, run):
    recipe, faces = study(tmp_path, JPEGS + SECOND_SOURCE), tmp_path / "faces"
    (faces / "empty.jpg").touch()
    (faces / "short.jpg").write_bytes((faces / "target_1.jpg").read_bytes()[:9000])
    fet.write_picture(faces / "wall.jpg", np.full((90, 90, 3), 200, np.uint8))
    (tmp_path / "source" / "smiling_2.pts").write_text("version: 1\nn_points: 68\n{\n1 2\n}\n")
    result = run("batch", recipe)
    assert result.exit_code == 1
    for reason in ("empty.jpg: the file is empty", "short.jpg: this is not", "wall.jpg: no face"):
        assert reason in result.stderr
    lines = table_of(recipe)
    done = {(line["source"], line["target"]) for line in lines if line["status"] == "done"}
    assert done == {("smile", "faces/target_1.jpg"), ("smile", "faces/target_2.jpg")}
    assert len(stamps(recipe)) == 4
    assert sum(bool(line["error"]) for line in lines) == 16
    assert str(tmp_path).encode() not in b"".join(contents(recipe).values())
    copy_sample(tmp_path / "source", "smiling_2", with_points=True)
    for name in ("empty", "short", "wall"):
        (faces / f"{name}.jpg").unlink()
    assert [name[:4] for name in redone(recipe)] == ["grin"] * 4


def test_only_what_a_change_touched_is_made_again(tmp_path):
    recipe = study(tmp_path / "a", (JPEGS + SECOND_SOURCE).replace("0.5, ", ""))
    assert len(redone(recipe)) == 4
    shutil.copytree(recipe.parent, tmp_path / "b", copy_function=shutil.copy)  # with new dates
    recipe = tmp_path / "b" / "study.toml"
    assert redone(recipe) == []
    before = contents(recipe)
    correct(recipe.parent / "faces" / "target_2.jpg")
    assert redone(recipe) == ["grin_target_2_1.0.jpg", "smile_target_2_1.0.jpg"]
    assert contents(recipe)["grin_target_2_1.0.jpg"] != before["grin_target_2_1.0.jpg"]
    assert table_of(recipe)[-1]["target_landmarks"] == "faces/target_2.jpg.ljson"
    correct(recipe.parent / "source" / "neutral_2.jpg")
    assert redone(recipe) == ["grin_target_1_1.0.jpg", "grin_target_2_1.0.jpg"]
    (recipe.parent / "results" / "smile_target_1_1.0.jpg").unlink()
    assert redone(recipe) == ["smile_target_1_1.0.jpg"]
    recipe.write_text(recipe.read_text() + '[transfer]\nside = "left"')
    assert len(redone(recipe)) == 4


def test_a_change_in_a_shared_landmark_file_touches_only_its_own_picture(tmp_path):
    recipe, records = study(tmp_path), []
    for points in sorted(tmp_path.glob("faces/*.pts")):
        records.append(replace(read_records(points)[0], picture=points.with_suffix(".jpg")))
        points.unlink()
    write_records(tmp_path / "faces" / "all.xml", records)
    redone(recipe)
    records[0] = records[0].with_points(records[0].points + 2)
    write_records(tmp_path / "faces" / "all.xml", records, overwrite=True)
    assert redone(recipe) == ["smile_target_1_0.5.jpg", "smile_target_1_1.0.jpg"]


def test_files_that_it_did_not_write_are_never_replaced(tmp_path, run):
    recipe, results = study(tmp_path), tmp_path / "results"
    results.mkdir()
    (results / "smile_target_1_0.5.jpg").write_bytes(b"mine")
    (results / "smile_target_1_1.0.jpg").symlink_to(tmp_path / "nowhere.jpg")
    assert run("batch", recipe).exit_code == 1
    retouched = results / "smile_target_2_0.5.jpg"
    retouched.write_bytes(same_size := retouched.read_bytes()[::-1])
    correct(tmp_path / "faces" / "target_2.jpg")
    assert run("batch", recipe).stdout.startswith("1 made, 3 failed")
    assert (results / "smile_target_1_0.5.jpg").read_bytes() == b"mine"
    assert retouched.read_bytes() == same_size
    assert not (tmp_path / "nowhere.jpg").exists()
    (results / "study.csv").write_text("my ratings")
    assert "study.csv: this recipe did not write" in run("batch", recipe).stderr
    assert (results / "study.csv").read_text() == "my ratings"


def test_a_file_that_appears_during_the_run_is_left_alone(tmp_path):
    recipe, late = study(tmp_path), tmp_path / "results" / "smile_target_2_1.0.jpg"
    batch = run_batch(recipe, lambda done, _: done or late.write_bytes(b"mine"))
    assert ([row.name for row in batch.failed], late.read_bytes()) == ([late.name], b"mine")


def test_results_beside_the_targets_do_not_become_targets(tmp_path):
    recipe = study(tmp_path, JPEGS.replace("results/", "faces/"))
    run_batch(recipe)
    assert plan_batch(recipe).summary().startswith("4 up to date")
    assert len(plan_batch(recipe).rows) == 4


def test_a_full_disk_leaves_the_old_results_whole_and_still_its_own(tmp_path, monkeypatch):
    def full(_file):
        raise OSError(28, "No space left on device")

    recipe = study(tmp_path)
    run_batch(recipe)
    before = contents(recipe)
    correct(tmp_path / "faces" / "target_1.jpg")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(fet.FetError, match="No space left"):
            run_batch(recipe)
    assert contents(recipe) == before
    assert redone(recipe) == ["smile_target_1_0.5.jpg", "smile_target_1_1.0.jpg"]


def test_a_second_run_and_a_newer_ledger_are_refused(tmp_path, monkeypatch):
    recipe = study(tmp_path, targets=1)
    path = run_batch(recipe).recipe.ledger
    monkeypatch.setattr(ledger, "_PATIENCE", 0.01)
    with ledger.open_ledger(path, False), pytest.raises(fet.FetError, match="running already"):
        run_batch(recipe)
    monkeypatch.setattr(ledger, "VERSION", 0)
    with pytest.raises(fet.FetError, match="a newer release"):
        run_batch(recipe)


def test_wrong_landmarks_and_several_faces_come_first(tmp_path):
    recipe = study(tmp_path, JPEGS.replace("0.5, ", ""), targets=3)
    for number in (48, 49, 59, 60):
        correct(tmp_path / "faces" / "target_2.jpg", number, (45, -30))
    two_faces(tmp_path / "faces" / "two.jpg")
    rows = run_batch(recipe).by_doubt()
    warned = {row.target.path.stem: " ".join(row.warnings) for row in rows[:2]}
    assert "unusual shape" in warned["target_2"]
    assert "2 faces were found" in warned["two"]


def test_a_deep_grey_target_keeps_its_depth_or_warns(tmp_path):
    recipe = study(tmp_path, SMALLEST.replace("*.jpg", "*.tif"), targets=1)
    deep = read_picture(tmp_path / "faces" / "target_1.jpg").image[..., 1] * np.uint16(257)
    fet.write_picture(tmp_path / "faces" / "target_1.tif", deep)
    image = read_picture(tmp_path / "results" / run_batch(recipe).rows[0].name).image
    assert (image.shape, image.dtype) == (deep.shape, deep.dtype)
    recipe.write_text(recipe.read_text().replace(".png", ".jpg"))
    assert "holds 8 bits" in run_batch(recipe).rows[0].warnings[-1]


def test_animations_run_through_their_keyframes_as_stimuli(tmp_path):
    text = SMALLEST.replace(".png", ".mp4").replace("0.5, ", "") + (
        'between = ["source/keyframe_2.jpg"]\n[animation]\nframes = 6\n'
        "[stimuli]\nalign = true\nwidth = 120\nheight = 160\nmatch_luminance = true"
    )
    recipes = [study(tmp_path / name, text, targets=1) for name in "ab"]
    for workers, recipe in enumerate(recipes, 1):
        copy_sample(recipe.parent / "source", "keyframe_2", with_points=True)
        assert [row.error for row in run_batch(recipe, workers=workers).rows] == [""]
    with av.open(tmp_path / "a" / "results" / "smile_target_1_1.0.mp4") as film:
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)])
    assert frames.shape == (6, 160, 120, 3)
    assert np.abs(frames[-1] - frames[0].astype(int)).max() > 60
    assert table_of(recipes[0])[0]["expression"] == "source/keyframe_2.jpg | source/smiling.jpg"
    assert contents(recipes[0]) == contents(recipes[1])


@pytest.fixture
def one_blas_thread():
    """As in a batch. With more, a frontalized pixel may round the other way."""
    with threadpool_limits(1, "blas"):
        yield


def test_targets_are_frontalized_alone_or_before_a_transfer(tmp_path, one_blas_thread):
    alone = 'targets = "faces"\noutput = "results/{target}.png"\n[frontalize]'
    recipe = study(tmp_path, alone, targets=0)
    frontal = fet.frontalize(fet.read_face(copy_sample(tmp_path / "faces", "turned", True)))
    run_batch(recipe)
    made = read_picture(tmp_path / "results" / "turned.png").image
    np.testing.assert_array_equal(made, frontal.image)
    recipe.write_text(SMALLEST + "[frontalize]")
    run_batch(recipe)
    source = [fet.read_face(tmp_path / "source" / f"{name}.jpg") for name in ("neutral", "smiling")]
    expected = fet.transfer(*source, fet.Face(frontal.image, frontal.landmarks)).image
    made = read_picture(tmp_path / "results" / "smile_turned_1.0.png").image
    np.testing.assert_array_equal(made, expected)
