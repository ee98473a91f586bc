"""The default method's steps, each shown as the change in light that it handed on."""

from napari_fet import scheme
from napari_fet.geometry.panels import Panel, View
from napari_fet.geometry.window import Window
from napari_fet.pixels import Plane
from napari_fet.scheme import Points
from napari_fet.static.applying import Transfer
from napari_fet.static.detail.extraction import RAW
from napari_fet.static.detail.grid import COARSE_CELLS, grid_of
from napari_fet.static.shading import Shading

SENTENCE = (
    "The change in light as each step of the detail method left it: first on the template's "
    "shape, and from likeness on, on the result's. Red is brighter and blue darker. Skip a step "
    "to see what it is for."
)
CAPTIONS = {
    RAW: "Expression less neutral",
    "nose": "nose: brought into register",
    "lighting": "lighting: no change of lamp",
    "slip": "slip: no moles or stubble",
    "shadows": "shadows: none that moved",
    "strain": "strain: only on pressed skin",
    "skin": "skin: no hair, rims or eyes",
    "smoothing": "smoothing: along lines",
    "likeness": "likeness: not the source's face",
    "noise": "noise: bands weighed",
    "highlights": "highlights: held down",
}
_ON_RESULT = ("likeness", "noise", "highlights")
_LIMITS = (-0.3, 0.3)  # one scale for all, in log luminance


def step_panels(transfer: Transfer) -> list[Panel]:
    """A panel for each step that was taken, and whose plane is at hand."""
    blend = transfer.blend
    if not isinstance(blend, Shading) or transfer.settings.method != "detail":
        return []
    on_result = blend.window.local(transfer.landmarks)
    return [
        _panel(name, plane, on_result if name in _ON_RESULT else _on_template(plane))
        for name, plane in blend.steps.items()
        if plane is not None
    ]


def _on_template(plane: Plane) -> Points:
    coarse = grid_of(COARSE_CELLS)
    return coarse.points[: scheme.COUNT] * plane.shape[1] / coarse.tight.shape[1]


def _panel(name: str, plane: Plane, landmarks: Points) -> Panel:
    view = View(f"Step {name}", plane, "signed", limits=_LIMITS)
    return Panel(CAPTIONS[name], Window(0, 0, *plane.shape), (view,), landmarks)
