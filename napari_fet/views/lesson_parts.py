"""Where each part of docs/lesson.md starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Part:
    """A starting state. Whatever it leaves out is at its default.

    Attributes
    ----------
    faces
        Layers' names, each with its face's name for `lesson_faces.lesson_face`. The target is
        last. Before it come the source's pictures, the neutral one first, and source by source.
    settings
        Of `TransferSettings`, and for Animate also of `AnimationSettings`.
    view
        One of `lesson.VIEWS`, or an entry of Animate's list Show.
    band
        Empty for the usual one.
    sources
        How many people the keyframes show.
    """

    title: str
    faces: Mapping[str, str]
    widget: Literal["Transfer expression", "Animate"] = "Transfer expression"
    settings: Mapping[str, Any] = field(default_factory=dict)
    view: str = "result"
    band: str = ""
    sources: int = 1


_SMILE = {"Source, neutral": "neutral", "Source, smiling": "smiling"}
_FIRST, _SECOND = {"Target 1": "target_1"}, {"Target 2": "target_2"}
GRAINY = {"Grainy, neutral": "grainy_neutral", "Grainy, smiling": "grainy_smiling"} | _FIRST
_KEYFRAMES = {
    "Keyframe 1": "neutral",
    "Keyframe 2": "keyframe_2",
    "Keyframe 3": "keyframe_3",
    "Keyframe 4": "smiling",
}
_OTHER_KEYFRAMES = {
    "Source 2, keyframe 1": "neutral_2",
    "Source 2, keyframe 2": "keyframe_2_of_2",
    "Source 2, keyframe 3": "keyframe_3_of_2",
    "Source 2, keyframe 4": "smiling_2",
}

PARTS = (
    Part("1. Motion and shading", _SMILE | _FIRST, settings={"method": "warp"}, view="landmarks"),
    Part(
        "2. A wavelet band",
        _SMILE | _FIRST,
        settings={"method": "paper"},
        view="bands",
        band="horizontal1",
    ),
    Part(
        "3. The paper's blend",
        _SMILE | _SECOND,
        settings={"method": "paper"},
        view="weights",
        band="approximation",
    ),
    Part("4. Keeping the person", _SMILE | _SECOND),
    Part("5. A grainy source", GRAINY, view="methods"),
    Part(
        "6. Time and K-TensorFace",
        _KEYFRAMES | _OTHER_KEYFRAMES | _FIRST,
        "Animate",
        {"frames": 31, "easing": "none", "rank": 2},
        "Source and result",
        sources=2,
    ),
)
