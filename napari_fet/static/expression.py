"""An expression apart from any face: extracted once, mixed, stored, and applied to many."""

import logging
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from numpy.typing import ArrayLike

from napari_fet.errors import SettingError
from napari_fet.face import Face
from napari_fet.geometry.alignment import face_width
from napari_fet.io.files import StrPath
from napari_fet.static.aligned import align
from napari_fet.static.applying import Transfer, apply_gestures, check_face, drawn
from napari_fet.static.detail.grid import working_width
from napari_fet.static.diagnostics import Finding, diagnose_source, warn_of
from napari_fet.static.expression_file import MAX_WEIGHT, read_gestures, write_gestures
from napari_fet.static.gesture import Gesture, Neutral, Photographs
from napari_fet.static.irises import shape_of
from napari_fet.static.library import gestures_named, is_name
from napari_fet.static.motion import Motion, eyes, pose
from napari_fet.static.rest import UNDOING, OwnExpression
from napari_fet.static.settings import TransferSettings

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Expression:
    """A motion, its creases and the inside of the mouth, in a frame that belongs to no target.

    Make one with `extract_expression` or `read_expression`. Expressions scale and add, as in
    `0.7 * smile + 0.3 * surprise`. Each part is fitted to the target before they are mixed, so a
    blink with a smile still shuts the eyes, and two open mouths show one set of teeth.

    Attributes
    ----------
    parts
        Pairs of a weight and a `Gesture`, which has the `motion`, `creases()` and `teeth()`.
    """

    parts: tuple[tuple[float, Gesture], ...]

    __array_ufunc__ = None  # so that a NumPy number times an expression is an expression

    @classmethod
    def of(cls, gesture: Gesture) -> "Expression":
        return cls(((1.0, gesture),))

    def __post_init__(self) -> None:
        for weight, _ in self.parts:
            if not math.isfinite(weight) or abs(weight) > MAX_WEIGHT:
                raise SettingError(
                    f"an expression's weight must be from {-MAX_WEIGHT} to {MAX_WEIGHT}, "
                    f"not {weight}."
                )

    def __repr__(self) -> str:
        return f"<Expression with the weights {', '.join(f'{w:g}' for w, _ in self.parts)}>"

    def __mul__(self, factor: float) -> "Expression":
        if not isinstance(factor, Real):
            return NotImplemented
        return Expression(tuple((float(factor) * weight, part) for weight, part in self.parts))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Expression":
        return self * (1 / divisor)

    def __neg__(self) -> "Expression":
        return self * -1

    def __add__(self, other: "Expression") -> "Expression":
        if not isinstance(other, Expression):
            return NotImplemented
        weights: dict[Gesture, float] = {}
        for weight, part in (*self.parts, *other.parts):
            weights[part] = weights.get(part, 0) + weight
        parts = tuple((weight, part) for part, weight in weights.items())
        return Expression(tuple(each for each in parts if each[0]) or parts[:1])

    def __radd__(self, other: int) -> "Expression":
        return self if other == 0 else NotImplemented  # `sum` starts from 0

    def __sub__(self, other: "Expression") -> "Expression":
        return self + -other

    def apply(
        self,
        target: Face,
        strength: float = 1.0,
        *,
        limit: ArrayLike | None = None,
        erase: ArrayLike | None = None,
        **settings: Any,
    ) -> Transfer:
        """Put the expression on `target`.

        Parameters
        ----------
        target
            A face of any size, depth and channels. It is never changed.
        strength
            0 returns the target unchanged, 1 matches the source, and up to 3 exaggerates.
        limit
            An array of the target's rows and columns. Pixels where it is 0 do not change.
        erase
            The same kind of array. Where it is not 0, the skin moves but gets no shading.

        Other Parameters
        ----------------
        shape_strength, shading_strength : float
            Further factors, from 0 to 3, on the motion alone and on the creases alone.
        method : {"detail", "warp", "paper", "ratio", "pixel"}
            The last three need the source's photographs, which a stored or mixed expression lacks.
        shape : {"target", "source"}
            `source` takes the source's own shape and head pose, and needs its photographs too.
        existing : {"replace", "add"}
            With the `detail` method, an expression that moves the mouth replaces a clear smile or
            open mouth of the target's own, in step with the strength. `add` puts it on top.
        take_off : float
            From 0 to 1: the most of the target's own expression that is taken off.
        mouth : {"source", "target"}
            Whose teeth an opened mouth shows.
        regions : sequence of {"brows", "eyes", "cheeks", "mouth"}
            The parts of the face that take part; all by default.
        side : {"both", "left", "right"}
            The half of the face that takes part, as pictured.
        wavelet : str
            Any discrete wavelet of PyWavelets, or `auto`.
        levels : int
            Up to 7 wavelet levels; 0 follows the method and the face's size.
        gains : dict
            A factor from 0 to 4 by band, such as `{"horizontal2": 0}`.
        epsilon_approximation, epsilon_horizontal, epsilon_vertical, epsilon_diagonal : float
            From 0 to 0.4, added to the weights of the `paper` method.
        skip : sequence of str
            Steps of the `detail` method to switch off; `static.settings.STEPS` names them.

        Returns
        -------
        Transfer
            The result as `image`, with every stage on the way. Without photographs, the stages
            that are the source's own pixels are None.
        """
        chosen = TransferSettings.from_mapping({"strength": strength, **settings})
        return self.apply_with(target, chosen, limit, erase)

    def apply_with(
        self,
        target: Face,
        settings: TransferSettings,
        limit: ArrayLike | None = None,
        erase: ArrayLike | None = None,
    ) -> Transfer:
        """`apply` with ready settings."""
        return apply_gestures(self.parts, target, settings, limit, erase)

    @property
    def notes(self) -> list[str]:
        """What the user should know of where the expression came from."""
        sources = (gesture.photographs for _, gesture in self.parts)
        lone = (each.expressive.path for each in sources if each and each.rest.is_estimated)
        return [
            f"{path or 'The source'}: with no neutral picture, its face at rest is an estimate."
            for path in lone
        ]

    @property
    def findings(self) -> list[Finding]:
        """Reasons to doubt the source's photographs, worst first. `save` logs them."""
        return diagnose_source(self.parts)

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write an `.expression` file, which holds the source's teeth and creases.

        Parameters
        ----------
        path
            A name that ends with `.expression`.
        overwrite
            Replace an existing file, unless the expression was read from it.
        """
        write_gestures(path, self.parts, overwrite)
        warn_of(self.findings)


def extract_expression(neutral: Face | None, expressive: Face) -> Expression:
    """The expression that one person has put on between two pictures.

    Parameters
    ----------
    neutral, expressive
        Faces of any sizes, depths and channels. They are never changed. With `neutral` None, the
        face at rest is estimated from the expressive one, and `Expression.notes` says so.

    Returns
    -------
    Expression
        With `apply(target)` and `save(path)`.

    Examples
    --------
    >>> smile = fet.extract_expression(fet.read_face("n.jpg"), fet.read_face("s.jpg"))
    >>> smile.apply(fet.read_face("t.jpg"), strength=0.8).save("result.png")
    """
    expression = expression_between(neutral, expressive)
    for _, gesture in expression.parts:
        gesture.creases()
        gesture.teeth()
    return expression


def expression_between(neutral: Face | None, expressive: Face) -> Expression:
    """`extract_expression`, with the work left until a method needs it."""
    if neutral is None:
        check_face(expressive, "source's picture")
        pose.refuse_strays("expression", expressive.landmarks)
        expression = Expression.of(from_one_picture(expressive))
        logger.info("%s", *expression.notes)
        return expression
    for face, role in ((neutral, "neutral"), (expressive, "expression")):
        check_face(face, f"source's {role} picture")
        pose.refuse_strays(role, face.landmarks)
    rest = Neutral(neutral, working_width(face_width(expressive.landmarks)))
    motion = Motion.between(shape_of(neutral), shape_of(expressive))
    return Expression.of(Gesture(motion, Photographs(rest, expressive)))


def estimated_neutral(face: Face) -> Face:
    """A source's neutral picture, made from its expressive one."""
    undoing = OwnExpression.of(face).undoing(whole_face=True)
    return drawn(align([(1, undoing)], face, UNDOING)).face


def from_one_picture(face: Face) -> Gesture:
    """What a face did, against an estimate of how it looks at rest."""
    neutral, back = estimated_neutral(face), OwnExpression.of(face).motion(whole_face=True)
    moved = eyes.with_lids_shut(back.moved, back.rest, by_mesh=face.depth is not None)
    motion = Motion(back.moved, moved, -back.gaze, (neutral.landmarks, face.landmarks))
    rest = Neutral(neutral, working_width(face_width(face.landmarks)), is_estimated=True)
    return Gesture(motion, Photographs(rest, face))


def read_expression(path: StrPath) -> Expression:
    """An expression of the library, or one that `Expression.save` or `napari-fet extract` wrote.

    Parameters
    ----------
    path
        An `.expression` file, or a name such as `surprise`, `wink` or `AU12L`, in any case.
        Text with no suffix and no folder is always a name; `static.library.NAMES` has them all.

    Returns
    -------
    Expression
        It has no photographs, so the methods `paper`, `pixel` and `ratio` refuse it.
    """
    return Expression(gestures_named(path) if is_name(path) else read_gestures(path))
