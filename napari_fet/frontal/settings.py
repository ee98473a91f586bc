"""Settings for frontalizing a face, and for training the model that does it."""

from dataclasses import dataclass

from napari_fet.settings import Settings, setting


@dataclass(frozen=True)
class FrontalSettings(Settings):
    texture: str = setting(
        "filled",
        "filled keeps what the camera saw and fills in the rest; paper is the least-squares fit "
        "of eigenfaces; warp is the piecewise affine warp alone.",
        choices=("filled", "paper", "warp"),
    )
    find_occluders: bool = setting(
        True, "Fill in what covers the face, such as a hand, as well as what was painted."
    )
    even_shading: bool = setting(
        True, "Take out the shading that comes from the turn, as far as the picture has it."
    )
    model: str = setting(
        "", "A model from `napari-fet train frontalizer`, instead of the shipped one.", is_path=True
    )


@dataclass(frozen=True)
class TrainingSettings(Settings):
    heads: int = setting(
        900, "How many random heads to make from the ICT model; each gives 8 pairs.", 1, 10_000
    )
    eigenfaces: int = setting(80, "The most eigenfaces to keep.", 1, 200)
    seed: int = setting(0, "The same seed and data give the same model.", 0, 2**31 - 1)
    credit: str = setting("", "Whose data the model was made from; this is stored in it.")
