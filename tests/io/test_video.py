import av
import numpy as np
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet.io.pictures import read_picture
from napari_fet.io.video import open_clip
from napari_fet.io.video_export import write_frames
from tests import london
from tests.clips import difference, numbered, pitch_and_seconds, write_clip

FRAMES = numbered(36)


def number_of(frame):
    return round(frame[:, :20].mean() / 6)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", None),
        ("кино 1.MOV", None),
        ("a.webm", None),
        ("a.avi", None),
        ("b.avi", "libx264"),
        ("a.MTS", None),
        ("a.mpg", None),
        ("a.wmv", None),
    ],
)
def test_every_container_gives_the_same_frames_in_any_order(tmp_path, name, codec):
    clip = open_clip(write_clip(tmp_path / name, FRAMES, codec=codec))
    assert [number_of(frame) for frame in clip] == list(range(36))
    order = np.random.default_rng(0).permutation(36).tolist()
    assert [number_of(clip.frame(index)) for index in order] == order
    np.testing.assert_allclose(np.diff(clip.times), 0.04, atol=1e-3)


@pytest.mark.parametrize("name", ["a.mpg", "a.mts"])
def test_a_seek_in_a_file_with_no_index_finds_the_very_frame(tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 64, (120, 96, 128, 3), np.uint8)
    clip = open_clip(
        write_clip(tmp_path / name, noise + numbered(120, (96, 128)) // 2, sound="mp2")
    )
    in_order = list(clip)
    for index in np.random.default_rng(0).permutation(120)[:40].tolist():
        assert np.array_equal(clip.frame(index), in_order[index])


@london.needs_shared
@pytest.mark.parametrize("name", ["hdr-hlg.mov", "hdr-pq.mov"])
def test_high_dynamic_range_gets_the_colours_of_an_ordinary_clip(name):
    clip, ordinary = (open_clip(london.DATA / "faults" / n) for n in (name, "hdr-ordinary.mp4"))
    for index in (20, 0, 0, 29):
        assert difference(clip.frame(index), ordinary.frame(index)) < 7


def test_a_picture_is_no_clip(tmp_path):
    fet.write_picture(tmp_path / "a.tif", FRAMES[0])
    with pytest.raises(fet.FetError, match=r"a\.tif: this is a picture"):
        open_clip(tmp_path / "a.tif")


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "a.tif", "folder/notes.txt"])
def test_what_appears_while_frames_are_written_is_kept(tmp_path, name):
    def appear(_done, _total):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("theirs")

    with pytest.raises(fet.FetError, match=r"exists already|other than frames"):
        write_frames(tmp_path / name.split("/")[0], FRAMES[:2], progress=appear)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["theirs"]


def test_a_gif_keeps_its_delays(tmp_path):
    first, *rest = map(PIL.Image.fromarray, FRAMES[:3])
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[40, 200, 70])
    clip = open_clip(tmp_path / "a.gif")
    assert [number_of(clip.frame(index)) for index in (2, 0, 1)] == [2, 0, 1]
    np.testing.assert_allclose(np.diff(clip.times), [0.04, 0.2, 0.07])


def test_a_folder_is_read_in_natural_order_whatever_its_depths(tmp_path):
    for index, frame in enumerate(FRAMES[:12]):
        fet.write_picture(
            tmp_path / f"{index}.png", frame[..., 0] * np.uint16(257) if index == 3 else frame
        )
    clip = open_clip(tmp_path, rate=10)
    assert [number_of(frame) for frame in clip] == list(range(12))
    assert clip.times[-1] == pytest.approx(1.2)
    fet.write_picture(tmp_path / "12.png", FRAMES[0, :30])
    with pytest.raises(fet.FetError, match=r"12\.png: this frame is 64 x 30"):
        list(open_clip(tmp_path))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_a_rotation_tag_is_obeyed(tmp_path, turns, mirrored):
    upright = FRAMES[:2].copy()
    upright[:, :10] = 120
    stored = np.rot90(upright[:, :, ::-1] if mirrored else upright, -turns, (1, 2))
    clip = open_clip(write_clip(tmp_path / "a.mov", stored, rotation=(90 * turns, mirrored)))
    assert difference(clip.frame(1), upright[1]) < 3


def test_what_is_no_video_is_refused_by_name(tmp_path):
    whole = write_clip(tmp_path / "whole.mp4", numbered(100), movflags="+faststart").read_bytes()
    webm = write_clip(tmp_path / "whole.webm", numbered(50)).read_bytes()
    contents = {
        "empty.mp4": b"",
        "text.mp4": b"not a video\n" * 50,
        "cut.mp4": whole[: len(whole) * 3 // 4],
        "cut.webm": webm[: len(webm) // 2],
        "playlist.mp4": b"ffconcat version 1.0\nfile whole.mp4\n",
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "folder").mkdir()
    for name in [*contents, "missing.mp4", "folder"]:
        with pytest.raises(fet.FetError, match=name):
            open_clip(tmp_path / name)


@pytest.mark.parametrize("name", ["a.mts", "a.mpg", "a.avi", "a.wmv", "a.gif"])
def test_a_clip_that_is_cut_short_is_said_to_be(tmp_path, name, caplog):
    noise, path = np.random.default_rng(0).integers(0, 64, FRAMES.shape, np.uint8), tmp_path / name
    (write_frames if name == "a.gif" else write_clip)(path, FRAMES // 2 + noise)
    assert (open_clip(path).notes, caplog.text) == ((), "")
    whole = path.read_bytes()
    for length in (len(whole) // 2, len(whole) // 2 // 188 * 188):  # MTS has packets of 188 bytes
        path.write_bytes(whole[:length])
        clip = open_clip(path)
        assert f"seems to be cut short, and ends after {len(clip)} frames" in clip.notes[0]
        assert clip.notes[0] in caplog.text


def test_a_file_managers_own_files_are_no_obstacle(tmp_path, caplog):
    write_frames(folder := tmp_path / "frames", FRAMES[:3])
    for name in (".DS_Store", "Thumbs.db", "desktop.ini", "._frame_0000.png"):
        (folder / name).write_text("other")
    assert (len(open_clip(folder)), caplog.text) == (3, "")
    write_frames(folder, FRAMES[:2], overwrite=True)
    assert len(open_clip(folder)) == 2


def test_damage_anywhere_gives_frames_or_a_refusal(tmp_path):
    whole = write_clip(tmp_path / "whole.mp4", FRAMES[:12]).read_bytes()

    @given(st.integers(0, len(whole) - 1), st.binary(min_size=1, max_size=8))
    def check(place, junk):
        (tmp_path / "a.mp4").write_bytes(whole[:place] + junk + whole[place + len(junk) :])
        try:
            clip = open_clip(tmp_path / "a.mp4")
            assert len({frame.shape for frame in clip}) == 1
            assert (np.diff(clip.times) > 0).all()
        except fet.FetError as refusal:
            assert "a.mp4" in str(refusal)  # noqa: PT017

    check()


@pytest.mark.parametrize("name", ["out.mp4", "out.gif"])
def test_a_variable_rate_survives_reading_and_writing(tmp_path, name):
    clip = open_clip(write_clip(tmp_path / "a.mp4", FRAMES[:6], ms=[0, 30, 60, 260, 300, 520]))
    np.testing.assert_allclose(clip.times[:-1], [0, 0.03, 0.06, 0.26, 0.3, 0.52])
    write_frames(tmp_path / name, list(clip), times=clip.times)
    np.testing.assert_allclose(open_clip(tmp_path / name).times, clip.times, atol=0.006)


@pytest.mark.parametrize(
    ("name", "codec", "hertz"),
    [
        ("a.mp4", "aac", 48_000),
        ("a.webm", "libopus", 48_000),
        ("a.avi", "pcm_s16le", 8000),
        ("b.avi", "mp3", 44_100),
        ("c.avi", "mp3", 11_025),
        ("a.mts", "ac3", 48_000),
        ("a.mpg", "mp2", 48_000),
    ],
)
def test_sound_is_kept(tmp_path, name, codec, hertz):
    clip = open_clip(write_clip(tmp_path / name, FRAMES[:25], sound=codec, hertz=hertz))
    write_frames(tmp_path / "out.mp4", list(clip), times=clip.times, sound=clip.sound)
    pitch, seconds = pitch_and_seconds(tmp_path / "out.mp4")
    assert pitch == pytest.approx(440, abs=3)
    assert seconds == pytest.approx(1, abs=0.07 if hertz > 40_000 else 0.2)  # encoders pad


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "a.avi", FRAMES[:3])
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("cp1252")))
    assert len(open_clip(path)) == 3


def test_an_odd_size_becomes_an_ordinary_mp4_with_its_colours(tmp_path):
    frames = np.full((3, 45, 63, 3), [200, 60, 90], np.uint8)
    write_frames(tmp_path / "a.mp4", frames)
    with av.open(str(tmp_path / "a.mp4")) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 64, 46)
    assert difference(open_clip(tmp_path / "a.mp4").frame(1), frames[0, 0, 0]) < 2.5


@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_every_kind_of_picture_is_written(tmp_path, channels, dtype):
    white = 1 if dtype == np.float32 else np.iinfo(dtype).max
    frames = np.full((3, 20, 30, *channels), white, dtype)
    frames.reshape(3, 20, 30, -1)[..., : 3 if channels > (2,) else 1] = 0.4 * white
    for name in ("a.mp4", "a.gif", "folder"):
        write_frames(tmp_path / name, frames)
        frame = open_clip(tmp_path / name).frame(0)
        assert frame.mean() / np.iinfo(frame.dtype).max == pytest.approx(0.4, abs=0.015)
    write_frames(tmp_path / "a.tif", frames)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif"), frames.squeeze())


def test_what_is_transparent_does_not_show(tmp_path):
    write_frames(tmp_path / "a.mp4", np.zeros((2, 16, 16, 4), np.uint8))
    assert open_clip(tmp_path / "a.mp4").frame(0).min() > 250


def test_a_fast_gif_drops_frames_rather_than_slowing_down(tmp_path):
    write_frames(tmp_path / "a.gif", FRAMES, rate=120)
    times = open_clip(tmp_path / "a.gif").times
    assert np.diff(times).min() > 0.019
    assert times[-1] == pytest.approx(0.3, abs=0.021)


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "a.tif", "folder"])
def test_cancelling_leaves_the_old_result_and_nothing_else(tmp_path, name):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def cancel(done, _total):
        if done == 20:
            raise KeyboardInterrupt

    write_frames(tmp_path / name, FRAMES[:3])
    before = contents()
    with pytest.raises(fet.FetError, match="exists already"):
        write_frames(tmp_path / name, FRAMES)
    with pytest.raises(KeyboardInterrupt):
        write_frames(tmp_path / name, FRAMES, overwrite=True, progress=cancel)
    assert contents() == before


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "a.tif", "folder"])
def test_a_full_disk_is_a_refusal(tmp_path, name):
    resource = pytest.importorskip("resource")
    noise = np.random.default_rng(0).integers(0, 256, (8, 128, 128, 3), np.uint8)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(fet.FetError, match="cannot write here"):
            write_frames(tmp_path / name, noise)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


def test_what_an_encoder_refuses_is_not_blamed_on_the_disk(tmp_path):
    with pytest.raises(fet.FetError, match=r"a\.gif: .*cannot be encoded"):
        write_frames(tmp_path / "a.gif", np.zeros((1, 2, 70_000, 3), np.uint8))
    assert not list(tmp_path.iterdir())


def test_only_a_folder_of_earlier_frames_is_replaced(tmp_path):
    folder = tmp_path / "out"
    write_frames(folder, FRAMES[:5])
    write_frames(folder, FRAMES[7:9], overwrite=True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "frame_0000.png",
        "frame_0001.png",
        "out",
    ]
    assert number_of(read_picture(folder / "frame_0000.png").image) == 7
    with pytest.raises(fet.FetError, match="holds the inputs"):
        write_frames(folder, FRAMES, overwrite=True, inputs=[folder / "frame_0001.png"])
    (folder / "notes.txt").touch()
    with pytest.raises(fet.FetError, match="something other than frames"):
        write_frames(folder, FRAMES, overwrite=True)
    with pytest.raises(fet.FetError, match="numbered PNGs"):
        write_frames(tmp_path / "a.png", FRAMES)
