import shutil
from pathlib import Path

import numpy as np
import pytest

import napari_fet as fet
from napari_fet.dynamic.performance import read_performance
from napari_fet.dynamic.settings import ReenactSettings
from napari_fet.io.landmarks import read_records, write_records
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks import editing, samples
from napari_fet.landmarks.corrections import kept_copies, saved_records
from napari_fet.landmarks.settings import DetectionSettings
from tests.clips import keyframes, small, smile_frames, write_clip

STORED = Path(__file__).parent.parent / "records"


def read(clip, landmarks=None, **settings):
    return read_performance(clip, ReenactSettings(**settings), DetectionSettings(), landmarks)


def pictures(width=256):
    return [face.image for face in keyframes(width)]


def correct(clip, frame):
    performance = read(clip)
    performance.with_correction(editing.moved(performance.record(frame), [48], (3, 0))).save()


def test_landmarks_of_a_smaller_copy_are_refused(tmp_path, run):
    fet.write_landmarks(tmp_path / "small.csv", [face.landmarks for face in keyframes(192)])
    video, output = write_clip(tmp_path / "a.mp4", pictures()), tmp_path / "out.mp4"
    target = samples.FOLDER / "target_1.jpg"
    result = run(
        "reenact", video, "--target", target, "-o", output, "--landmarks", tmp_path / "small.csv"
    )
    assert (result.exit_code, output.exists()) == (1, False)
    assert "small.csv: these landmarks are not for" in result.stderr
    assert "resized" in result.stderr


@pytest.mark.parametrize("suffix", [".csv", ".ljson", ".json"])
def test_the_track_of_another_cut_is_refused_or_its_stale_frames_are_named(tmp_path, suffix):
    frames, track = smile_frames(), tmp_path / f"track{suffix}"
    read(write_clip(tmp_path / "a.mp4", frames)).export(track)
    assert read(frames, track).track.notes == ()
    for other in (frames[::-1], [frame[:, ::-1] for frame in frames]):
        with pytest.raises(fet.FetError, match=f"track{suffix}: these landmarks are not for"):
            read(other, track)
    spliced = read([frames[0], *frames[-2:], *frames[3:]], track).track
    assert spliced.gaps == [range(1, 3)]
    assert f"frames 1 to 2 in {track} are not used" in spliced.notes[-1]


def test_a_track_without_fingerprints_is_judged_frame_by_frame(tmp_path):
    frames = pictures() * 3
    fet.write_landmarks(track := tmp_path / "a.csv", [face.landmarks for face in keyframes()] * 3)
    frames[3] = np.roll(frames[3], 20, axis=1)
    assert f"frame 3 in {track} are not used" in read(frames, track).track.notes[-1]


def test_the_chosen_person_of_a_file_is_followed_and_nobody_stands_in(tmp_path):
    large, little = small("neutral"), small("target_1", 192)
    image = np.hstack([large.image, np.pad(little.image, [(0, 80), (0, 0), (0, 0)], "edge")])
    first, second = large.landmarks, little.landmarks + np.array([0, 256])
    frames = [[first], [second, first], [first], [first, second], [second]]
    records = [FaceRecord.of(one, frame=n) for n, faces in enumerate(frames) for one in faces]
    write_records(file := tmp_path / "two-faces.csv", records)
    for person, points, seen in ((1, first, [0, 1, 2, 3]), (2, second, [1, 3, 4])):
        track = read([image] * 5, file, person=person).track
        np.testing.assert_allclose(track.landmarks, [points] * 5, atol=1e-3)
        assert np.flatnonzero(track.found).tolist() == seen
    with pytest.raises(fet.FetError, match=r"two-faces\.csv: no frame in this file has 3 faces"):
        read([image] * 5, file, person=3)


def test_corrections_follow_a_renamed_clip_but_not_a_mirrored_one(tmp_path):
    correct(video := write_clip(tmp_path / "a.mp4", pictures()), 1)
    assert list(read(video.rename(tmp_path / "b.mp4")).corrections) == [1]
    mirrored = read(write_clip(video, [image[:, ::-1] for image in pictures()]))
    assert not mirrored.corrections
    assert "a.mp4.ljson are not used: the picture has changed" in mirrored.track.notes[0]
    correct(video, 2)
    assert [record.frame for record in saved_records(video)] == [2]
    assert [record.frame for record in read_records(*kept_copies(video))] == [1]


def test_a_clip_with_no_file_keeps_its_corrections_by_its_pixels():
    correct(np.array(pictures()), 3)
    assert list(read(pictures()).corrections) == [3]
    assert not read(pictures()[::-1]).corrections


def test_version_1_opens_whole_but_not_on_a_resized_clip(tmp_path):
    old = shutil.copy(STORED / "version-1.mp4.ljson", tmp_path / "a.mp4.ljson")
    assert read(write_clip(tmp_path / "a.mp4", pictures())).corrections == {2: read_records(old)[0]}
    resized = read(write_clip(tmp_path / "a.mp4", pictures(224)))
    assert (resized.corrections, "are not used" in resized.track.notes[0]) == ({}, True)
