"""Settings for scoring transfers."""

from dataclasses import dataclass

from napari_fet.settings import Settings, setting


@dataclass(frozen=True)
class ScoreSettings(Settings):
    recognizer: str = setting(
        "",
        "dlib's recognition model, dlib_face_recognition_resnet_model_v1.dat. With it, identity "
        "leak is scored too.",
        is_path=True,
    )
