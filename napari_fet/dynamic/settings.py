"""Settings of animation from keyframes, and of reenactment from a clip."""

from dataclasses import dataclass

from napari_fet.settings import Settings, setting

MAX_KEYFRAMES = 100


@dataclass(frozen=True)
class TimingSettings(Settings):
    frames: int = setting(
        60, "Frames from the first keyframe to the last. Holds and a loop add more.", 2, 100_000
    )
    rate: float = setting(30.0, "Frames a second.", 1, 120)
    easing: str = setting(
        "both",
        "Where the motion is slow: at both ends, at the start, at the end, or nowhere.",
        choices=("both", "start", "end", "none"),
    )
    hold_start: float = setting(0.0, "Seconds to rest on the first keyframe.", 0, 10)
    hold_middle: float = setting(0.0, "Seconds to rest on each keyframe between the ends.", 0, 10)
    hold_end: float = setting(0.0, "Seconds to rest on the last keyframe.", 0, 10)
    loop: bool = setting(False, "Go there and back, so that the animation repeats smoothly.")


@dataclass(frozen=True)
class ModelSettings(Settings):
    rank: int = setting(
        0, "Dimensions of the expression manifold. 0 keeps all of them.", 0, MAX_KEYFRAMES
    )
    centres: int = setting(
        1, "Kernel centres from one keyframe to the next. 1 puts them on the keyframes.", 1, 8
    )
    kernel_width: float = setting(
        0.25, "The Gaussian kernels' width, in distances between neighbouring keyframes.", 0.1, 2
    )


@dataclass(frozen=True)
class AnimationSettings(ModelSettings, TimingSettings):
    """Everything that `animate` takes besides the transfer's own settings."""


@dataclass(frozen=True)
class ReenactSettings(Settings):
    person: int = setting(
        1, "Whom to follow: 1 is the largest face of the first frame that has any.", 1, 100
    )
    likeness: float = setting(
        0.58,
        "How alike a face must look to count as the same person after a gap. Lower it for a clip "
        "with cuts; 0 takes any face.",
        0,
        0.8,
    )
    neutral_frame: int = setting(
        -1, "The frame, counted from 0, that shows no expression. -1 finds it.", -1, 10_000_000
    )
    head_movement: float = setting(
        0.0, "How much of the head's shift, tilt and approach the target repeats.", 0, 1
    )
    carry: float = setting(
        0.5, "Seconds over which a corrected landmark fades, before and after its frame.", 0, 10
    )
    folder_rate: float = setting(30.0, "Frames a second of a folder or stack of frames.", 1, 120)
