"""A clip, or a frame of one, as a batch's source."""

import numpy as np
import pytest
import tifffile

import napari_fet as fet
from napari_fet.batch.running import plan_batch, run_batch
from napari_fet.dynamic import performance
from napari_fet.dynamic.settings import ReenactSettings
from napari_fet.io.pictures import read_picture
from napari_fet.io.video import open_clip
from napari_fet.landmarks import editing
from napari_fet.landmarks.settings import DetectionSettings
from tests.clips import difference, pitch_and_seconds, smile_frames, write_clip
from tests.sources import write_sample
from tests.studies import table_of

CLIP = 'clip = "smile.mp4"\n'
STIMULI = '[stimuli]\nalign = true\nwidth = 90\nheight = 120\ngrey = true\nmask = "oval"'


@pytest.fixture
def recipe_of(tmp_path):
    write_clip(tmp_path / "smile.mp4", smile_frames()[2:12:2], sound="aac")
    for name in ("target_1", "target_2"):
        write_sample(tmp_path, name)

    def write(source, suffix):
        head = f'targets = "target_*.png"\noutput = "results/{{source}}_{{target}}{suffix}"'
        (tmp_path / "study.toml").write_text(f"{head}\n[[sources]]\n{source}\n")
        return tmp_path / "study.toml"

    return write


@pytest.fixture
def trackings(monkeypatch):
    calls, real = [], performance.track_face
    monkeypatch.setattr(performance, "track_face", lambda *a: calls.append(1) or real(*a))
    return calls


def reenacted(folder, **settings):
    return np.asarray(
        fet.reenact(folder / "smile.mp4", fet.read_face(folder / "target_2.png"), **settings)
    )


def test_a_clip_is_tracked_once_and_reenacted_on_each_target(recipe_of, trackings, tmp_path):
    assert not run_batch(recipe := recipe_of(CLIP, ".tif")).failed
    (result := tmp_path / "results/smile_target_2.tif").unlink()
    assert run_batch(recipe).kept == len(trackings) == 1
    assert np.array_equal(tifffile.imread(result), before := reenacted(tmp_path))

    seen = performance.read_performance(
        tmp_path / "smile.mp4", ReenactSettings(), DetectionSettings()
    )
    seen.with_correction(editing.moved(seen.record(0), [48], (-5, -5))).save()
    assert not run_batch(recipe).kept
    assert np.array_equal(tifffile.imread(result), reenacted(tmp_path))
    assert difference(tifffile.imread(result), before) > 0
    assert table_of(recipe)[0]["expression_landmarks"] == "smile.mp4.ljson"


def test_a_film_of_stimuli_keeps_the_sound(recipe_of, tmp_path):
    assert not run_batch(recipe_of(f'clip = "*.mp4"\nhead_movement = 1\n{STIMULI}', ".mp4")).failed
    film = open_clip(result := tmp_path / "results/smile_target_1.mp4")
    assert (len(film), film.frame(0).shape) == (5, (120, 90, 3))
    assert difference(film.frame(0), film.frame(4)) > 1
    assert pitch_and_seconds(result)[0] == pytest.approx(440, abs=10)


def test_a_frame_is_a_still_against_the_neutral_frame(recipe_of, trackings, tmp_path):
    batch = run_batch(recipe := recipe_of(f"{CLIP}frame = [0, 4, 5]\nneutral_frame = 4", ".png"))
    assert len(trackings) == 1
    assert {row.error.split(": ")[1] for row in batch.failed} == {
        "there is no frame 5. Use 0 to 4."
    }
    smiling, resting = (read_picture(tmp_path / f"results/smile_{n}_target_2.png") for n in (0, 4))
    film = reenacted(tmp_path, neutral_frame=4)
    assert difference(smiling.image, film[0]) < 0.05 < 0.5 < difference(smiling.image, film[4])
    assert np.array_equal(resting.image, read_picture(tmp_path / "target_2.png").image)
    line = table_of(recipe)[0]
    assert (line["frame"], line["notes"]) == ("0", "smile.mp4: Frame 4 is the neutral one.")


@pytest.mark.parametrize(
    ("source", "suffix", "cause"),
    [
        (CLIP, ".png", "with a frame of the clip"),
        (f"{CLIP}frame = 1", ".mp4", "a whole clip"),
        (f"{CLIP}frame = 1.5", ".png", "whole number"),
        (f"{CLIP}frame = [1, 1]", ".png", "twice"),
        (f"{CLIP}frame = 1\nhead_movement = 1", ".png", "needs the whole clip"),
        (f"{CLIP}person = 0", ".mp4", "person must be"),
        (f'{CLIP}neutral = "target_1.png"', ".mp4", "Use neutral_frame"),
        (f'{CLIP}[[sources]]\nexpression = "fear"', ".tif", "split the recipe"),
        ('expression = "fear"\nframe = 1', ".png", "needs a clip"),
        ('clip = "absent.mp4"', ".mp4", "names no video"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(source, suffix, cause, recipe_of):
    with pytest.raises(fet.FetError, match=cause):
        plan_batch(recipe_of(source, suffix))


def test_a_damaged_clip_fails_its_rows(recipe_of, tmp_path):
    (tmp_path / "smile.mp4").write_bytes(b"damaged")
    assert ["not a video" in row.error for row in run_batch(recipe_of(CLIP, ".mp4")).rows] == [1, 1]
