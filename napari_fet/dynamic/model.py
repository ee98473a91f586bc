"""A source's expression at any moment: a shape from a spline, and a texture from K-TensorFace."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from napari_fet import scheme
from napari_fet.dynamic.keyframes import Keyframes, Textures
from napari_fet.dynamic.settings import ModelSettings
from napari_fet.dynamic.tensorface import Matrix, TensorFace, fit_tensorface, mixed
from napari_fet.dynamic.timing import Moments
from napari_fet.errors import SettingError
from napari_fet.face import Face
from napari_fet.geometry.alignment import Similarity, fit_similarity
from napari_fet.geometry.averaging import shape_free
from napari_fet.pixels import Plane
from napari_fet.scheme import Points
from napari_fet.static.motion.lips import opening
from napari_fet.static.motion.pose import Shape

# SciPy is imported where it is used, so that the widget opens at once.
if TYPE_CHECKING:
    from scipy.interpolate import PchipInterpolator

_SHUT = 0.04  # the height of the dark line between shut lips, in mouth widths


@dataclass(frozen=True, eq=False)
class ExpressionModel:
    """Keyframes, and everything between them.

    Attributes
    ----------
    times
        The moment of each keyframe.
    shares
        How much each source counts; they sum to 1.
    trajectory
        The spline through the shapes (Wei et al., figure 5). It never overshoots a keyframe.
    iris_path, depth_path
        The same through their irises, and through their depths where those are known.
    """

    keyframes: Keyframes
    times: Moments
    shares: Matrix
    trajectory: "PchipInterpolator"
    iris_path: "PchipInterpolator"
    depth_path: "PchipInterpolator | None"
    tensorface: TensorFace

    @cached_property
    def identity(self) -> Matrix:
        """The identity vector p of equation 11."""
        return self.shares @ self.tensorface.identities

    def shape(self, moment: float) -> Points:
        """The landmarks at a moment, where they would lie on a `texture`."""
        return self._to_texture(self.trajectory(moment))

    def features(self, moment: float) -> Shape:
        """The same with the irises and the depth."""
        depth = self.depth_path and self.depth_path(moment)
        return Shape(self.trajectory(moment), self.iris_path(moment), depth).placed(
            self._to_texture
        )

    def texture(self, moment: float) -> Face:
        """The source at a moment, on the mean shape."""
        return self._mixed(self.keyframes.skin, moment)

    def mouth(self, moment: float) -> Face | None:
        """The same for the mouth alone, if that has more pixels."""
        return self._mixed(self.keyframes.mouths, moment) if self.keyframes.mouths else None

    def face(self, moment: float) -> Face:
        """The source at a moment, on its own shape."""
        texture, shape = self.texture(moment), self.shape(moment)
        size, triangles = texture.image.shape[:2], self.keyframes.skin.triangles
        return Face(shape_free(texture, shape, size, triangles), shape)

    def moments_at(self, places: Matrix) -> Moments:
        """When the shape gets to each place, where 1.5 is halfway from keyframe 1 to 2."""
        count = len(self.times)
        even = np.linspace(0, count - 1, 32 * (count - 1) + 1)
        moments, span = (
            np.interp(even, range(count), self.times),
            even.astype(int).clip(0, count - 2),
        )
        ends = self.trajectory(self.times).reshape(count, -1)
        whole = np.diff(ends, axis=0)[span]
        so_far = self.trajectory(moments).reshape(len(even), -1) - ends[span]
        # The small terms keep the clock's pace between keyframes of one shape.
        shares = ((so_far * whole).sum(axis=1) + 1e-9 * (even - span)) / (
            (whole**2).sum(axis=1) + 1e-9
        )
        return np.interp(places, span + shares, moments)

    def pixel_modes(self) -> Plane:
        """The columns of U_pixel as a stack of pictures, each of unit length (figure 6)."""
        return np.stack([mixed(self.keyframes.skin.images, w) for w in self.tensorface.pixel_modes])

    @cached_property
    def _to_texture(self) -> Similarity:
        mean = self.keyframes.shapes.mean(axis=(0, 1))
        return fit_similarity(mean, self.keyframes.skin.landmarks, scheme.RIGID)

    @cached_property
    def _gaps(self) -> Matrix:
        gaps = [[opening(shape) for shape in shapes] for shapes in self.keyframes.shapes]
        return np.maximum(gaps, _SHUT)

    def _mixed(self, textures: Textures, moment: float) -> Face:
        weights = self.tensorface.weights(moment, self.identity)
        image = mixed(textures.images, weights)
        # Between the lips a keyframe counts by how much it shows there. Otherwise the line of
        # a shut mouth is stretched over the teeth, and they fade in through it like ghosts.
        shown = weights.clip(0) * self._gaps
        rows, columns = textures.lips.slices
        inside = mixed(textures.images[:, :, rows, columns], shown / shown.sum())
        image[rows, columns] += (inside - image[rows, columns]) * textures.between_lips
        return Face(image, textures.landmarks, is_part=textures is self.keyframes.mouths)


def fit_model(
    keyframes: Keyframes,
    settings: ModelSettings,
    identity: int | ArrayLike | None = None,
    times: ArrayLike | None = None,
) -> ExpressionModel:
    """Fit the spline and K-TensorFace; see `animate` for `identity` and `times`."""
    from scipy.interpolate import PchipInterpolator

    count, sources = keyframes.shapes.shape[:2]
    shares, moments = _shares(identity, sources), keyframe_moments(times, count)

    def spline(values: Points) -> PchipInterpolator:
        return PchipInterpolator(moments, np.tensordot(shares, values, (0, 1)))

    depth_path = None if keyframes.depths is None else spline(keyframes.depths)
    tensorface = fit_tensorface(keyframes.skin.images, moments, settings)
    return ExpressionModel(
        keyframes,
        moments,
        shares,
        spline(keyframes.shapes),
        spline(keyframes.irises),
        depth_path,
        tensorface,
    )


def _numbers(values: ArrayLike, count: int) -> Matrix | None:
    numbers = np.asarray(values)
    usable = numbers.shape == (count,) and numbers.dtype.kind in "uif"
    return numbers.astype(float) if usable and np.isfinite(numbers).all() else None


def _shares(identity: int | ArrayLike | None, sources: int) -> Matrix:
    if identity is None:
        return np.full(sources, 1 / sources)
    chosen = np.arange(1, sources + 1) == identity if isinstance(identity, Integral) else None
    weights = _numbers(identity if chosen is None else chosen * 1.0, sources)
    if weights is None or weights.min() < 0 or not weights.any():
        raise SettingError(
            f"identity must be a source's number from 1 to {sources}, or {sources} weights that "
            f"are not negative and not all 0, not {identity!r}."
        )
    return weights / weights.sum()


def keyframe_moments(times: ArrayLike | None, count: int) -> Moments:
    moments = _numbers(np.arange(count) if times is None else times, count)
    if moments is None or (np.diff(moments) <= 0).any():
        raise SettingError(f"times must be {count} rising numbers, one a keyframe, not {times!r}.")
    return moments
