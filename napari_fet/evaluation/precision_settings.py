"""Settings for measuring landmarks."""

from dataclasses import dataclass

from napari_fet.settings import Settings, setting


@dataclass(frozen=True)
class PrecisionSettings(Settings):
    reference: str = setting(
        "",
        "The true landmarks: a folder of files named after the pictures, or one file for all. "
        "By default the table's or CK+'s, else the files beside the pictures, else corrections.",
        is_path=True,
    )
    pattern: str = setting(
        "", "Where a picture's path gives its expression, as in '{person}.{label}?.*'."
    )
    measured: str = setting(
        "corrected",
        "What is measured: the detector's points with your corrections of them, the detector's "
        "alone, or the landmark files that every other command would use.",
        choices=("corrected", "detector", "files"),
    )
