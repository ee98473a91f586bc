"""Settings for finding landmarks."""

from dataclasses import dataclass

from napari_fet.settings import Settings, setting

DETECTORS = ("auto", "mesh", "dlib")


@dataclass(frozen=True)
class DetectionSettings(Settings):
    predictor: str = setting(
        "",
        "A .lesson from `train landmarks`, or a dlib 68-point shape predictor (.dat) of your own. "
        "It overrides detector.",
        is_path=True,
    )
    smallest_face: int = setting(
        0,
        "Find every face down to this width in pixels. With 0, the largest face is found, "
        "from 40 px up, with those at least half as wide.",
        0,
        2000,
    )
    detector: str = setting(
        "auto",
        "What places the points: MediaPipe's face mesh, or dlib's predictor. auto is what "
        "NAPARI_FET_DETECTOR says, or else the mesh where its model is at hand.",
        choices=DETECTORS,
    )
