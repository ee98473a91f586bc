"""Reasons to doubt a transfer, each with a sentence and something to look at."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from napari_fet import pixels, scheme
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.panels import View, mesh_lines, outline_lines
from napari_fet.static.aligned import TITLES
from napari_fet.static.applying import Transfer
from napari_fet.static.motion.lips import opening
from napari_fet.static.motion.pose import facing
from napari_fet.static.paper import Mix

_MOST_STRETCH = 3.0
_VISIBLE_AREA = 4e-4  # of the face's width squared; a smaller triangle's faults do not show
_MOST_TURN, _MOST_NOD = 45, 30  # degrees
_WIDEST_NEUTRAL = 0.66  # the mouth's width, as a share of that between the eyes' outer corners


@dataclass(frozen=True, eq=False)
class Finding:
    """One fault. `severity` runs to 1, and `view` lies in the picture `role`, or the `result`."""

    name: str
    sentence: str
    severity: float
    view: View
    role: str = "result"


def diagnose(transfer: Transfer) -> list[Finding]:
    """What is wrong with a transfer, worst first. A sound one has no findings."""
    checks = (_turned_over, _stretched, _wild_weights, _clipped, _turned_heads, _not_neutral)
    return sorted((each for check in checks for each in check(transfer)), key=lambda f: -f.severity)


def _skin_triangles(transfer: Transfer) -> np.ndarray:
    """Triangles of the face that are large enough to see, less those that open and shut."""
    aligned = transfer.aligned
    triangles = aligned.triangles
    chosen = mesh.within(triangles, np.arange(mesh.PINS[0]))
    for outline in (
        scheme.GROUPS["lips"],
        np.r_[scheme.GROUPS["eye"], mesh.LASHES, mesh.UNDER_BROWS],
    ):
        chosen &= ~mesh.within(triangles, outline)
    chosen &= (
        np.abs(mesh.signed_areas(aligned.points, triangles)) > _VISIBLE_AREA * aligned.width**2
    )
    return triangles[chosen]


def _turned_over(transfer: Transfer) -> Iterator[Finding]:
    triangles = _skin_triangles(transfer)
    for role, points in transfer.aligned.vertices.items():
        if points is None:
            continue
        areas = mesh.signed_areas(points, triangles)
        if len(over := triangles[areas < -0.15 * np.abs(areas).mean()]):
            name = f"{TITLES[role]} turned-over triangles"
            sentence = (
                f"{TITLES[role]}: the mesh is turned over in {len(over)} of its triangles, so skin "
                "is mirrored. Landmarks there have crossed, or that side is hidden."
            )
            view = View(name, mesh_lines(points, over), "lines", colour="red")
            yield Finding(name, sentence, min(0.4 + 0.1 * len(over), 1), view, role)


def _stretched(transfer: Transfer) -> Iterator[Finding]:
    aligned, triangles = transfer.aligned, _skin_triangles(transfer)
    before, after = (
        p[triangles[:, 1:]] - p[triangles[:, :1]] for p in (aligned.start, aligned.points)
    )
    shrinking = np.linalg.svd(np.linalg.solve(after, before), compute_uv=False) + 1e-9
    stretch = np.maximum(shrinking[:, 0], 1 / shrinking[:, 1])
    if (bad := stretch > _MOST_STRETCH).any():
        sentence = (
            f"The skin is stretched or squeezed over {_MOST_STRETCH:.0f} times in {bad.sum()} of "
            "the triangles, which smears it. Check their landmarks, or lower the strength."
        )
        view = View(
            "Stretched triangles",
            mesh_lines(aligned.points, triangles[bad]),
            "lines",
            colour="orange",
        )
        yield Finding(view.name, sentence, min(0.2 + 0.1 * bad.sum(), 0.9), view)


def _wild_weights(transfer: Transfer) -> Iterator[Finding]:
    blend = transfer.blend
    if not isinstance(blend, Mix):
        return  # a factor on a difference may pass 1, but a share of a mixture may not
    wild = np.zeros(blend.window.shape, np.float32)
    for band, weight in blend.weights.items():
        outside = np.abs(np.atleast_3d(weight) - 0.5).max(axis=2) > 0.5001
        wild = np.maximum(
            wild, masks.regrid(outside.astype(np.float32), blend.band_window(band), blend.window)
        )
    flags = (wild > 0.4) & (blend.mask > 0)
    if flags.any():
        share = flags.sum() / np.count_nonzero(blend.mask)
        sentence = (
            f"Weights leave 0 to 1 on {share:.2%} of the face, where equation 6 subtracts the "
            "target. Lower the epsilons, the gains or the strength."
        )
        view = View("Weights outside 0 to 1", flags.astype(np.float32), "flag", blend.window)
        yield Finding(view.name, sentence, min(0.1 + 2 * share, 0.8), view)


def _clipped(transfer: Transfer) -> Iterator[Finding]:
    aligned = transfer.aligned
    window = aligned.face_window
    result = pixels.for_opencv(pixels.colour_channels(transfer.image)[window.slices])
    warped = transfer.warped_target[window.inside(aligned.window).slices]
    channels = 3 if warped.ndim == 3 else 1
    low, high = ((share * aligned.white,) * channels for share in (0.002, 0.998))
    flags = cv2.inRange(warped, low, high) > cv2.inRange(result, low, high)
    if (share := np.count_nonzero(flags) / flags.size) > 0.003:
        sentence = (
            f"{share:.1%} of the face was pushed to pure black or white, and lost its texture. "
            "Lower the strength or the gains."
        )
        view = View("Clipped pixels", flags.astype(np.float32), "flag", window)
        yield Finding(view.name, sentence, min(0.1 + 10 * share, 0.8), view)


def _turned_heads(transfer: Transfer) -> Iterator[Finding]:
    for role, face in transfer.aligned.faces.items():
        if face is None:
            continue
        landmarks = face.landmarks
        nod, turn = np.abs(np.degrees(np.arcsin(facing(landmarks))))
        if (excess := max(turn / _MOST_TURN, nod / _MOST_NOD)) > 1:
            name = f"{TITLES[role]} turned too far"
            sentence = (
                f"{TITLES[role]}: the head is turned about {turn:.0f}° and tipped {nod:.0f}°, "
                "so part of the face is hidden. Use a more frontal picture, or the source's shape."
            )
            view = View(name, outline_lines(landmarks), "lines", colour="magenta")
            yield Finding(name, sentence, min(0.4 * excess, 0.9), view, role)


def _not_neutral(transfer: Transfer) -> Iterator[Finding]:
    for role in ("neutral", "target"):
        if (face := transfer.aligned.faces[role]) is None:
            continue
        landmarks = face.landmarks
        mouth, eyes = np.linalg.norm(landmarks[[54, 45]] - landmarks[[48, 36]], axis=1)
        lids = np.linalg.norm(landmarks[scheme.UPPER_LIDS] - landmarks[scheme.LOWER_LIDS], axis=1)
        signs = {
            "the mouth is open": opening(landmarks) > 0.08,
            "the mouth is as wide as a smile": mouth > _WIDEST_NEUTRAL * eyes,
            "the eyes are shut": lids.mean() < 0.035 * eyes,
        }
        if seen := [sign for sign, shown in signs.items() if shown]:
            name = f"{TITLES[role]} is not neutral"
            effect = (
                "Too little motion is measured" if role == "neutral" else "The motion adds to it"
            )
            sentence = f"{TITLES[role]} does not look neutral: {' and '.join(seen)}. {effect}."
            view = View(name, outline_lines(landmarks), "lines", colour="yellow")
            yield Finding(name, sentence, 0.3 + 0.2 * len(seen), view, role)
