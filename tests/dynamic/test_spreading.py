"""A correction reaches as far as the error that it fixed."""

from dataclasses import replace

import numpy as np

import napari_fet as fet
from napari_fet import scheme
from napari_fet.dynamic.performance import read_performance
from napari_fet.dynamic.settings import ReenactSettings
from napari_fet.landmarks import editing
from napari_fet.landmarks.refitting import refitted
from napari_fet.landmarks.settings import DetectionSettings
from tests import london
from tests.clips import small
from tests.detectors import each_detector  # noqa: F401

CHEEK = scheme.JAW[3:7]


def performance_of(video, landmarks=None, **settings):
    return read_performance(video, ReenactSettings(**settings), DetectionSettings(), landmarks)


def slipped(tmp_path, frames, count=50, **settings):
    """A still face, whose track has its jaw 7 px inside the cheek in those frames."""
    face = small("neutral")
    track = np.tile(face.landmarks, (count, 1, 1))
    track[np.ix_(frames, CHEEK)] += [0, 7]
    fet.write_landmarks(tmp_path / "track.csv", track, overwrite=True)
    return performance_of([face.image] * count, tmp_path / "track.csv", **settings)


def fixed(performance, frame, by=-7):
    return performance.with_correction(editing.moved(performance.record(frame), CHEEK, (0, by)))


def shifts(performance):
    return (performance.track.landmarks - performance.tracked.landmarks)[:, CHEEK[0], 1]


def test_a_slipped_jaw_is_carried_until_the_tracker_recovers(tmp_path):
    after = fixed(slipped(tmp_path, range(5, 42)), 12)
    np.testing.assert_allclose(shifts(after), -7 * np.isin(range(50), range(5, 42)), atol=0.2)
    assert np.count_nonzero(shifts(replace(after, carry=0))) == 1


def test_a_lasting_error_fades_out_and_passes_into_the_next_correction(tmp_path):
    before = slipped(tmp_path, range(30), 30, folder_rate=10, carry=1)
    one = shifts(fixed(before, 0))
    np.testing.assert_allclose(one[[15, 20, 25]], [-7, -3.5, 0], atol=0.01)
    second = fixed(before, 0).with_correction(editing.moved(before.record(10), CHEEK, (0, -5)))
    np.testing.assert_allclose(shifts(second)[[0, 5, 10, 15]], [-7, -6, -5, -5], atol=0.01)


def test_nothing_moves_a_frame_that_is_done(tmp_path):
    before = slipped(tmp_path, range(20), 20)
    after = fixed(before.with_correction(replace(before.record(8), done=True)), 4)
    assert (shifts(after)[0] < -6, np.abs(shifts(after)[8:]).max()) == (True, 0)


@london.needs_shared
def test_a_blink_is_not_carried(each_detector):  # noqa: F811
    before = performance_of(london.DATA / "faults" / "grin.mp4")
    record = before.record(66)
    points = record.points.copy()
    points[scheme.UPPER_LIDS[:2]] = points[scheme.LOWER_LIDS[:2]]
    after = before.with_correction(refitted(record.with_points(points), before.clip.frame(66)))
    moved = np.abs(after.track.landmarks - before.track.landmarks)[:, scheme.UPPER_LIDS[:2]]
    assert 66 in (changed := set(np.flatnonzero(moved.max(axis=(1, 2)) > 0.2).tolist()))
    assert changed <= set(range(63, 70))
