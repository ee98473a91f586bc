"""The sample faces: averages that ship with their landmarks, and photographs to download."""

from collections.abc import Callable
from pathlib import Path

from napari_fet.face import Face
from napari_fet.io.downloads import download
from napari_fet.io.landmarks import read_landmarks
from napari_fet.io.pictures import read_picture

FOLDER = Path(__file__).parent.parent / "data" / "samples"
TARGETS = ("target_1", "target_2", "target_3", "target_4")
KEYFRAMES = ("neutral", "keyframe_2", "keyframe_3", "smiling")
EMOTIONS = {"happiness": "smiling"} | {
    name: name for name in ("surprise", "anger", "sadness", "disgust", "fear")
}
"""The file that makes a source pair with `neutral`. All but the smile are synthesized."""
CREDIT = "Face Research Lab London Set, by Lisa DeBruine and Benedict Jones (2017), CC BY 4.0"

PHOTOGRAPHS_URL = (
    "https://raw.githubusercontent.com/debruine/webmorphR.stim/"
    "fa8b78fda2d659bb74ce62fcd99c4407551d2a77/inst/"
)
PHOTOGRAPHS = {
    "Photograph, neutral": (
        "neutral_front/094_03.jpg",
        "f95346d1a2c49dd23ce408f1e029eb3a220bdcb9c04bc5c40539382c469cc174",
    ),
    "Photograph, smiling": (
        "smiling_front/094_08.jpg",
        "122f8a15c7a4ba4f4dfea351502f3fbfe3076a9da300b634ce75b559b463fda7",
    ),
    "Photograph, target 1": (
        "neutral_front/029_03.jpg",
        "72a813a9860e3b92859d1204f312702b69fbe294e5f7135758225677da0da4ee",
    ),
    "Photograph, target 2": (
        "neutral_front/126_03.jpg",
        "69bb4936a5020336dcc8da3ff18894a4027c82c8f62c4465daee7bf308b2cc16",
    ),
    "Photograph, target 3": (
        "neutral_front/136_03.jpg",
        "b3bd76d55435649a5d27b5bdf2b331d6e5088a8f844c71ea867800d209f7c8fa",
    ),
}


def sample_face(name: str) -> Face:
    """An averaged face by its file's name, such as `neutral`, `smiling` or `target_1`.

    It has no path, so that no correction is ever saved into the package.
    """
    return Face(read_picture(FOLDER / f"{name}.jpg").image, read_landmarks(FOLDER / f"{name}.pts"))


def download_photographs(report: Callable[[int, int], None]) -> dict[str, Path]:
    """Fetch the real photographs once, and return their files by layer name."""
    paths: dict[str, Path] = {}
    for name, (file, sha256) in PHOTOGRAPHS.items():
        report(len(paths), len(PHOTOGRAPHS))
        paths[name] = download(PHOTOGRAPHS_URL + file, f"london/{Path(file).name}", sha256)
    return paths
