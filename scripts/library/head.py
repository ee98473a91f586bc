"""What each shape of the ICT model does to the landmarks, to the nose and to the light."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.ndimage import map_coordinates

from napari_fet import scheme
from napari_fet.frontal.training.rendering import _normals, _rasterize
from napari_fet.geometry import masks, mesh
from napari_fet.static.detail import nose
from scripts.library.canvas import GRID, TO_CELLS

_LAMP = np.array([-0.55, 0, 0.83])  # (row, column, near): in front and above, as in a studio
_AMBIENT = 0.6
_HOLLOW, _OCCLUSION = 0.035, 7.0  # the width of what counts as a hollow, and its darkening by depth
_DEEPEST = 0.3  # a soft limit, in log luminance
_ICT_SIDE = {"L": "_R", "R": "_L"}  # its sides are the sitter's
_CLEAR_OF_LIPS = np.delete(np.arange(scheme.COUNT), scheme.INNER_LIPS)


class Head:
    """The mean head, as (row, column, near) at the template's size."""

    def __init__(self, path):
        model, template = np.load(path), scheme.template()
        self._marks, self._triangles = model["landmarks"], model["triangles"].astype(np.int32)
        outer = [scheme.LEFT_EYE_OUTER, scheme.RIGHT_EYE_OUTER]
        scale = np.ptp(template[outer, 1]) / np.ptp(model["neutral"][self._marks[outer], 0])
        turned = scale * np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1.0]])
        self._rest = model["neutral"] @ turned
        self._shapes = dict(
            zip(model["expression_names"], model["expression"] @ turned, strict=True)
        )
        knots = self._rest[self._marks[_CLEAR_OF_LIPS], :2]
        to_template = RBFInterpolator(knots, template[_CLEAR_OF_LIPS], smoothing=1e-4)
        self._cells = np.c_[TO_CELLS(to_template(self._rest[:, :2])), self._rest[:, 2]]
        self._resting_light = self._light(self._rest)

    def offsets(self, weights, sides="LR"):
        """Each vertex's step under these shapes; those that come in pairs act on `sides`."""
        total = np.zeros_like(self._rest)
        for name, weight in weights.items():
            names = [name] if name in self._shapes else [name + _ICT_SIDE[side] for side in sides]
            total += weight * sum(self._shapes[each] for each in names)
        return total

    def steps(self, offsets):
        """The steps of iBUG's 68 points, which lie a little otherwise than ICT's."""
        steps, template = offsets[self._marks, :2], scheme.template()
        own = self._rest[self._marks, 1]
        for lip in (
            *(scheme.UPPER_INNER_LIP, scheme.LOWER_INNER_LIP),
            *(scheme.UPPER_OUTER_LIP, scheme.LOWER_OUTER_LIP),
        ):
            wanted = template[lip, 1] - template[lip[1], 1]
            steps[lip] = np.vander(wanted, 3) @ np.polyfit(own[lip], steps[lip], 2)
        return steps

    def shading(self, offsets):
        """The change in the log luminance of each piece of skin, on the template's grid."""
        change = self._light(self._rest + offsets) - self._resting_light
        plane = masks.blur(_painted(self._cells, self._triangles, change[:, None])[..., 0], 2)
        return _DEEPEST * np.tanh(plane / _DEEPEST)

    def nose_flow(self, offsets, steps):
        """What the skin of the nose does beyond what the landmarks' triangles do to it."""
        dense = _painted(self._cells, self._triangles, offsets[:, :2])
        at_vertices = np.zeros((mesh.PINS[-1] + 1, 2))
        at_vertices[: scheme.COUNT] = steps
        flat = np.c_[GRID.points, np.zeros(len(GRID.points))]
        lag = (_painted(flat, GRID.triangles, at_vertices) - dense)[..., 1::-1] * TO_CELLS.scale
        lag = cv2.resize(lag / 2, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        area, _, zone = nose._layout()  # noqa: SLF001
        return masks.blur(lag[area.slices].clip(-nose.REACH, nose.REACH), 1.5) * zone[..., None]

    def _light(self, solid):
        """Each vertex's log luminance, from its slope and from how deep in a hollow it lies."""
        lit = _AMBIENT + np.maximum(_normals(solid, self._triangles) @ _LAMP, 0)
        cells = (solid + np.array([0.9, 0.7, 0])) * [170, 170, 1]
        seen = _painted(cells, self._triangles, np.c_[solid[:, 2], np.ones(len(solid))])
        near, covered = (
            map_coordinates(masks.blur(plane, _HOLLOW * 170), cells[:, :2].T, order=1)
            for plane in cv2.split(seen)[:2]
        )
        hollow = (near / (covered + 1e-6) - solid[:, 2]).clip(-0.01, 0.03)
        return np.log(lit) - _OCCLUSION * hollow


def _painted(cells, triangles, values):
    """Up to three values a vertex, spread over the triangles that are nearest the viewer."""
    plane = np.zeros((*GRID.window.shape, 3), np.float32)
    _rasterize(plane, cells, triangles, np.pad(values, [(0, 0), (0, 3 - values.shape[1])]))
    return plane
