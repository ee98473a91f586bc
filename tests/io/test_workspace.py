import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_fet import FetError
from napari_fet.io.workspace import WORKSPACE, read_workspace, write_workspace

CONTENT = {"a": [np.arange(6, dtype=np.uint16).reshape(2, 3), {"b": b"\0\1", "c": 0.1}]}


def forged(path, document, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "workspace.json",
            json.dumps({"format": "napari-fet workspace", "version": 1} | document),
        )
        for name, content in members.items():
            archive.writestr(f"{name[1:]}.npy", content)
    return path


def npy(**header):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False} | header)
    return file.getvalue() + b"\0" * 64


def test_arrays_and_bytes_come_back_whole(tmp_path):
    write_workspace(tmp_path / "a.fet", CONTENT)
    array, rest = read_workspace(tmp_path / "a.fet")["a"]
    assert (array.tolist(), array.dtype, rest) == (
        [[0, 1, 2], [3, 4, 5]],
        np.uint16,
        CONTENT["a"][1],
    )


@pytest.mark.parametrize(
    ("document", "member", "message"),
    [
        ({"version": 3}, b"", "format version 3, from a newer napari-fet"),
        ({"x": {"$array": 0}}, npy(shape=(10**6, 10**6)), "cut short"),
        ({"x": {"$array": 0}}, npy(shape=(1,), descr="|O"), "allow_pickle"),
        ({"x": {"$array": 0}}, npy(shape=(1,)).replace(b"':", b"#:", 1), "damaged"),
        ({"x": [{"$array": 0}] * 2}, npy(shape=(1,)), "damaged"),
        ({"x": {"$array": 7}}, b"", "damaged"),
    ],
)
def test_a_newer_or_forged_file_is_refused_by_name(document, member, message, tmp_path):
    with pytest.raises(FetError, match=rf"a\.fet: .*{message}"):
        read_workspace(forged(tmp_path / "a.fet", document, n0=member))


def test_the_unpacked_size_is_limited_both_ways(tmp_path):
    small = replace(WORKSPACE, max_megabytes=1)
    with pytest.raises(FetError, match="1 MB unpacked"):
        small.read(forged(tmp_path / "a.fet", {}, n0=bytes(2 * 10**6)))
    with pytest.raises(FetError, match="1 MB unpacked"):
        small.write(tmp_path / "b.fet", {"a": np.zeros(10**6)})


@given(st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_file_is_read_rightly_or_refused(tmp_path, damage):
    write_workspace(tmp_path / "a.fet", CONTENT, overwrite=True)
    content = bytearray((tmp_path / "a.fet").read_bytes())
    for share, byte in damage:
        content[int(share * len(content))] = byte
    (tmp_path / "a.fet").write_bytes(content)
    try:
        read = read_workspace(tmp_path / "a.fet")
    except FetError:
        return
    assert np.array_equal(read["a"][0], CONTENT["a"][0])
