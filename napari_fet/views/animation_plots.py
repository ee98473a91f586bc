"""The shape trajectory, the expression manifold and the HOSVD's factors (figures 5 to 7)."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from napari_fet.dynamic.model import ExpressionModel
from napari_fet.dynamic.sequence import Frames
from napari_fet.dynamic.tensorface import Matrix
from napari_fet.views.animation import animation_of, keyframe_frames, steps_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS = 600


@dataclass(frozen=True, eq=False)
class Curve:
    """A path in two dimensions: its point in some `frames`, and its points at the keyframes."""

    title: str
    axes: tuple[str, str]
    frames: NDArray[np.intp]
    points: Matrix
    keyframes: Matrix
    line: Matrix

    def at(self, frame: int) -> Matrix:
        return np.array([np.interp(frame, self.frames, values) for values in self.points.T])


def curves_of(frames: Frames) -> list[Curve]:
    """The shapes on their two principal axes, and the manifold's first two dimensions."""
    numbers = np.unique(np.linspace(0, len(frames) - 1, _MOST_POINTS).astype(int))
    animation, when = animation_of(frames), np.r_[numbers, keyframe_frames(frames)].astype(int)
    rows = np.array([steps_of(frames, int(number)).ravel() for number in when])
    rows -= rows.mean(axis=0)
    left, lengths, _ = np.linalg.svd(rows, full_matrices=False)
    path = (left * lengths * np.where(left[0] > 0, -1, 1))[:, :2]
    curves = [_curve("Shape trajectory", "shape", path, when, len(numbers))]
    if animation:
        moments = np.r_[animation.moments[numbers], animation.model.times]
        path = animation.model.tensorface.manifold(moments)
        curve = _curve("Expression manifold", "e", path, when, len(numbers))
        if curve.axes[0] != "frame":  # frames may skip along the manifold, which is smooth
            times = animation.model.times
            line = animation.model.tensorface.manifold(np.linspace(times[0], times[-1], 300))
            curve = replace(curve, line=line[:, :2])
        curves.append(curve)
    return curves


def _curve(title: str, name: str, path: Matrix, when: NDArray[np.intp], count: int) -> Curve:
    """`path` and `when` hold `count` frames and then the keyframes. A line is drawn over time."""
    is_line = path.shape[1] < 2 or np.ptp(path[:, 1]) <= 1e-2 * np.ptp(path[:, 0])
    axes = ("frame", f"{name} 1") if is_line else (f"{name} 1", f"{name} 2")
    points = np.c_[when, path[:, 0]] if is_line else path[:, :2]
    return Curve(title, axes, when[:count], points[:count], points[count:], points[:count])


def draw_curves(figure: "Figure", curves: list[Curve]) -> None:
    for curve, axes in zip(curves, figure.subplots(1, len(curves), squeeze=False)[0], strict=True):
        axes.plot(*curve.line.T, color="#f4743b", linewidth=1)
        axes.plot(*curve.points.T, ".", color="#f4743b", markersize=3)
        axes.plot(*curve.keyframes.T, "o", color="#56b4e9", markersize=11)
        for number, point in enumerate(curve.keyframes, 1):
            axes.text(*point, str(number), color="#101010", ha="center", va="center", fontsize=7)
        axes.set(xlabel=curve.axes[0], ylabel=curve.axes[1], xticks=[], yticks=[])
        axes.set_title(curve.title, fontsize=9)
        axes.margins(0.12)


def draw_factors(figure: "Figure", model: ExpressionModel) -> None:
    """U_exp and U_id, a row for each keyframe and source, and the pixel modes' singular values."""
    faces = model.tensorface.faces
    *matrices, spectrum = figure.subplots(1, 3, width_ratios=[3, 2, 3])
    for axes, factor, title, rows in zip(
        matrices, faces.factors, ("U_exp", "U_id"), ("keyframe", "source"), strict=False
    ):
        axes.imshow(factor, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
        axes.set(ylabel=rows, xticks=[], yticks=[])
        axes.set_title(title, fontsize=9)
        for (row, column), value in np.ndenumerate(factor) if factor.shape[1] <= 4 else ():
            colour = "white" if abs(value) > 0.55 else "#101010"
            axes.text(column, row, f"{value:.1f}", color=colour, ha="center", va="center", size=7)
    values = faces.singular_values[2]
    spectrum.bar(range(len(values)), values, color="#56b4e9")
    spectrum.set(xlabel="pixel mode", xticks=range(0, len(values), len(values) // 6 + 1), yticks=[])
    spectrum.set_title("Singular values", fontsize=9)
