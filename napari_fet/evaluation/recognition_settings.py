"""Settings for measuring expression recognition."""

from dataclasses import dataclass

from napari_fet.settings import Settings, setting

METHODS = ("crop", "template", "paper", "filled")


@dataclass(frozen=True)
class RecognitionSettings(Settings):
    pattern: str = setting(
        "",
        'Take labels and people from the paths, as in "{label}/{person}_*".',
    )
    methods: tuple[str, ...] = setting(
        METHODS,
        "What is compared: a plain crop, a warp to one template shape, and frontalization with "
        "the paper's texture and with the default one.",
        choices=METHODS,
    )
    folds: int = setting(5, "Into how many groups the people are divided.", 2, 1000)
    seed: int = setting(0, "Decides which people share a fold.", 0, 2**31 - 1)
    all_different: bool = setting(
        False, "Every picture shows another person, so the data set need not name them."
    )
