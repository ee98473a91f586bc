"""MediaPipe's face mesh as a detector."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from napari_fet import scheme
from napari_fet.geometry.alignment import Similarity, as_complex, face_width, fit_similarity
from napari_fet.geometry.warp import resample, shrink
from napari_fet.geometry.window import Window
from napari_fet.landmarks.detectors import hog, mesh_networks, mesh_scheme
from napari_fet.landmarks.detectors.boxes import Hit, as_bytes, distinct
from napari_fet.landmarks.detectors.mesh_mapping import mapping
from napari_fet.landmarks.detectors.mesh_model import MeshModel
from napari_fet.landmarks.detectors.mesh_networks import Placed
from napari_fet.landmarks.detectors.protocol import NO_NUDGE, Fit, Nudges
from napari_fet.pixels import Image, for_opencv
from napari_fet.scheme import Points

_BOX_VIEW = Similarity(1.65, -0.38 - 0.325j)  # the network's view, in a box's unit square
_WIDER_VIEW = Similarity(2, -0.5 - 0.5j)  # upright and centred in this, faces' scores compare
_MARGIN = 1.5  # the view's side, in the mesh's
_FOREHEAD = 0.21  # how far the mesh reaches above the brows, in face widths
_SETTLED = 0.04  # a view that moves by less than this share of its side needs no other look
_LOOKS = 3
_PROFILE = np.sin(np.radians(58))

# Log odds from the small network that proposes faces. It also takes dogs for people, and the
# mesh agrees, but never as firmly; between the two, dlib's HOG detector has a vote.
_WORTH_A_LOOK, _BEYOND_DOUBT, _WITH_HOG, _AT_SECOND_LOOK = -0.5, 2.4, 1.9, 1.7
_ODDS_A_HOG_SCORE = 5  # the mesh doubts a tightly cropped face
_NARROWEST = 0.14  # of the proposing network's view: it may miss a narrower face
_MOST_VIEWS = 30  # beyond this, a HOG scan costs less


@dataclass(frozen=True, eq=False)
class MeshDetector:
    """A `Detector` that gives 68 points, the irises and depth."""

    model: MeshModel
    notes: tuple[str, ...] = ()
    name: str = "mesh"
    look_nudge: float = 0.01

    def find(self, image: Image, smallest: int) -> list[Fit]:
        hits = self._proposals(image, max(image.shape[:2]))
        found = self._faces(image, hits, [], self._is_human)
        # A box is only within a sixth of its face's width, so look a little further than half.
        wanted = smallest or 0.46 * max((face_width(fit.landmarks) for fit in found), default=0)
        side = wanted / _NARROWEST
        if found and np.prod(np.ceil(1.5 * np.array(image.shape[:2]) / side)) <= _MOST_VIEWS:
            finer = self._proposals(image, side) if side < max(image.shape[:2]) else []
            unseen = [hit for hit in finer if not any(map(hit.overlaps, hits))]
            found += self._faces(image, unseen, found, self._is_human)
            hits += unseen
            if not any(hit.score > 0 and _is_new(hit, found) for hit in hits):
                return _wide_enough(found, wanted)
        for hit in hog.search(image, smallest):
            if _is_new(hit, found):
                placed = self.settle(image, _BOX_VIEW.then(hit.box))
                odds = placed.certainty + _ODDS_A_HOG_SCORE * hit.score
                is_face = odds > 0 or hit.score >= hog.BEYOND_DOUBT
                if is_face and not _is_profile(placed) and _is_new(_hit(_fit(placed)), found):
                    found.append(_fit(placed))
        doubtful = [hit for hit in hits if hit.score > 0 and _is_new(hit, found)]
        found += self._faces(image, doubtful, found, self._is_human_at_second_look)
        return _wide_enough(found, wanted)

    def in_box(self, image: Image, box: Similarity) -> Fit:
        return _fit(mesh_networks.place(self.model, image, _BOX_VIEW.then(box)))

    def follow(self, image: Image, expected: Points, nudges: Nudges = NO_NUDGE) -> list[Fit]:
        view = view_of_landmarks(expected)
        views = (
            Similarity(1 + 2 * growth, complex(down - growth, across - growth)).then(view)
            for down, across, growth in nudges / _BOX_VIEW.scale
        )
        return [_fit(mesh_networks.place(self.model, image, each)) for each in views]

    def confirms(self, image: Image, fit: Fit) -> bool:
        return fit.certainty is not None and fit.certainty > 0

    def settle(self, image: Image, view: Similarity) -> Placed:
        """The mesh, placed again from its own outline until that stays where it is."""
        for look in range(_LOOKS):
            placed = mesh_networks.place(self.model, image, view)
            before, view = view, view_of_mesh(placed.vertices)
            change = view.then(before.inverse)
            moved = abs(change.gain - 1) + abs(change.shift + (change.gain - 1) * (0.5 + 0.5j))
            if look and (moved < _SETTLED or placed.certainty < 0):
                break
        return placed

    def _proposals(self, image: Image, side: float) -> list[Hit]:
        """The likely faces in square views of that side, which overlap by a third."""
        whole = Window(0, 0, *image.shape[:2])
        reduced, cells = shrink(for_opencv(image), whole, _halvings(side))
        to_cells = Similarity(1 / cells.step, -complex(*cells.origin) / cells.step)
        starts = (
            np.linspace(0, spare, int(np.ceil(1.5 * spare / side)) + 1)
            if spare > 0
            else [spare / 2]
            for spare in np.array(whole.shape) - side
        )
        hits = []
        for top, left in product(*starts):
            view = Similarity(side, complex(top, left)).then(to_cells)
            hits += mesh_networks.propose(self.model, reduced, view, _WORTH_A_LOOK)
        return distinct([Hit(hit.box.then(to_cells.inverse), hit.score) for hit in hits])

    def _faces(
        self,
        image: Image,
        hits: list[Hit],
        known: list[Fit],
        is_human: Callable[[Image, Similarity], bool],
    ) -> list[Fit]:
        """The fits of those proposals that are people's faces, and not `known` already."""
        fits: list[Fit] = []
        for hit in hits:
            placed = self.settle(image, _BOX_VIEW.then(hit.box))
            if placed.certainty > 0 and not _is_profile(placed):
                fit, view = _fit(placed), view_of_mesh(placed.vertices)
                if _is_new(_hit(fit), known + fits) and is_human(image, view):
                    fits.append(fit)
        return fits

    def _is_human(self, image: Image, view: Similarity, least: float = _WITH_HOG) -> bool:
        own = Hit(_BOX_VIEW.inverse.then(view), 0)
        again = mesh_networks.propose(self.model, image, _WIDER_VIEW.then(view), 0)
        score = max((hit.score for hit in again if hit.overlaps(own)), default=0)
        if score >= _BEYOND_DOUBT:
            return True
        chip = resample(image, Similarity(1 / 150).then(view), (150, 150), grey=True)
        _, votes, _ = hog.scanner().run(as_bytes(chip), 0, -1)
        return bool(votes) and score + max(votes) >= least

    def _is_human_at_second_look(self, image: Image, view: Similarity) -> bool:
        """Neither voter is symmetric, so a face may pass only in the mirror."""
        to_view = Similarity(1 / 256).then(_WIDER_VIEW)
        chip = resample(image, to_view.then(view), (256, 256))
        sides = chip, np.ascontiguousarray(chip[:, ::-1])
        return any(self._is_human(side, to_view.inverse, _AT_SECOND_LOOK) for side in sides)


def _halvings(side: float) -> int:
    """By how much to shrink a picture once, for all of its views of that side."""
    return 2 ** int(np.log2(max(side / mesh_networks.FINDER_SIDE, 1)))


def _fit(placed: Placed) -> Fit:
    return fit_of(placed.vertices)._replace(certainty=placed.certainty)


def fit_of(vertices: mesh_scheme.Vertices) -> Fit:
    points = mapping()(vertices)
    return Fit(points[:, :2], vertices[mesh_scheme.IRISES, :2], points[:, 2])


def _hit(fit: Fit) -> Hit:
    return Hit(fit_similarity(scheme.template(), fit.landmarks), 0)


def _is_new(hit: Hit, fits: list[Fit]) -> bool:
    return not any(hit.overlaps(_hit(fit)) for fit in fits)


def _is_profile(placed: Placed) -> bool:
    return abs(mesh_scheme.turn(mesh_scheme.head_axes(placed.vertices))) > _PROFILE


def _wide_enough(fits: list[Fit], wanted: float) -> list[Fit]:
    return [fit for fit in fits if face_width(fit.landmarks) > 0.7 * wanted]


def view_of_mesh(vertices: mesh_scheme.Vertices) -> Similarity:
    points = vertices[:, :2]
    return _view(points, points[mesh_scheme.LEFT_EYE_OUTER], points[mesh_scheme.RIGHT_EYE_OUTER])


def view_of_landmarks(landmarks: Points) -> Similarity:
    left, right = (landmarks[eye].mean(axis=0) for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE))
    up = (right - left)[::-1] * [-1, 1] / np.linalg.norm(right - left)
    brows = landmarks[[scheme.LEFT_BROW_MIDDLE, scheme.RIGHT_BROW_MIDDLE]].mean(axis=0)
    return _view(np.r_[landmarks, [brows + up * _FOREHEAD * face_width(landmarks)]], left, right)


def _view(points: Points, left_eye: Points, right_eye: Points) -> Similarity:
    """The square that the network expects round these points: level with the eyes."""
    turn = Similarity(complex(np.exp(1j * np.angle(as_complex(right_eye - left_eye) / 1j))))
    upright = turn.inverse(points)
    low, high = upright.min(axis=0), upright.max(axis=0)
    side = max(_MARGIN * (high - low).max(), 1)
    return Similarity(side, complex(*((low + high - side) / 2))).then(turn)
