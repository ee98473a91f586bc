"""The shared data, which is not part of the project. Tests that need it skip without it."""

import os
from functools import cache
from pathlib import Path

import pytest

import napari_fet as fet

SHARED = Path(os.environ.get("NAPARI_FET_SHARED", Path(__file__).parents[2] / "shared"))
DATA = SHARED / "data"

needs_shared = pytest.mark.skipif(not DATA.is_dir(), reason=f"needs the shared data in {SHARED}")


def _skip_without_it():
    if not DATA.is_dir():
        pytest.skip(needs_shared.kwargs["reason"])


def people():
    _skip_without_it()
    return sorted(path.name[:3] for path in (DATA / "london" / "neutral_front").glob("*.jpg"))


def path_of(person, view="neutral_front"):
    _skip_without_it()
    (path,) = (DATA / "london" / view).glob(f"{person}_*.jpg")
    return path


@cache
def face_of(person, view="neutral_front"):
    return fet.read_face(path_of(person, view))
