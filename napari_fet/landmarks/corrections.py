"""The one store of corrections, which loses nobody's.

Its key is a picture's or a clip's path, or for pixels with no file what `places` gives instead.
"""

import glob
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from napari_fet.errors import InputError, OutputError
from napari_fet.io.files import StrPath, write_bytes
from napari_fet.io.formats import ljson
from napari_fet.io.landmarks import absolute, free_copy_name, keep_copy, parse_file
from napari_fet.io.locks import locked
from napari_fet.io.record import FaceRecord
from napari_fet.landmarks.orphans import saved_under_other_names, signature_of
from napari_fet.landmarks.places import choose_folder, places

__all__ = ["CorrectionStore", "choose_folder", "corrections_file", "kept_copies", "saved_records"]

logger = logging.getLogger(__name__)


def _age(path: Path) -> int:
    return -path.stat().st_mtime_ns


def corrections_file(key: StrPath) -> Path | None:
    """The file with the latest corrections, also if they were saved under an earlier name."""
    candidates = (*places(key), *saved_under_other_names(key))
    return min(filter(os.path.isfile, candidates), key=_age, default=None)


def saved_records(key: StrPath) -> list[FaceRecord]:
    path = corrections_file(key)
    return parse_file(path) if path else []


def kept_copies(key: StrPath) -> list[Path]:
    """The versions that were set aside when something replaced them, the latest first."""
    homes = dict.fromkeys([*places(key), *saved_under_other_names(key)])
    copies = (home.parent.glob(f"{glob.escape(home.stem)}.kept-*.ljson") for home in homes)
    return sorted((copy for each in copies for copy in each), key=lambda at: (_age(at), at))


class CorrectionStore:
    """Saves the faces of one picture, or the corrected frames of one clip or stack.

    Parameters
    ----------
    key
        What the corrections are of.
    known
        The records that editing starts from; by default, those saved now.
    stale
        Saved records that no longer fit the pixels. The next save sets them aside in a copy.
    """

    def __init__(
        self,
        key: StrPath,
        known: Sequence[FaceRecord] | None = None,
        stale: Iterable[FaceRecord] = (),
    ) -> None:
        self.key = absolute(key)
        self.known = list(saved_records(key) if known is None else known)
        self._stale = set(stale)

    def save(
        self, records: Sequence[FaceRecord], replaced: Sequence[FaceRecord] = ()
    ) -> tuple[Path, Path | None]:
        """Save the faces atomically, keeping what others have saved meanwhile.

        `replaced` are a person's points that these take the place of; they get a file of their own.

        Returns
        -------
        The file, and the copy of what it held, if some of that could not stay in it.
        """
        path, *_, last_resort = places(self.key)
        try:
            copy = self._write(path, records, replaced)
        except OutputError as error:
            is_news = corrections_file(self.key) != last_resort
            path, copy = last_resort, self._write(last_resort, records, replaced)
            if is_news:
                logger.warning("%s The corrections are saved as %s instead.", error, path)
        if copy:
            logger.warning("%s held other corrections; they are kept as %s.", path, copy)
        self.known = list(records)
        return path, copy

    def forget_if_empty(self) -> None:
        """Take back a save of no faces, so that the detector is asked again."""
        if path := corrections_file(self.key):
            with locked(path):
                if not parse_file(path):
                    try:
                        path.unlink()
                    except OSError as error:
                        raise OutputError(
                            f"{path}: {error.strerror}. Remove it by hand."
                        ) from error

    def _write(
        self, path: Path, records: Sequence[FaceRecord], replaced: Sequence[FaceRecord]
    ) -> Path | None:
        signature = signature_of(self.key)

        def encoded(faces: Sequence[FaceRecord]) -> bytes:
            return ljson.encode([replace(one, picture=None, signature=signature) for one in faces])

        with locked(path):
            current = corrections_file(self.key)
            try:
                merged, clash = self._merged(records, parse_file(current) if current else [])
            except InputError:
                merged, clash = list(records), True
            copy = keep_copy(current, like=path) if current and clash else None
            if current != path and path.is_file():  # older than `current`, and not merged
                keep_copy(path)
            if replaced:
                write_bytes(free_copy_name(path), encoded(replaced))
            write_bytes(path, encoded(merged))
        return copy

    def _merged(
        self, ours: Sequence[FaceRecord], on_disk: list[FaceRecord]
    ) -> tuple[list[FaceRecord], bool]:
        """Our faces with those that only others changed, and whether any of theirs gives way."""
        merged, known, clash = list(ours), set(self.known), False
        in_frame = defaultdict(list)
        for index, record in enumerate(ours):
            in_frame[record.frame].append(index)
        for theirs in on_disk:
            if theirs in known:
                continue
            twins = (index for index in in_frame[theirs.frame] if ours[index].is_same_face(theirs))
            if theirs in self._stale:
                clash = True
            elif (twin := next(twins, None)) is None:
                merged.append(theirs)
            elif ours[twin] in known:
                merged[twin] = theirs
            else:
                clash |= theirs != ours[twin] and theirs.is_trusted
        return merged, clash
