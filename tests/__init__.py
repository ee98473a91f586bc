"""No test may download the face mesh model, nor may any process that a test starts."""

import os
from pathlib import Path

SHARED = Path(os.environ.get("NAPARI_FET_SHARED", Path(__file__).parents[2] / "shared"))
MESH = SHARED / "data" / "models" / "face_landmarker.task"

if MESH.is_file():
    os.environ.setdefault("NAPARI_FET_MESH", str(MESH.resolve()))
elif not os.environ.get("NAPARI_FET_MESH"):
    os.environ["NAPARI_FET_DETECTOR"] = "dlib"
