import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_fet as fet
from napari_fet.io.landmarks import (
    MAX_MEGABYTES,
    READABLE,
    WRITABLE,
    read_records,
    read_template,
    write_records,
)
from napari_fet.io.record import SOURCES, VERSION, FaceRecord, Fingerprint
from tests import london
from tests.faces import POINTS, RECORD

XY = POINTS[:, ::-1].tolist()
WIDE = [f"{axis}_{number}" for axis in "xy" for number in range(68)]
WIDE_ROW = ",".join(map(str, POINTS.T[::-1].ravel()))
SOLID = ",".join(f"{axis}_{number}" for axis in "XYZ" for number in range(68))


def lines(form, rows=XY):
    return "".join(form.format(x=x, y=y, n=n) + "\n" for n, (x, y) in enumerate(rows))


def pts(rows):
    return "version: 1\nn_points: 68\n{\n" + lines("{x} {y}", np.add(rows, 1)) + "}\n"


def imglab(rows):
    parts = sorted(lines("<part name='{n}' x='{x}' y='{y}'/>", rows).splitlines())
    image = f"<image file='a.jpg'><box>{''.join(parts)}</box></image>"
    return f"<dataset><images>{image}</images></dataset>"


def ljson(rows):
    return json.dumps({"version": 2, "landmarks": {"points": [[y, x] for x, y in rows]}})


def coco(annotations, names=()):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "a.jpg", "width": 640, "height": 800}],
            "categories": [{"id": 1, "keypoints": list(names)}],
            "annotations": [{"image_id": 7, "category_id": 1} | each for each in annotations],
        }
    )


FACE = {"keypoints": [value for x, y in XY for value in (x, y, 2)]}
CLEAN = {
    "a.json": coco([FACE]),
    "a.pts": pts(XY),
    "a.ljson": ljson(XY),
    "a.xml": imglab(XY),
    "a_landmarks.txt": lines("   {x:.7e}   {y:.7e}"),
    "plain.csv": "x,y\n" + lines("{x},{y}"),
    "bare.csv": lines("{x},{y}"),
    "swapped.csv": "y,x\n" + lines("{y},{x}"),
    "units.csv": "y (px),x (px)\n" + lines("{y},{x}"),
    "napari.csv": "index,axis-0,axis-1\n" + lines("{n}.0,{y},{x}"),
    "sorted.csv": "point,x,y\n" + "".join(sorted(lines("{n},{x},{y}").splitlines(True))),
    "pyfeat.csv": f"FaceScore,{','.join(WIDE)},frame\n0.9,{WIDE_ROW},0\n",
    "openface.csv": f"frame, success, {', '.join(WIDE)},{SOLID}\n1,1,{WIDE_ROW}{',7.5' * 204}\n",
}
UNTIDY = {
    "as it is": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
}
UNTIDY_TABLES = {
    "upper case": str.upper,
    "spaces": lambda text: text.replace(",", " , "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "title": lambda text: "Landmarks of 3 May\n\n" + text,
}


def read(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return fet.read_landmarks(folder / name)


@pytest.mark.parametrize("name", CLEAN)
def test_every_format_gives_the_same_points_however_it_was_saved(tmp_path, name):
    changes = UNTIDY | (UNTIDY_TABLES if name.endswith(".csv") else {})
    for kind, change in changes.items():
        points = read(tmp_path, name.upper(), change(CLEAN[name]))
        np.testing.assert_allclose(points, POINTS, atol=1e-9, err_msg=kind)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.pts", pts),
        ("a.xml", imglab),
        ("a.ljson", ljson),
        ("a.txt", lambda rows: lines("{x} {y}", rows)),
        ("a.csv", lambda rows: "x,y\n" + lines("{x},{y}", rows)),
    ],
)
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (XY[:67], "67 points"),
        ([*XY[:5], [np.nan, 3], *XY[6:]], "landmark 5 is NaN"),
        ([[n, 2 * n] for n in range(68)], "one line"),
    ],
)
def test_points_that_are_no_face_are_refused(tmp_path, name, form, rows, cause):
    with pytest.raises(fet.FetError, match=f"{name}.*{cause}"):
        read(tmp_path, name, form(rows))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.pts", CLEAN["a.pts"][:-9], "cut short"),
        ("a.ljson", CLEAN["a.ljson"][:-9], "cut short"),
        ("a.ljson", "[" * 100_000, "not JSON"),
        ("a.xml", CLEAN["a.xml"][:-9], "cut short"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
        ("a.xml", CLEAN["a.xml"].replace("name='5'", "name='6'"), "not numbered"),
        ("a.csv", CLEAN["plain.csv"].replace(".", ","), "line 2 has 4 cells"),
        ("a.csv", "x;y\n1,5;2.5\n" + lines("1;2", XY[1:]), "decimals or thousands"),
        ("a.csv", "x;y\n" + lines("1,2{n:02};9{n:02}"), "decimals or thousands"),
        ("a.csv", "Zeile;Spalte\n" + lines("{y};{x}"), "other columns than x and y"),
        ("a.csv", "index,axis-0\n" + lines("{n},{y}"), "no landmarks here"),
        ("a.csv", CLEAN["openface.csv"].swapcase(), "two columns are called 'x_0'"),
        ("a.csv", f"{SOLID}\n7{',7' * 203}\n", "which columns are pixels"),
        ("a.csv", "x,y\n" + "1,2\n" * 1_000_001, "limit of 1,000,000 lines"),
        ("a.csv", "," * 1_000_001, "limit of 1,000,000 characters"),
        ("a.csv", f"{','.join(WIDE)},done\n{WIDE_ROW},maybe", "line 2: done is 'maybe'"),
        ("a.csv", f"{','.join(WIDE)},hidden\n{WIDE_ROW},3 68", "numbers from 0 to 67"),
        ("a.csv", f"{','.join(WIDE)},fingerprint\n{WIDE_ROW},3", "fingerprint is damaged"),
        ("a.csv", f"{','.join(WIDE)},corrected,source\n{WIDE_ROW},,detect", "source is 'detect'"),
        ("a.json", CLEAN["a.json"][:-9], "cut short"),
        ("a.json", coco([FACE, {"keypoints": [1] * 201}]), "annotation 2: .*not 68 triples"),
        ("a.json", coco([FACE | {"image_id": 8}]), "that of no image"),
        ("a.json", coco([{"keypoints": [1] * 51}]), "68 face keypoints"),
        ("a.json", coco([{"keypoints": [9, 9, 2] + [0] * 201}]), "only 1 points"),
        ("a.tem", "189\n", "reference"),
        ("a.yaml", "{}", "ends with one of"),
        ("a.pts", "", "empty"),
    ],
    ids=lambda value: value[:24],
)
def test_damaged_and_ambiguous_files_are_refused_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(fet.FetError, match=f"{name}.*{cause}"):
        read(tmp_path, name, text)


@pytest.mark.parametrize("suffix", READABLE)
def test_a_file_over_the_limit_is_refused(tmp_path, suffix):
    with (tmp_path / f"a{suffix}").open("wb") as file:
        file.truncate(MAX_MEGABYTES[suffix] * 10**6 + 1)
    with pytest.raises(fet.FetError, match="over the limit"):
        fet.read_landmarks(tmp_path / f"a{suffix}")


MARKS = ("done", "rejected", "hidden", "corrected", "fitted", "source", "frame", "fingerprint")
HELD = {
    ".pts": (),
    ".xml": ("picture", "size", "rejected"),
    ".csv": ("picture", "size", *MARKS),
    ".json": ("picture", "size", *MARKS, "initial", "irises", "placed_irises", "depth"),
}
HELD[".ljson"] = HELD[".json"]
NUMBERS = st.frozensets(st.integers(0, 67))


@st.composite
def any_record(draw, folder, is_clip):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    initial, corrected = random.uniform(-50, 5000, (68, 2)), draw(NUMBERS)
    state = draw(st.sampled_from(["open", "done", "rejected"]))
    names = ["a.mp4"] if is_clip else ["a.jpg", "sub/=顔 1,2.png", "../b.JPG"]
    return FaceRecord(
        initial + np.isin(np.arange(68), list(corrected))[:, None] * random.normal(0, 3, (68, 2)),
        initial,
        draw(st.sampled_from(SOURCES)),
        draw(NUMBERS),
        done=state == "done",
        rejected=state == "rejected",
        fitted=draw(NUMBERS) & corrected,
        frame=draw(st.integers(0, 3)) if is_clip else None,
        picture=(folder / draw(st.sampled_from(names))).resolve(),
        size=(800, 640),
        fingerprint=draw(st.sampled_from([None, Fingerprint((0, 9, 5, 7), random.bytes(32))])),
        irises=random.random((2, 2)),
        placed_irises=draw(st.sampled_from([None, random.random((2, 2))])),
        depth=random.random(68),
    )


@pytest.mark.parametrize("suffix", WRITABLE)
@given(data=st.data())
def test_a_picture_a_folder_or_a_clip_comes_back_with_all_that_the_format_holds(
    tmp_path, suffix, data
):
    is_clip = "frame" in HELD[suffix] and data.draw(st.booleans())
    faces = st.lists(any_record(tmp_path, is_clip), min_size=1, max_size=1 + 4 * (suffix != ".pts"))
    written = sorted(data.draw(faces), key=lambda record: record.picture)
    write_records(tmp_path / f"a{suffix}", written, overwrite=True, as_rows=True)
    for before, after in zip(written, read_records(tmp_path / f"a{suffix}"), strict=True):
        points = before.points.round() if suffix == ".xml" else before.points
        np.testing.assert_allclose(after.points, points, 0, 1e-11)
        for name in HELD[suffix]:
            if name != "size" or suffix != ".csv" or before.fingerprint:  # which holds it there
                np.testing.assert_equal(getattr(after, name), getattr(before, name), name)


def test_a_null_point_is_hidden_and_an_ignored_box_is_rejected(tmp_path):
    read(tmp_path, "a.ljson", ljson([*XY[:5], [None, None], *XY[6:]]))
    (record,) = read_records(tmp_path / "a.ljson")
    assert record.hidden == {5}
    np.testing.assert_allclose(record.points, POINTS, atol=0.01)
    read(tmp_path, "a.xml", imglab(XY).replace("<box>", "<box ignore='1'>"))
    assert read_records(tmp_path / "a.xml")[0].rejected


def triples(flags=2, rows=XY):
    return np.c_[rows, np.broadcast_to(flags, len(rows))].ravel().tolist()


TEXT_ORDER = sorted(range(68), key=lambda number: str(number + 1))
SOME_HIDDEN = [0, 1, *[2] * 66]


@pytest.mark.parametrize(
    ("annotation", "names", "hidden"),
    [
        ({"keypoints": triples(SOME_HIDDEN)}, [], {0, 1}),
        ({"keypoints": triples(SOME_HIDDEN, [[0, 0], *XY[1:]])}, [], {0, 1}),
        ({"keypoints": triples(1)}, [], set()),
        ({"keypoints": triples(0.83)}, [], set()),
        ({"keypoints": triples(2, np.array(XY)[TEXT_ORDER])}, [n + 1 for n in TEXT_ORDER], set()),
        ({"keypoints": [5] * 51, "face_kpts": triples(1), "face_valid": True}, ["a"] * 17, set()),
        ({"keypoints": [5] * 69 + triples() + [5] * 126}, [], set()),
    ],
    ids=["CVAT", "unlabelled", "MMPose", "scores", "names' order", "WholeBody", "133 points"],
)
def test_each_dialect_of_coco_gives_the_same_face(tmp_path, annotation, names, hidden):
    body = {"image_id": 7, "category_id": 2, "keypoints": [9] * 51, "face_kpts": [0] * 204}
    read(tmp_path, "a.json", coco([annotation, body], names))
    (record,) = read_records(tmp_path / "a.json")
    np.testing.assert_allclose(record.points, POINTS, atol=0.01)
    assert (record.hidden, record.picture, record.size) == (hidden, tmp_path / "a.jpg", (800, 640))


def test_coco_is_written_as_its_readers_expect(tmp_path):
    face = replace(RECORD, hidden=frozenset([1]), picture=tmp_path / "a.jpg", size=(800, 640))
    write_records(tmp_path / "a.json", [face])
    dataset = json.loads((tmp_path / "a.json").read_text())
    assert dataset["images"] == [{"id": 1, "file_name": "a.jpg", "width": 640, "height": 800}]
    assert dataset["annotations"][0]["keypoints"] == triples([2, 1, *[2] * 66])
    assert dataset["annotations"][0]["bbox"] == [*np.min(XY, axis=0), *np.ptp(XY, axis=0)]
    assert dataset["categories"][0]["skeleton"][0] == [1, 2]


def test_a_newer_record_is_refused():
    with pytest.raises(fet.FetError, match="newer"):
        FaceRecord.from_dict(RECORD.to_dict() | {"version": VERSION + 1})


@pytest.mark.parametrize(
    "fingerprint",
    ["x", {"box": [0, 0, 0, 9], "bits": "0" * 64}, {"box": [0, 0, 9, 9], "bits": "no"}],
)
def test_a_damaged_fingerprint_is_refused(fingerprint):
    with pytest.raises(fet.FetError, match="damaged"):
        FaceRecord.from_dict(RECORD.to_dict() | {"fingerprint": fingerprint})


def test_frames_are_not_written_where_their_numbers_would_be_lost(tmp_path):
    with pytest.raises(fet.FetError, match="no frame numbers"):
        write_records(tmp_path / "a.xml", [replace(RECORD, frame=frame) for frame in (1, 2)])


def test_frames_without_a_face_are_left_out_and_the_rest_keep_their_numbers(tmp_path, caplog):
    rows = [f"1,1,{WIDE_ROW}", f"2,0{',0' * 136}", f"3,1,{WIDE_ROW}"]
    read(tmp_path, "a.csv", "\n".join([f"frame,success,{','.join(WIDE)}", *rows]))
    assert [record.frame for record in read_records(tmp_path / "a.csv")] == [0, 2]
    assert "line 3" in caplog.text


def test_a_file_is_replaced_only_on_request(tmp_path):
    fet.write_landmarks(tmp_path / "a.pts", POINTS)
    with pytest.raises(fet.FetError, match="exists already"):
        fet.write_landmarks(tmp_path / "a.pts", POINTS + 1)
    with pytest.raises(fet.FetError, match="holds one face"):
        fet.write_landmarks(tmp_path / "a.pts", [POINTS, POINTS], overwrite=True)
    fet.write_landmarks(tmp_path / "a.pts", POINTS + 1, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.pts"]


def test_saving_over_a_file_that_changed_meanwhile_keeps_both(tmp_path):
    ours = read(tmp_path, "a.pts", pts(XY)) + 1
    (tmp_path / "a.pts").write_text(pts(np.add(XY, 5)))
    fet.write_landmarks(tmp_path / "a.pts", ours, overwrite=True)
    np.testing.assert_allclose(fet.read_landmarks(tmp_path / "a.pts"), POINTS + 1)
    np.testing.assert_allclose(fet.read_landmarks(tmp_path / "a.kept-1.pts"), POINTS + 5)


SPLICES = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 12),
        st.text(max_size=3)
        | st.sampled_from(["nan", "1e999", "-", ",", ";", '"', "\n", "null", "[]", "}", "\0"]),
    ),
    max_size=3,
)


@pytest.mark.parametrize("name", [*CLEAN, "a.tem", "ours.ljson"])
@given(splices=SPLICES)
def test_any_damage_gives_points_or_a_refusal(tmp_path, name, splices):
    write_records(tmp_path / "ours.ljson", [RECORD], overwrite=True)
    others = {
        "a.tem": "68\n" + lines("{x}\t{y}"),
        "ours.ljson": (tmp_path / "ours.ljson").read_text(),
    }
    text = (CLEAN | others)[name]
    for share, length, insertion in splices:
        at = int(share * len(text))
        text = text[:at] + insertion + text[at + length :]
    (tmp_path / name).write_bytes(text.encode())
    with suppress(fet.FetError):
        points = (read_template if name == "a.tem" else fet.read_landmarks)(tmp_path / name)
        assert points.shape[-1] == 2
        assert np.isfinite(points).all()


@london.needs_shared
@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("takeo.pts", 1, (98.612347, 31.310345)),
        ("grouped.ljson", 1, (268.62069, 200.534483)),
        ("imglab.xml", 25, (194, 277)),
        ("openface.csv", 5, (181.19, 277.276)),
        ("pyfeat.csv", 5, (505.474632, 355.590267)),
    ],
)
def test_files_from_other_programs(name, count, first):
    records = read_records(london.DATA / "formats" / name)
    assert len(records) == count
    np.testing.assert_allclose(records[0].points[0], first)
