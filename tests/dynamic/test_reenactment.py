import tracemalloc
from functools import cache

import cv2
import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.io.video import open_clip
from scripts import measure_animation as measure
from tests.clips import SMILE, difference, pitch_and_seconds, small, smile_frames, write_clip
from tests.london import needs_shared


@pytest.fixture(scope="module")
def target():
    return small("target_1")


@cache
def real():
    return measure.performance_of(SMILE)


def scene(*people):
    """A frame with each (sample, left edge, width)."""
    frame = np.full((320, 640, 3), 205, np.uint8)
    for name, left, width in people:
        image = small(name, width).image[:320]
        frame[: len(image), left : left + width] = image
    return frame


def test_the_neutral_frame_is_found_and_can_be_changed(target):
    result = fet.reenact(smile_frames(), target)
    assert len(result) == 14
    assert result.neutral >= 9
    np.testing.assert_array_equal(result[result.neutral], target.image)
    widths = result.landmarks[:, 54, 1] - result.landmarks[:, 48, 1]
    assert widths[0] > 1.1 * widths[-1]
    np.testing.assert_array_equal(
        fet.reenact(smile_frames(), target, neutral_frame=0)[0], target.image
    )


def test_head_movement_is_removed_unless_asked_for(target):
    image = small("neutral").image
    turns = [cv2.getRotationMatrix2D((128, 260), angle, 1) for angle in range(0, 14, 2)]
    frames = [
        cv2.warpAffine(image, turn, (256, 320), borderMode=cv2.BORDER_REPLICATE) for turn in turns
    ]
    still = fet.reenact(frames, target, neutral_frame=0)
    assert np.abs(still.landmarks - target.landmarks).mean() < 0.4
    moving = fet.reenact(frames, target, neutral_frame=0, head_movement=1)
    down, across = moving.landmarks[-1, 45] - moving.landmarks[-1, 36]
    assert np.degrees(np.arctan2(-down, across)) == pytest.approx(12, abs=2)
    assert np.abs(fet.detect_faces(moving[-1])[0].landmarks - moving.landmarks[-1]).mean() < 1.5


def test_gaps_are_listed_and_a_second_person_is_not_followed(target, caplog):
    ours, stranger = ("neutral", 10, 200), ("target_3", 330, 300)
    frames = [scene()] + [scene(ours)] * 2 + [scene(ours, stranger)] * 2 + [scene(stranger)] * 2
    frames += [scene(("smiling", 90, 200), stranger)] * 2 + [scene(("target_1", 90, 200))] * 2
    result = fet.reenact(frames, target)
    assert result.gaps == [range(1), range(5, 7), range(9, 11)]
    assert "frames 0, 5 to 6, 9 to 10" in caplog.text
    assert result.performance.track.landmarks[..., 1].max() < 300
    widths = result.landmarks[4:8, 54, 1] - result.landmarks[4:8, 48, 1]
    assert (np.diff(widths) > 0).all()
    assert np.asarray(result).shape == (11, *target.image.shape)
    assert "lower likeness" in caplog.text
    assert not fet.reenact(frames[8:10], target, likeness=0).gaps
    with pytest.raises(fet.FetError, match="not seen in frame 5"):
        fet.reenact(frames[:6], target, neutral_frame=5)


def test_any_of_several_people_can_be_followed(target, caplog):
    frames = [scene(("neutral", 10, 200), ("target_3", 330, 300))] * 2
    for person, side in ((1, 1), (2, -1)):
        track = fet.reenact(frames, target, person=person).performance.track
        assert np.sign(track.landmarks[..., 1].mean() - 300) == side
    assert "2 faces were found; the largest is followed" in caplog.text


def test_a_correction_carries_over_and_is_saved(tmp_path, target):
    video = write_clip(tmp_path / "a.mp4", smile_frames())
    before = fet.reenact(video, target, carry=0.16).performance
    after = before
    for frame, offset in ((5, 4), (7, -2)):
        record = after.record(frame)
        points = record.points.copy()
        points[48] = before.track.landmarks[frame, 48] + [offset, 0]
        after = after.with_correction(record.with_points(points))
    after.save()
    again = fet.reenact(video, target, carry=0.16).performance
    offsets = again.track.landmarks - before.track.landmarks
    expected = [4] * 6 + [1] + [-2] * 7
    np.testing.assert_allclose(offsets[:, 48, 0], expected, atol=0.06)
    assert not np.delete(offsets, 48, axis=1).any()
    assert (tmp_path / "a.mp4.ljson").is_file()


def test_keyframes_are_picked_or_listed(target):
    whole = fet.reenact(smile_frames(), target)
    picked = fet.reenact(smile_frames(), target, keyframes=3)
    assert len(picked.keyframes) == 3
    assert picked.neutral in picked.keyframes
    assert np.abs(picked.landmarks - whole.landmarks).mean() < 0.3
    listed = fet.reenact(smile_frames(), target, keyframes=[12, 0])
    assert (listed.keyframes, listed.neutral, len(listed)) == ([0, 12], 12, 14)
    np.testing.assert_array_equal(listed[12], target.image)
    assert difference(listed[0], whole[0]) < 0.3 * difference(target.image, whole[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keyframes": 1}, "fewer than two"),
        ({"keyframes": [0, 99]}, "no frame 99"),
        ({"neutral_frame": 2}, "no frame 2"),
        ({"video_path": [scene()] * 2}, "no face was found"),
        ({"video_path": None}, "a clip is"),
        ({"frames": 3}, "Unknown setting"),
    ],
)
def test_refusals(target, arguments, message):
    with pytest.raises(fet.FetError, match=message):
        fet.reenact(**{"video_path": smile_frames()[:2], "target": target} | arguments)


def test_the_command_keeps_timing_and_sound_and_its_inputs(run, tmp_path, target):
    ms = np.r_[0:7, 9:16] * 35
    sideways = np.rot90(smile_frames(), -1, (1, 2))
    video = write_clip(tmp_path / "a.mp4", sideways, ms, rotation=(90,), sound="aac")
    fet.write_picture(tmp_path / "t.png", target.image[:319, :255])
    words = ["reenact", video, "--target", tmp_path / "t.png", "-o"]
    assert "is the neutral one" in run(*words, tmp_path / "out.mp4").output
    np.testing.assert_allclose(open_clip(tmp_path / "out.mp4").times[:-1], ms / 1000, atol=1e-4)
    assert pitch_and_seconds(tmp_path / "out.mp4") == pytest.approx(pitch_and_seconds(video))
    assert "one of the inputs" in run(*words, video, "--overwrite").output
    listed = run(*words, tmp_path / "frames", "--keyframe", 0, "--keyframe", 13)
    assert "keyframes are 0, 13" in listed.output
    assert len(list((tmp_path / "frames").iterdir())) == 14


def test_another_tools_landmarks_replace_tracking(tmp_path, target):
    points = np.array([small("neutral").landmarks, small("smiling").landmarks])
    fet.write_landmarks(tmp_path / "given.ljson", points)
    frames = [small("neutral").image, small("smiling").image]
    result = fet.reenact(frames, target, landmarks=tmp_path / "given.ljson")
    np.testing.assert_allclose(result.performance.track.landmarks, points, atol=1e-3)
    with pytest.raises(fet.FetError, match=r"given\.ljson: these landmarks are not for"):
        fet.reenact(frames[:1], target, landmarks=tmp_path / "given.ljson")


def test_memory_does_not_grow_with_length(tmp_path):
    def peak(repeats):
        video = write_clip(tmp_path / f"{repeats}.mp4", smile_frames() * repeats)
        tracemalloc.start()
        fet.reenact(video, small("target_1")).save(tmp_path / "out.mp4", overwrite=True)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    fet.reenact(smile_frames()[:2], small("target_1"))[0]  # what loads once is not counted
    frames_added = 28 * smile_frames()[0].nbytes
    assert peak(3) - peak(1) < 0.4 * frames_added


def test_a_noisy_still_neither_jitters_nor_flickers(target):
    still = measure.noisy_still(small("smiling").image, 12)
    result = fet.reenact(np.r_[[small("neutral").image], still], target, neutral_frame=0)
    detected = [fet.detect_faces(frame)[0].landmarks for frame in still]
    assert measure.movement(result.performance.track.landmarks[1:]) < measure.movement(detected) / 3
    assert measure.flicker(result[1:], target.landmarks) < measure.flicker(still, detected[0]) / 3


@needs_shared
def test_a_real_blink_is_followed_without_lag():
    frames = range(22, 33)
    detected = np.array([fet.detect_faces(real().clip.frame(i))[0].landmarks for i in frames])
    tracked, reference = (
        (points[:, scheme.LOWER_LIDS, 0] - points[:, scheme.UPPER_LIDS, 0]).mean(axis=1)
        for points in (real().track.landmarks[frames], detected)
    )
    assert np.ptp(reference) > 4
    assert np.abs(tracked - reference).max() < 0.25 * np.ptp(reference)
    assert not real().track.gaps


@needs_shared
def test_five_keyframes_predict_a_real_smile_better_than_a_cross_fade():
    faces = measure.steadied_faces(real())
    for keys in measure.keyframe_sets(real()).values():
        places = measure.paces(real(), keys)["tracked"]
        ours, fade = (
            measure.error(faces, keys, method(faces, keys, places))
            for method in (measure.tensorface, measure.cross_fade)
        )
        assert ours < fade
