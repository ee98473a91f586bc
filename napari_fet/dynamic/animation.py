"""The dynamic transfer (Wei et al., figure 4): a few keyframes become an animation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from napari_fet.dynamic.keyframes import Keyframes, align_keyframes, by_source
from napari_fet.dynamic.model import ExpressionModel, fit_model
from napari_fet.dynamic.sequence import Frames, Playback
from napari_fet.dynamic.series import ExpressionSeries, as_expressions
from napari_fet.dynamic.settings import AnimationSettings
from napari_fet.dynamic.timing import Moments, schedule
from napari_fet.errors import SettingError
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.settings import refuse_unknown
from napari_fet.static.applying import check_face
from napari_fet.static.detail.grid import working_width
from napari_fet.static.diagnostics import Sources
from napari_fet.static.expression import Expression
from napari_fet.static.gesture import Gesture, Neutral, Photographs
from napari_fet.static.motion import Motion
from napari_fet.static.settings import TransferSettings

KeyframeFaces = Sequence[Face | Expression | str] | Sequence[Sequence[Face]]


class Animation(Frames):
    """The target, driven by a model of the source.

    Attributes
    ----------
    model
        The aligned keyframes, the shape spline and K-TensorFace.
    moments
        For each frame, its place along the keyframes.
    neutral
        The index of the keyframe that shows no expression.
    """

    def __init__(
        self,
        model: ExpressionModel,
        moments: Moments,
        target: Face,
        settings: TransferSettings,
        playback: Playback,
        limit: ArrayLike | None = None,
        neutral: int = 0,
    ) -> None:
        super().__init__(target, settings, playback, limit)
        self.model, self.moments, self.neutral = model, moments, neutral
        rest, cells = model.times[neutral], working_width(face_width(target.landmarks))
        self._rest, self._resting_shape = Neutral(model.texture(rest), cells), model.features(rest)

    @property
    def keyframe_times(self) -> Moments:
        return self.model.times

    def expression(self, index: int) -> Expression:
        moment, ((_, motion),) = self.moments[index], self.motions(index)
        pictures = Photographs(self._rest, self.model.texture(moment), self.model.mouth(moment))
        return Expression.of(Gesture(motion, pictures))

    def motions(self, index: int) -> list[tuple[float, Motion]]:
        return [(1, Motion.between(self._resting_shape, self.model.features(self.moments[index])))]

    def taken_off(self, index: int) -> float:
        shapes = map(self.model.features, self.model.times)
        keyframes = ([(1, Gesture(Motion.between(self._resting_shape, each)))] for each in shapes)
        return self._eased_in(keyframes, self.model.times, self.moments[index])

    def sources(self) -> Sources:
        return self.model.keyframes.faces

    def source(self, index: int) -> Face:
        """The source as it looks in a frame."""
        return self.model.face(self.moments[index])


def animate(
    keyframes: KeyframeFaces,
    target: Face,
    frames: int = 60,
    *,
    identity: int | ArrayLike | None = None,
    times: ArrayLike | None = None,
    limit: ArrayLike | None = None,
    **settings: Any,
) -> Animation | ExpressionSeries:
    """Take `target` through the expression that a few pictures of a source show.

    Parameters
    ----------
    keyframes
        Two or more Faces in the expression's order, the neutral one first; or one such list
        for each of several sources. A keyframe may also be an `Expression`, or its name, file or
        mix as text. If the first one is, the target's own face comes before it.
    target
        A Face with no expression.
    frames
        How many frames lead from the first keyframe to the last.
    identity
        With several sources, whose manner to use, counted from 1, or a weight for each.
        By default they count equally.
    times
        When each keyframe occurs, in any unit. By default they are evenly spaced.
    limit
        An array of the target's rows and columns. Pixels where it is 0 do not change.
    **settings
        Any setting of `Expression.apply`, and those below.

    Other Parameters
    ----------------
    rate : float
        Frames a second; 30 by default.
    easing : {"both", "start", "end", "none"}
        Where the motion is slow.
    hold_start, hold_middle, hold_end : float
        Seconds to rest on the first keyframe, on each between the ends, and on the last.
    loop : bool
        Go there and back.
    rank, centres, kernel_width
        K-TensorFace: the manifold's dimensions (0 keeps all), the kernels from one keyframe to
        the next, and their width in distances between keyframes.

    Returns
    -------
    A lazy sequence of pictures, with `landmarks`, `expression(i)`, `transfer(i)` and
    `save(path)`.

    References
    ----------
    W. Wei, C. Tian, S. J. Maybank and Y. Zhang, "Facial expression transfer method based on
    frequency analysis", section 5.

    Examples
    --------
    >>> *keyframes, target = map(fet.read_face, ["n.jpg", "half.jpg", "s.jpg", "t.jpg"])
    >>> fet.animate(keyframes, target, frames=30, loop=True).save("smile.mp4")
    """
    known = AnimationSettings.declarations() | TransferSettings.declarations()
    refuse_unknown(settings, known, "setting")
    chosen = AnimationSettings.picked_from({"frames": frames, **settings})
    transfer = TransferSettings.picked_from(settings)
    return animate_with(keyframes, target, chosen, transfer, identity, times, limit)


def animate_with(
    keyframes: KeyframeFaces,
    target: Face,
    settings: AnimationSettings,
    transfer: TransferSettings,
    identity: int | ArrayLike | None = None,
    times: ArrayLike | None = None,
    limit: ArrayLike | None = None,
) -> Animation | ExpressionSeries:
    """`animate` with ready settings."""
    check_face(target, "target")
    given: list[Any] = list(keyframes) if np.iterable(keyframes) else [keyframes]
    if expressions := as_expressions(given):
        if identity is not None:
            raise SettingError("identity chooses among sources' pictures. Mix expressions instead.")
        return ExpressionSeries(expressions, target, settings, transfer, times, limit)
    aligned = aligned_for(given, target, transfer)
    model = fit_model(aligned, settings, identity, times)
    moments = schedule(model.times, settings)
    inputs = tuple(face.path for faces in aligned.faces for face in faces)
    playback = Playback(np.arange(len(moments) + 1) / settings.rate, inputs=inputs)
    return Animation(model, moments, target, transfer, playback, limit)


def aligned_for(keyframes: KeyframeFaces, target: Face, transfer: TransferSettings) -> Keyframes:
    """The keyframes on their mean shape, with no more pixels than this transfer will look at."""
    sources = by_source(keyframes)
    width = face_width(target.landmarks)
    skin = working_width(width) if transfer.method in ("detail", "warp") else max(width, 64)
    return align_keyframes(sources, skin, width if transfer.method == "detail" else 0)
