"""Settings of a batch: where it runs, and how its results become stimuli."""

from dataclasses import dataclass

from napari_fet.errors import SettingError
from napari_fet.settings import Settings, setting


@dataclass(frozen=True)
class RunSettings(Settings):
    workers: int = setting(0, "How many of this machine's cores to use. 0 is all of them.", 0, 1024)
    scheduler: str = setting(
        "", "The address of a Dask scheduler, such as tcp://head:8786, to run on its cluster."
    )
    remake_earlier: bool = setting(
        False, "Replace the results that an earlier release made. Otherwise they are kept."
    )


@dataclass(frozen=True)
class StimulusSettings(Settings):
    align: bool = setting(False, "Turn and scale each face so that its eyes are at fixed places.")
    width: int = setting(
        0, "Crop to this width round the face. 0 is 600 if aligned, else the target's.", 0, 8000
    )
    height: int = setting(
        0, "Crop to this height round the face. 0 is 800 if aligned, else the target's.", 0, 8000
    )
    eye_distance: float = setting(
        0.3, "The distance between aligned eyes, as a share of the width.", 0.02, 0.9
    )
    eye_level: float = setting(
        0.45, "How far down a crop the eyes are, as a share of the height.", 0.05, 0.95
    )
    mask: str = setting(
        "none", "Show only an oval, or only the face.", choices=("none", "oval", "face")
    )
    oval_size: float = setting(1.0, "A factor on the oval. At 1 it holds a dropped jaw.", 0.5, 2)
    background: str = setting(
        "#808080", "The colour outside the mask and the picture: a name, #rrggbb or transparent."
    )
    grey: bool = setting(False, "Remove colour.")
    match_luminance: bool = setting(False, "Give every result the same luminance and contrast.")
    luminance: float = setting(0.5, "The matched mean inside the mask, where white is 1.", 0.1, 0.9)
    contrast: float = setting(0.15, "The matched standard deviation, where white is 1.", 0.01, 0.3)

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.width) != bool(self.height):
            raise SettingError("width and height must be given together.")
