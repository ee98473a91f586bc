"""The static transfer (Wei et al., figure 3): align, warp, blend, and paste back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import pixels, scheme
from napari_fet.errors import InputError
from napari_fet.face import Face
from napari_fet.io.files import StrPath
from napari_fet.pixels import Image
from napari_fet.scheme import Points
from napari_fet.static.aligned import Aligned, align
from napari_fet.static.blend import Blend
from napari_fet.static.detail import detail_blend
from napari_fet.static.mouth import Mouth, lips_without_seam, opened_mouth, teeth_share
from napari_fet.static.paper import paper_blend, pixel_blend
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
        The three faces, the settings, and the mesh on each face and on the result.
    warped_target
        The target on the result's shape, over `aligned.window`.
    blend
        Bands, differences, weights, details and mask. None for the `warp` method.
    mouth
        The source's mouth and its mask. None unless the `detail` method parts the lips.
    """

    image: Image = field(repr=False)
    aligned: Aligned = field(repr=False)
    warped_target: Image = field(repr=False)
    blend: Blend | None = field(repr=False)
    mouth: Mouth | None = field(repr=False)

    @property
    def landmarks(self) -> Points:
        """The result's 68 landmarks."""
        return self.aligned.points[: scheme.COUNT]

    @property
    def settings(self) -> TransferSettings:
        return self.aligned.settings

    @property
    def face(self) -> Face:
        return Face(self.image, self.landmarks, profile=self.aligned.faces["target"].profile)

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write the result with the target's colour profile. An input is never replaced."""
        from napari_fet.io.pictures import write_picture

        faces = self.aligned.faces
        inputs = [face.path for face in faces.values()]
        write_picture(path, self.image, faces["target"].profile, overwrite=overwrite, inputs=inputs)


def transfer(
    source_neutral: Face,
    source_expression: Face,
    target: Face,
    method: str = "detail",
    strength: float = 1.0,
    *,
    limit: ArrayLike | None = None,
    **settings: Any,
) -> Transfer:
    """Give `target` the expression that the source has put on between its two pictures.

    Parameters
    ----------
    source_neutral, source_expression, target
        Faces of any sizes, depths and channels. They are never changed.
    method
        `detail`, `paper`, `warp`, `ratio` or `pixel`.
    strength
        0 returns the target unchanged, 1 matches the source, and up to 3 exaggerates.
    limit
        An array of the target's rows and columns. Pixels where it is 0 do not change.
    **settings
        Any other field of `TransferSettings`.

    References
    ----------
    W. Wei, C. Tian, S. J. Maybank and Y. Zhang, "Facial expression transfer method based on
    frequency analysis", sections 3 and 4.

    Examples
    --------
    >>> neutral, smiling, target = map(fet.read_face, ["n.jpg", "s.jpg", "t.jpg"])
    >>> fet.transfer(neutral, smiling, target, strength=0.8).save("result.png")
    """
    chosen = TransferSettings.from_mapping({"method": method, "strength": strength, **settings})
    return transfer_with(source_neutral, source_expression, target, chosen, limit)


def transfer_with(
    neutral: Face,
    expression: Face,
    target: Face,
    settings: TransferSettings,
    limit: ArrayLike | None = None,
    expression_shape: Points | None = None,
    neutral_shape: Points | None = None,
    teeth: Face | None = None,
) -> Transfer:
    """`transfer` with ready settings.

    Where the source's pictures are shape-free textures, `neutral_shape` and `expression_shape`
    are the shapes that they stand for, and `teeth` may be a sharper crop of the mouth.
    """
    if not all(isinstance(face, Face) for face in (neutral, expression, target)):
        raise InputError("a transfer takes three Faces. Make them with read_face or detect_faces.")
    shapes = (
        neutral.landmarks if neutral_shape is None else neutral_shape,
        expression.landmarks if expression_shape is None else expression_shape,
    )
    aligned = align(neutral, expression, target, settings, limit, shapes, teeth)
    window, share = aligned.window, teeth_share(aligned)
    start = lips_without_seam(aligned.vertices["target"], share)
    warped = aligned.warped("target", window, vertices=start)

    patch, blend, mouth = warped.copy(), None, None
    if settings.method in _BLENDS:
        face = aligned.face_window.inside(window).slices
        blend = _BLENDS[settings.method](aligned, warped[face])
        blended = warped[face].copy()
        blend.apply(blended)
        patch[face] = blended
    if share > 0:
        mouth = opened_mouth(aligned, share, warped)
        lips = mouth.window.inside(window).slices
        patch[lips] = mouth.apply(patch[lips], aligned.white)
    return Transfer(_pasted(aligned, patch), aligned, warped, blend, mouth)


def _pasted(aligned: Aligned, patch: Image) -> Image:
    """The target's whole picture, with `patch` over the window and its own alpha."""
    image = np.array(aligned.faces["target"].image, order="C")
    if aligned.settings.strength == 0:
        return image
    original = pixels.colour_channels(image)[aligned.window.slices]
    if aligned.limit is not None:
        limit = aligned.limit[..., None] if patch.ndim == 3 else aligned.limit
        patch = original + (patch - original.astype(np.float32)) * limit
    if image.dtype.kind != "u":  # these types do not saturate at black and white
        patch = patch.clip(min(original.min(), 0), max(original.max(), aligned.white))
    original[...] = pixels.to_depth(patch, image.dtype)
    return image
