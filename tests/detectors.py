"""Running a test with each detector, or with the mesh alone."""

import os

import pytest

needs_mesh = pytest.mark.skipif(
    not os.environ.get("NAPARI_FET_MESH"), reason="needs the face mesh model in NAPARI_FET_MESH"
)


@pytest.fixture(params=["dlib", pytest.param("mesh", marks=needs_mesh)])
def each_detector(request, monkeypatch):
    monkeypatch.setenv("NAPARI_FET_DETECTOR", request.param)
    return request.param
