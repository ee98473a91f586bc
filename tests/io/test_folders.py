import pytest

import napari_fet as fet
from napari_fet.io.video import open_clip
from tests.faces import sample
from tests.pictures import save

FACE = sample("target_1", 160)
SAID = "3 left out, as not among the kinds of picture that are read: more/, raw.CR2, work.psd"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "faces").mkdir()
    for name in ("phone.HEIC", "sideways.avif", "download.jfif"):
        fet.write_landmarks(save(folder, name, FACE.image).with_suffix(".pts"), FACE.landmarks)
    for name in ("raw.CR2", "work.psd", ".DS_Store"):
        (folder / name).write_text("other")
    (folder / "more").mkdir()
    return folder


def test_the_landmarks_command_reads_or_counts_everything(folder, run, tmp_path):
    done = run("landmarks", folder, "-o", tmp_path / "all.ljson")
    assert len(fet.read_landmarks(tmp_path / "all.ljson")) == 3
    assert SAID in done.stderr


@pytest.mark.parametrize(("entry", "said"), [("faces", SAID), ("faces/*", "2 left out")])
def test_so_does_a_batch(folder, entry, said, run, tmp_path):
    recipe = f'version = 1\ntargets = ["{entry}"]\noutput = "out/{{target}}.png"\n[stimuli]\n'
    (tmp_path / "recipe.toml").write_text(recipe)
    done = run("batch", tmp_path / "recipe.toml")
    assert done.exit_code == 0, done.output
    assert len(list((tmp_path / "out").glob("*.png"))) == 3
    assert done.stderr.count(said) == 1


def test_so_does_a_folder_of_frames(folder, caplog):
    assert len(list(open_clip(folder))) == 3
    assert SAID in caplog.text
