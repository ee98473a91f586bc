"""An expression on a target (Wei et al., figure 3): align, warp, blend, and paste back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import pixels, scheme
from napari_fet.errors import InputError, SettingError
from napari_fet.face import Face
from napari_fet.geometry.alignment import as_complex, as_points
from napari_fet.io.files import StrPath
from napari_fet.pixels import Image
from napari_fet.scheme import Points
from napari_fet.static.aligned import Aligned, Weighted, align
from napari_fet.static.blend import Blend
from napari_fet.static.detail.blend import bend_nose, detail_blend
from napari_fet.static.diagnostics import Finding, diagnose, diagnose_inputs, sources_of, warn_of
from napari_fet.static.eyeballs import Eye, drawn_eyes
from napari_fet.static.gesture import Gesture
from napari_fet.static.motion import pose
from napari_fet.static.motion.eyes import CORNERS
from napari_fet.static.mouth import Mouth, clear_of_the_gap, draw_seam, opened_mouth, teeth_to_show
from napari_fet.static.paper import paper_blend, pixel_blend
from napari_fet.static.rest import UNDOING, OwnExpression
from napari_fet.static.settings import TransferSettings
from napari_fet.static.shading import ratio_blend

_BLENDS: dict[str, Callable[[Aligned, Image], Blend]] = {
    "detail": detail_blend,
    "paper": paper_blend,
    "ratio": ratio_blend,
    "pixel": pixel_blend,
}


@dataclass(frozen=True, eq=False)
class Transfer:
    """A transfer's result and every stage on the way.

    Attributes
    ----------
    image
        The target's whole picture with the expression, at its size, channels and depth.
    aligned
        The faces, the settings, and the mesh on each face and on the result.
    warped_target
        The target on the result's shape, over `aligned.window`.
    blend
        Bands, differences, weights, details and mask. None for the `warp` method.
    mouth
        The source's mouth and its mask. None unless the `detail` method parts the lips.
    eyes
        The eyeballs and closing lids that the `detail` method drew, each with its mask.
    rest
        The target with its own expression taken off, as a transfer with its own stages. None if
        nothing was taken off.
    """

    image: Image = field(repr=False)
    aligned: Aligned = field(repr=False)
    warped_target: Image = field(repr=False)
    blend: Blend | None = field(repr=False)
    mouth: Mouth | None = field(repr=False)
    eyes: list[Eye] = field(repr=False)
    rest: "Transfer | None" = field(repr=False)

    @property
    def landmarks(self) -> Points:
        """The result's 68 landmarks."""
        return self.aligned.points[: scheme.COUNT]

    @property
    def settings(self) -> TransferSettings:
        return self.aligned.settings

    @property
    def taken_off(self) -> float:
        """How much of the target's own expression was taken off, from 0 to 1."""
        return self.rest.aligned.scale if self.rest else 0.0

    @property
    def face(self) -> Face:
        """The result as a face, with its irises and depth if the target's are known."""
        target, irises = self.aligned.target, self.aligned.target.irises
        if irises is not None:
            across = np.diff(as_complex(target.landmarks[CORNERS]))[:, 0]
            irises = irises + as_points(as_complex(self.aligned.gaze) * across / 1j)
        if self.settings.shape == "source":
            return Face(self.image, self.landmarks, profile=target.profile)
        return Face(
            self.image, self.landmarks, None, target.profile, irises=irises, depth=target.depth
        )

    @property
    def inputs(self) -> list[Path | None]:
        """The files that the result was made from."""
        sources = (path for _, gesture in self.aligned.gestures for path in gesture.files)
        return [*sources, self.aligned.given.path]

    @property
    def findings(self) -> list[Finding]:
        """Reasons to doubt the result, worst first. `save` logs those about the inputs."""
        return diagnose(self)

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write the result with the target's colour profile. An input is never replaced."""
        from napari_fet.io.pictures import write_picture

        profile = self.aligned.target.profile
        write_picture(path, self.image, profile, overwrite=overwrite, inputs=self.inputs)
        warn_of(diagnose_inputs(sources_of(self.aligned.gestures), self.aligned.target))


def apply_gestures(
    gestures: Weighted,
    target: Face,
    settings: TransferSettings,
    limit: ArrayLike | None = None,
    erase: ArrayLike | None = None,
) -> Transfer:
    check_face(target, "target")
    check_photographs([gesture for _, gesture in gestures], settings)
    resting = RestingTarget(
        target, settings, limit, any(each.is_rest for _, each in gestures), erase
    )
    return resting.apply(
        gestures, settings.strength * settings.shape_strength * replacing(gestures)
    )


def replacing(gestures: Weighted) -> float:
    """How far these take over the mouth, so that the target's own expression must give way."""
    return sum(abs(weight) * gesture.takes_mouth for weight, gesture in gestures)


class RestingTarget:
    """A target, from which any amount of its own expression is taken off before another goes on.

    An animation keeps one, so that it brings its target to rest only once. `faint_too` is for
    a user who has asked for the face at rest, and so sees an expression in it.
    """

    def __init__(
        self,
        target: Face,
        settings: TransferSettings,
        limit: ArrayLike | None,
        faint_too: bool = False,
        erase: ArrayLike | None = None,
    ) -> None:
        pose.refuse_strays("target", target.landmarks)
        self._target, self._settings, self._limit = target, settings, limit
        self._erase = erase
        self._own = OwnExpression.of(target) if settings.replaces else None
        self._most = settings.take_off * self._own.plainness(faint_too) if self._own else 0
        self.has_expression = self._most > 0
        self._undoing: Gesture | None = None
        self._last: tuple[float, Transfer] | None = None

    @property
    def _back(self) -> TransferSettings:
        return replace(UNDOING, regions=self._settings.regions, side=self._settings.side)

    def apply(self, gestures: Weighted, taken_off: float) -> Transfer:
        rest, share = None, min(taken_off, 1) * self._most
        if self._own and share:
            self._undoing = self._undoing or self._own.undoing()
            if not (last := self._last) or last[0] != share:
                back = align(
                    [(share, self._undoing)],
                    self._target,
                    self._back,
                    self._limit,
                    erase=self._erase,
                )
                last = self._last = share, drawn(back)
            rest = last[1]
        start = rest.face if rest else self._target
        return drawn(
            align(gestures, start, self._settings, self._limit, self._target, self._erase), rest
        )

    def shape(self, taken_off: float) -> Face:
        """The target with the landmarks that it has then, without making a picture."""
        if not self._own or not (share := min(taken_off, 1) * self._most):
            return self._target
        back = align([(share, Gesture(self._own.motion()))], self._target, self._back, self._limit)
        return self._target.with_landmarks(back.points[: scheme.COUNT])


def drawn(aligned: Aligned, rest: Transfer | None = None) -> Transfer:
    """Warp the target to the result's mesh, and add the skin's shading, the eyes and the mouth."""
    settings = aligned.settings
    window, (teeth, share) = aligned.window, teeth_to_show(aligned)
    bend = partial(bend_nose, aligned) if settings.method == "detail" else None
    warped = aligned.warped_target(clear_of_the_gap(aligned, share), bend)

    patch, blend, mouth = warped.copy(), None, None
    if settings.method in _BLENDS:
        face = aligned.face_window.inside(window).slices
        blend = _BLENDS[settings.method](aligned, warped[face])
        blended = warped[face].copy()
        blend.apply(blended)
        patch[face] = blended
    draw_seam(aligned, patch)
    eyes = drawn_eyes(aligned)
    for eye in eyes:
        part = eye.window.inside(window).slices
        patch[part] = eye.apply(patch[part])
    if teeth and share > 0:
        mouth = opened_mouth(aligned, teeth, share, warped)
        lips = mouth.window.inside(window).slices
        patch[lips] = mouth.apply(patch[lips], aligned.white)
    return Transfer(_pasted(aligned, patch), aligned, warped, blend, mouth, eyes, rest)


def check_photographs(gestures: Collection[Gesture], settings: TransferSettings) -> None:
    has_them = len(gestures) == 1 and all(gesture.photographs for gesture in gestures)
    if settings.needs_photographs and not has_them:
        raise SettingError(
            f"{settings.needs_photographs} needs the source's two photographs, which a stored or "
            "mixed expression does not have. Transfer from the photographs instead."
        )


def check_face(face: object, role: str) -> None:
    if not isinstance(face, Face):
        raise InputError(f"the {role} must be a Face. Make it with read_face or detect_faces.")


def _pasted(aligned: Aligned, patch: Image) -> Image:
    """The target's whole picture, with `patch` over the window and its own alpha."""
    image = np.array(aligned.target.image, order="C")
    if aligned.scale * aligned.settings.strength == 0:
        return image
    original = pixels.colour_channels(image)[aligned.window.slices]
    if aligned.limit is not None:
        limit = aligned.limit[..., None] if patch.ndim == 3 else aligned.limit
        patch = original + (patch - original.astype(np.float32)) * limit
    if image.dtype.kind != "u":  # these types do not saturate at black and white
        patch = patch.clip(min(original.min(), 0), max(original.max(), aligned.white))
    original[...] = pixels.to_depth(patch, image.dtype)
    return image
