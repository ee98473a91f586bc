"""One pixel followed through the transfer."""

from dataclasses import dataclass

import numpy as np

from napari_fet.geometry import mesh
from napari_fet.scheme import Points
from napari_fet.static.applying import Transfer
from napari_fet.views.equations import worked_equations


@dataclass(frozen=True, eq=False)
class Probe:
    """A triangle's number, its corners by role and on the `result`, and the blend in words."""

    triangle: int
    corners: dict[str, Points]
    position: Points
    text: str


def probe(transfer: Transfer, role: str, position: Points, band: str) -> Probe | None:
    """What happens at `position` in the picture `role`, or in the `result`; None off the mesh."""
    aligned, blend = transfer.aligned, transfer.blend
    shapes = {each: found for each, found in aligned.vertices.items() if found is not None}
    shapes["result"] = aligned.points
    triangle = mesh.triangle_at(shapes[role], aligned.triangles, position)
    if triangle is None:
        return None
    corners = {each: shape[aligned.triangles[triangle]] for each, shape in shapes.items()}
    shares = np.linalg.lstsq(np.r_[corners[role].T, [[1, 1, 1]]], [*position, 1])[0]
    landed = shares @ corners["result"]
    text = f"Pixel ({landed[0]:.0f}, {landed[1]:.0f})"
    if blend is None:
        return Probe(triangle, corners, landed, text + "\nThe warp alone moves this pixel.")
    cells = [window.cell_at(landed) for window in (blend.band_window(band), blend.window)]
    if cells[0] is None or cells[1] is None:
        return Probe(triangle, corners, landed, text + "\nOutside the face: only the warp acts.")
    text += f", {band}, mask {blend.mask[cells[1]]:.2f}\n"
    text += "\n".join(worked_equations(blend, band, cells[0]))
    return Probe(triangle, corners, landed, text)
