"""Reasons to doubt a transfer or its inputs, each with a sentence and something to look at."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from napari_fet import pixels, scheme
from napari_fet.face import Face
from napari_fet.geometry import masks, mesh
from napari_fet.geometry.alignment import face_width
from napari_fet.geometry.panels import View, mesh_lines, outline_lines
from napari_fet.landmarks.person import are_two_people
from napari_fet.static.aligned import TITLES, Weighted
from napari_fet.static.gesture import Neutral
from napari_fet.static.motion import Motion
from napari_fet.static.motion.lips import opening
from napari_fet.static.motion.pose import apart, facing
from napari_fet.static.paper import Mix
from napari_fet.static.settings import TransferSettings
from napari_fet.static.turned import far_side_lost

if TYPE_CHECKING:
    from napari_fet.static.applying import Transfer

_MOST_STRETCH = 3.0
_VISIBLE_AREA = 4e-4  # of the face's width squared; a smaller triangle's faults do not show
_MOST_TURN, _MOST_NOD = 45, 30  # degrees
_WIDEST_NEUTRAL = 0.66  # the mouth's width, as a share of that between the eyes' outer corners
_CHIN = scheme.JAW[6:-6]
_MOST_CUT = 0.02  # face widths; less may be the detector's error
_MOSTLY = 0.6  # of a far side that was mirrored in, or of the shading that was held back
_OTHER_POSE = 0.14  # see `apart`; two frontal portraits differ by less

Sources = Sequence[Sequence[Face | None]]
"""For each person, the neutral face, or None if there is no picture of it, and then the others."""

logger = logging.getLogger(__name__)
# A batch or a slider checks one pair many times.
_are_two: WeakKeyDictionary[Face, WeakKeyDictionary[Face, bool]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Finding:
    """One fault. `severity` runs to 1, and `view` lies in the picture `role`, or the `result`."""

    name: str
    sentence: str
    severity: float
    view: View
    role: str = "result"


def diagnose(transfer: "Transfer", sources: Sources | None = None) -> list[Finding]:
    """What is wrong with a transfer, worst first. A sound one has no findings.

    An animation's frame is given the `sources` that its own pictures were made from.
    """
    aligned = transfer.aligned
    sources = sources_of(aligned.gestures) if sources is None else sources
    checks = (_turned_over, _stretched, _wild_weights, _clipped)
    of_result = (each for check in checks for each in check(transfer))
    of_inputs = diagnose_inputs(sources, aligned.target, transfer.rest is not None)
    of_source = diagnose_extraction(aligned.gestures, aligned.settings, aligned.target)
    return _worst_first([*of_result, *of_source, *of_inputs])


def diagnose_source(gestures: Weighted) -> list[Finding]:
    """Those of the findings that need no target."""
    return _worst_first([*diagnose_extraction(gestures), *diagnose_inputs(sources_of(gestures))])


def diagnose_extraction(
    gestures: Weighted, settings: TransferSettings | None = None, target: Face | None = None
) -> list[Finding]:
    """What the photographs could not give, so that it was made up or left out."""
    settings, findings = settings or TransferSettings(), dict[str, Finding]()
    if settings.method == "warp" or not settings.strength * settings.shading_strength:
        return []
    for weight, gesture in gestures:
        if not (weight and (source := gesture.photographs)):
            continue
        found = list[Finding]()
        if settings.shape == "target":
            found += _mirrored(source.expressive, target)
        if settings.method == "detail" and gesture.creases(settings.skip).doubt > _MOSTLY:
            found += [_without_shading(source.expressive, gesture.motion)]
        findings |= {each.name: each for each in found}
    return _worst_first(findings.values())


def diagnose_inputs(
    sources: Sources, target: Face | None = None, is_replaced: bool = False
) -> list[Finding]:
    """Those of the findings that need no result.

    A target whose own expression `is_replaced` is meant to keep some of it at a low strength.
    """
    findings = list[Finding]()
    shown = [(TITLES["target"], "target", target)] if target else []
    for number, (neutral, *others) in enumerate(sources, 1):
        whose = f"Source {number}" if len(sources) > 1 else "Source"
        shown += [(f"{whose} neutral", "neutral", neutral)] if neutral else []
        for place, face in enumerate(filter(None, others), 2):
            title = f"{whose} keyframe {place}" if len(others) > 1 else f"{whose} expression"
            shown.append((title, "expression", face))
            findings += _somebody_else(title, face, neutral) if neutral else []
    for title, role, face in shown:
        findings += (*_turned(title, role, face), *_cut_off(title, role, face))
        if role == "neutral" or (role == "target" and not is_replaced):
            findings += _not_neutral(title, role, face)
    return _worst_first(findings)


def sources_of(gestures: Weighted) -> Sources:
    """The photographs behind an expression. A stored one was checked when it was extracted."""
    people: dict[Neutral, dict[Face, None]] = {}
    for source in filter(None, (gesture.photographs for _, gesture in gestures)):
        same = next((rest for rest in people if rest.face is source.neutral), source.rest)
        people.setdefault(same, {})[source.expressive] = None
    return [[None if rest.is_estimated else rest.face, *others] for rest, others in people.items()]


def warn_of(findings: Iterable[Finding]) -> None:
    for finding in findings:
        logger.warning("%s", finding.sentence)


def _worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.severity)


def _skin_triangles(transfer: "Transfer") -> np.ndarray:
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


def _turned_over(transfer: "Transfer") -> Iterator[Finding]:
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


def _stretched(transfer: "Transfer") -> Iterator[Finding]:
    aligned, triangles = transfer.aligned, _skin_triangles(transfer)
    before, after = (
        p[triangles[:, 1:]] - p[triangles[:, :1]] for p in (aligned.start, aligned.points)
    )
    shrinking = np.linalg.svd(np.linalg.solve(after, before), compute_uv=False) + 1e-9
    # A raised lip does fold away the skin under the nose.
    may_fold = mesh.within(triangles, np.r_[scheme.NOSE_BASE, scheme.GROUPS["lips"]])
    stretch = np.maximum(shrinking[:, 0] * ~may_fold, 1 / shrinking[:, 1])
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


def _wild_weights(transfer: "Transfer") -> Iterator[Finding]:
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


def _clipped(transfer: "Transfer") -> Iterator[Finding]:
    aligned = transfer.aligned
    window = aligned.face_window
    result = pixels.for_opencv(pixels.colour_channels(transfer.image)[window.slices])
    warped = transfer.warped_target[window.inside(aligned.window).slices]
    channels = 3 if warped.ndim == 3 else 1
    low, high = ((share * aligned.white,) * channels for share in (0.002, 0.998))
    flags = cv2.inRange(warped, low, high) > cv2.inRange(result, low, high)
    lips = window.local(transfer.landmarks[scheme.INNER_LIPS])
    # The inside of a mouth may well be black, and its teeth white.
    flags &= masks.draw(window.shape, [lips], 0.02 * aligned.width) == 0
    if (share := np.count_nonzero(flags) / flags.size) > 0.003:
        sentence = (
            f"{share:.1%} of the face was pushed to pure black or white, and lost its texture. "
            "Lower the strength or the gains."
        )
        view = View("Clipped pixels", flags.astype(np.float32), "flag", window)
        yield Finding(view.name, sentence, min(0.1 + 10 * share, 0.8), view)


def _somebody_else(title: str, face: Face, neutral: Face) -> Iterator[Finding]:
    known = _are_two.setdefault(face, WeakKeyDictionary())
    if neutral not in known:
        known[neutral] = are_two_people(neutral, face)
    if known[neutral]:
        name = f"{title} is somebody else"
        sentence = (
            f"{title} seems to show a different person from the neutral picture, so what differs "
            "between their faces is taken for an expression. Use pictures of one person."
        )
        view = View(name, outline_lines(face.landmarks), "lines", colour="red")
        yield Finding(name, sentence, 0.95, view, "expression")


def _turned(title: str, role: str, face: Face) -> Iterator[Finding]:
    nod, turn = np.abs(np.degrees(np.arcsin(facing(face.landmarks))))
    if (excess := max(turn / _MOST_TURN, nod / _MOST_NOD)) > 1:
        name = f"{title} turned too far"
        sentence = (
            f"{title}: the head is turned about {turn:.0f}° and tipped {nod:.0f}°, "
            "so part of the face is hidden. Use a more frontal picture, or the source's shape."
        )
        view = View(name, outline_lines(face.landmarks), "lines", colour="magenta")
        yield Finding(name, sentence, min(0.4 * excess, 0.9), view, role)


def _cut_off(title: str, role: str, face: Face) -> Iterator[Finding]:
    chin, size = face.landmarks[_CHIN], np.array(face.image.shape[:2])
    beyond = np.maximum(-chin, chin - size + 1).max() / face_width(face.landmarks)
    if beyond > _MOST_CUT and not face.is_part:
        name = f"{title} has no chin"
        sentence = (
            f"{title}: the chin is outside the picture, so the jaw's points are a guess. Use a "
            "picture that shows the whole face."
        )
        view = View(name, outline_lines(face.landmarks), "lines", colour="orange")
        yield Finding(name, sentence, min(0.2 + 2 * beyond, 0.8), view, role)


def _mirrored(face: Face, target: Face | None) -> Iterator[Finding]:
    shown = target.landmarks if target else scheme.template()
    if far_side_lost(face.landmarks, shown) > _MOSTLY:
        sentence = (
            "Source expression: the head is turned so far that its near side was mirrored for the "
            "far one. The creases of a wink or a smirk are doubled or lost. Use a more frontal "
            "picture."
        )
        view = View("Source is mirrored", outline_lines(face.landmarks), "lines", colour="magenta")
        yield Finding(view.name, sentence, 0.3, view, "expression")


def _without_shading(face: Face, motion: Motion) -> Finding:
    has_moved = motion.seen and apart(*motion.seen) > _OTHER_POSE
    cause = "turn or tilt of the head" if has_moved else "light on the skin"
    sentence = (
        f"Source expression: the {cause} is not that of the neutral picture, so much of the "
        "shading was left out, and the result may look flat. Use one pose and one light."
    )
    view = View("Source lost its shading", outline_lines(face.landmarks), "lines", colour="cyan")
    return Finding(view.name, sentence, 0.35, view, "expression")


def _not_neutral(title: str, role: str, face: Face) -> Iterator[Finding]:
    points = face.landmarks
    mouth = np.linalg.norm(points[scheme.RIGHT_MOUTH_CORNER] - points[scheme.LEFT_MOUTH_CORNER])
    eyes = np.linalg.norm(points[scheme.RIGHT_EYE_OUTER] - points[scheme.LEFT_EYE_OUTER])
    lids = np.linalg.norm(points[scheme.UPPER_LIDS] - points[scheme.LOWER_LIDS], axis=1)
    signs = {
        "the mouth is open": opening(points) > 0.08,
        "the mouth is as wide as a smile": mouth > _WIDEST_NEUTRAL * eyes,
        "the eyes are shut": lids.mean() < 0.035 * eyes,
    }
    if seen := [sign for sign, shown in signs.items() if shown]:
        name = f"{title} is not neutral"
        effect = "Too little motion is measured" if role == "neutral" else "The motion adds to it"
        sentence = f"{title} does not look neutral: {' and '.join(seen)}. {effect}."
        view = View(name, outline_lines(points), "lines", colour="yellow")
        yield Finding(name, sentence, 0.3 + 0.2 * len(seen), view, role)
