"""Settings of the static transfer."""

from dataclasses import dataclass

from napari_fet.settings import Settings, refuse_unknown, setting

METHODS = ("detail", "paper", "warp", "ratio", "pixel")
REGIONS = ("brows", "eyes", "cheeks", "mouth")
SOURCE_STEPS = ("nose", "lighting", "slip", "shadows", "strain", "skin", "smoothing")
"""The default method's steps that work on the source's photographs."""
SHADING_STEPS = (*SOURCE_STEPS, "likeness", "noise", "highlights")
STEPS = (*SHADING_STEPS, "eyes")
APPROXIMATION = "approximation"
ORIENTATIONS = ("horizontal", "vertical", "diagonal")
MAX_LEVELS = 7


def band_names(levels: int) -> list[str]:
    """`horizontal1` is the finest band, and `approximation` comes last."""
    names = [f"{kind}{level}" for level in range(1, levels + 1) for kind in ORIENTATIONS]
    return [*names, APPROXIMATION]


def _epsilon(band: str) -> float:
    return setting(0.0, f"Added to the paper's weight in the {band} band (eq. 5).", 0, 0.4)


@dataclass(frozen=True)
class TransferSettings(Settings):
    method: str = setting(
        "detail",
        "detail keeps the person; paper is Wei et al.'s blend; warp, ratio and pixel are for "
        "comparison.",
        choices=METHODS,
    )
    strength: float = setting(
        1.0, "0 leaves the target unchanged, 1 matches the source, and more exaggerates.", 0, 3
    )
    shape: str = setting(
        "target",
        "Add the source's motion to the target's face, or take the source's own shape and head "
        "pose, as the paper does.",
        choices=("target", "source"),
    )
    mouth: str = setting(
        "source",
        "Whose teeth an opened mouth shows, with the detail method.",
        choices=("source", "target"),
    )
    regions: tuple[str, ...] = setting(
        REGIONS, "The parts of the face to transfer.", choices=REGIONS
    )
    side: str = setting(
        "both", "The half of the face to transfer, as pictured.", choices=("both", "left", "right")
    )
    wavelet: str = setting(
        "auto", "Any discrete wavelet of PyWavelets. auto is haar for paper and sym4 for detail."
    )
    levels: int = setting(
        0,
        "Wavelet levels. 0 is one for paper, and follows the face's size for detail.",
        0,
        MAX_LEVELS,
    )
    gains: dict[str, float] = setting(
        {}, "A factor on a band's weight, such as horizontal2 or approximation; 0 mutes it.", 0, 4
    )
    epsilon_approximation: float = _epsilon("approximation")
    epsilon_horizontal: float = _epsilon("horizontal")
    epsilon_vertical: float = _epsilon("vertical")
    epsilon_diagonal: float = _epsilon("diagonal")

    existing: str = setting(
        "replace",
        "What the detail method does with a clear smile or open mouth that the target has already: "
        "take it off first, or add the expression on top.",
        choices=("replace", "add"),
    )
    take_off: float = setting(1.0, "The most of the target's own expression to take off.", 0, 1)
    shape_strength: float = setting(1.0, "A factor on the strength, for the motion alone.", 0, 3)
    shading_strength: float = setting(1.0, "The same for the creases and shadows alone.", 0, 3)
    skip: tuple[str, ...] = setting(
        (), "Steps of the detail method to switch off, to see what each is for.", choices=STEPS
    )

    @property
    def replaces(self) -> bool:
        """Whether a target's own expression is taken off."""
        return (self.method, self.shape, self.existing) == ("detail", "target", "replace")

    @property
    def needs_photographs(self) -> str:
        """What among these settings cannot do without the source's own pictures, if anything."""
        if self.method not in ("detail", "warp"):
            return f"The {self.method} method"
        if self.shape == "source":
            return 'shape="source"'
        skipped = [step for step in SOURCE_STEPS if step in self.skip and self.method == "detail"]
        return f"Skipping the step {skipped[0]}" if skipped else ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gains:
            refuse_unknown(self.gains, band_names(MAX_LEVELS), "band")
        if self.wavelet != "auto":
            import pywt

            refuse_unknown([self.wavelet], pywt.wavelist(kind="discrete"), "wavelet")
