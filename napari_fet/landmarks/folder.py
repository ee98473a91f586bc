"""Going through a folder of pictures: marks, loading ahead, and the worst first."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from napari_fet.errors import InputError
from napari_fet.io.files import StrPath
from napari_fet.io.folders import pictures_to_use
from napari_fet.io.pictures import read_picture
from napari_fet.landmarks import suspects
from napari_fet.landmarks.belonging import verdicts
from napari_fet.landmarks.corrections import CorrectionStore, corrections_file, saved_records
from napari_fet.landmarks.orphans import signature_of
from napari_fet.landmarks.reading import FoundFaces, find_faces, read_faces
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.landmarks.sidecars import imported_landmarks, landmark_files

TO_DO, STARTED, DONE, REJECTED = "to do", "started", "done", "rejected"
CLOSED = (DONE, REJECTED)
OFFER = "Or press Detect again, which leaves that file as it is."
_WORKERS = min(os.cpu_count() or 1, 4)

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[Iterator[Any], int], Iterable[Any]]
"""Wraps a job's steps, and is told their number."""


def no_progress(steps: Iterator[Any], _total: int) -> Iterator[Any]:
    return steps


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in order, from a few threads that stay only a little ahead of the reader."""
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(_WORKERS) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > _WORKERS:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def pictures_of(paths: Iterable[StrPath]) -> list[Path]:
    """Each path once, with a folder standing for its pictures, or else its subfolders'."""
    pictures: list[Path] = []
    for path in map(Path, paths):
        found = (pictures_to_use(path) or pictures_to_use(path, True)) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: there are no pictures in this folder. Choose another.")
        pictures += found
    return list(dict.fromkeys(pictures))


def mark_of(picture: StrPath) -> str:
    """From the picture's saved corrections: `TO_DO`, or `STARTED` while any face is open.

    After that it is `DONE`, or `REJECTED` if no face is left.
    """
    try:
        records = saved_records(picture)
        if not records:
            return REJECTED if corrections_file(picture) and not _has_faces(picture) else TO_DO
        signed = {record.signature for record in records} - {None}
        is_rewritten = signed and signed != {signature_of(Path(picture))}
        if is_rewritten and any(v.cause for v in verdicts(read_picture(picture).image, records)):
            return TO_DO
    except InputError:
        return TO_DO  # the cause is given when the picture is opened
    if any(record.is_open for record in records):
        return STARTED
    return DONE if any(record.done for record in records) else REJECTED


def _has_faces(picture: StrPath) -> bool:
    try:
        return imported_landmarks(picture) is not None
    except InputError:
        return False


def reject_picture(picture: StrPath, is_rejected: bool = True) -> None:
    """Rule out a picture that has no face, or cannot be read; or take that back."""
    store = CorrectionStore(picture)
    if is_rejected:
        store.save([replace(record, done=False, rejected=True) for record in store.known])
    else:
        store.forget_if_empty()


def to_work_on(picture: Path, **settings: Any) -> FoundFaces:
    """`read_faces`, but a landmark file that cannot be used leaves a picture with no faces."""
    image, profile = read_picture(picture)
    try:
        return find_faces(image, picture, profile=profile, **settings)
    except InputError as refusal:
        return FoundFaces(image, (), picture, profile, warnings=(f"{refusal} {OFFER}",))


def worst_face(picture: StrPath, **settings: Any) -> tuple[float, int]:
    """The suspicion and index of a picture's worst face; infinite if none can be read or found."""
    try:
        found = read_faces(picture, **settings)
    except InputError:
        return float("inf"), 0
    scores, chosen = [], DetectionSettings.from_mapping(settings)
    for record in found.records:
        unsteady = suspects.unsteadiness(found.image, record, chosen.predictor, chosen.detector)
        scores.append(
            suspects.face_suspicion(suspects.suspicion(record, unsteady)) * record.is_open
        )
    return max(((score, index) for index, score in enumerate(scores)), default=(float("inf"), 0))


class Preloader:
    """Reads the pictures that come next, and finds their faces, while one is being corrected."""

    def __init__(self, **settings: Any) -> None:
        self.settings = settings
        self._pool = ThreadPoolExecutor(1)
        self._ahead: dict[Path, Future[FoundFaces]] = {}
        self._lock = threading.Lock()

    def load(self, picture: Path) -> FoundFaces:
        """The picture and its faces, as `to_work_on` would give them now."""
        with self._lock:
            future = self._ahead.get(picture)
        if future is None or future.cancel() or future.exception():
            return to_work_on(picture, **self.settings)
        found = future.result()
        try:
            if not (found.file or landmark_files(picture)):
                return found
            # Landmark files are quick to read, and may have been saved since.
            return find_faces(found.image, picture, profile=found.profile, **self.settings)
        except InputError:
            return to_work_on(picture, **self.settings)

    def keep(self, pictures: Sequence[Path]) -> None:
        """Load these, the first first, and forget all others."""
        with self._lock:
            before, self._ahead = self._ahead, {}
            for picture in dict.fromkeys(pictures):
                future = before.pop(picture, None)
                if future is None or future.cancelled():
                    future = self._pool.submit(read_faces, picture, **self.settings)
                self._ahead[picture] = future
        for future in before.values():
            future.cancel()
