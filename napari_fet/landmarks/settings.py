"""Settings for finding landmarks."""

from dataclasses import dataclass

from napari_fet.settings import Settings, setting


@dataclass(frozen=True)
class DetectionSettings(Settings):
    predictor: str = setting(
        "", "A dlib 68-point shape predictor (.dat) to use instead of dlib's own.", is_path=True
    )
    smallest_face: int = setting(
        0,
        "Find every face down to this width in pixels. With 0, the largest face is found, "
        "from 40 px up, with those at least half as wide.",
        0,
        2000,
    )
