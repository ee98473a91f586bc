"""What a batch has written, so that it can resume, and replaces no one else's file.

A file is entered before it is put in place, and its earlier entry stays until afterwards.
Whenever the process is killed, the file that is there has an entry.
"""

import errno
import hashlib
import json
import logging
import os
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from napari_fet.errors import OutputError
from napari_fet.io.files import atomic, write_error
from napari_fet.io.locks import supports_locks

VERSION = 1
FIRST_RELEASE = "0.1.0"
_PATIENCE = 3  # seconds to wait for a run that is just ending
_SCHEMA = f"""
BEGIN;
CREATE TABLE files (name, sha256, size, modified, partial, key, facts, thumbnail);
CREATE INDEX files_by_name ON files (name);
CREATE TABLE faces (key PRIMARY KEY, facts, thumbnail);
PRAGMA user_version = {VERSION};
COMMIT;
"""

logger = logging.getLogger(__name__)


class Entry(NamedTuple):
    """One written file. `key` stands for all that it was made from, and `facts` is JSON."""

    number: int
    sha256: str
    key: str
    facts: str


class ForeignFileError(OutputError):
    """A file that the batch did not write has a result's name."""


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Ledger:
    """The entries of the files in one folder, by their names in it. Use `open_ledger`."""

    def __init__(self, folder: Path, database: sqlite3.Connection, is_writable: bool) -> None:
        self._folder, self._database, self._is_writable = folder, database, is_writable

    def __contains__(self, path: object) -> bool:
        if not isinstance(path, Path) or not path.is_relative_to(self._folder):
            return False
        name = os.fsencode(path.relative_to(self._folder).as_posix())
        return bool(self._database.execute("SELECT 1 FROM files WHERE name = ?", [name]).fetchone())

    def entry(self, name: str) -> Entry | None:
        """The entry of the file that is there now, or None if none is. Another's is refused."""
        try:
            status = os.lstat(os.path.join(self._folder, name))  # noqa: PTH118
        except OSError:
            return None
        entries = self._database.execute(
            "SELECT modified, rowid, sha256, key, facts FROM files WHERE name = ? AND size = ? "
            "ORDER BY rowid DESC",
            [os.fsencode(name), status.st_size],
        ).fetchall()
        if entries and stat.S_ISREG(status.st_mode):
            for modified, *entry in entries:
                if modified == status.st_mtime_ns:
                    return Entry(*entry)
            with suppress(OSError):  # a copy has another date, so its content decides
                digest = file_digest(self._folder / name)
                for _, *entry in entries:
                    if entry[1] == digest:
                        return Entry(*entry)
        raise ForeignFileError(
            f"{self._folder / name}: this recipe did not write this file, or it has been changed "
            "since. Move it away, or choose another output."
        )

    def write(
        self, name: str, content: bytes, key: str = "", facts: str = "", thumbnail: bytes = b""
    ) -> Entry:
        """Write a file atomically and enter it."""
        stored_name, digest, now = (
            os.fsencode(name),
            hashlib.sha256(content).hexdigest(),
            time.time_ns(),
        )
        if (old := self.entry(name)) and (old.sha256, old.key, old.facts) == (digest, key, facts):
            return old
        with atomic(self._folder / name) as partial:
            number = self._database.execute(
                "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                [stored_name, digest, len(content), now, partial.name, key, facts, thumbnail],
            ).lastrowid
            self._database.commit()
            partial.write_bytes(content)
            with suppress(OSError):  # some shares keep their own dates
                os.utime(partial, ns=(now, now))
        self._database.execute(
            "DELETE FROM files WHERE name = ? AND rowid < ?", [stored_name, number]
        )
        return Entry(number or 0, digest, key, facts)

    def rekey(self, entry: Entry, key: str, faces: dict[str, str]) -> Entry:
        """Give an entry a new key, and copy its faces from their old keys to their new ones."""
        if self._is_writable:
            self._database.execute("UPDATE files SET key = ? WHERE rowid = ?", [key, entry.number])
            self._database.executemany(
                "INSERT OR IGNORE INTO faces SELECT ?, facts, thumbnail FROM faces WHERE key = ?",
                [(new, old) for old, new in faces.items()],
            )
        return entry._replace(key=key)

    def last_detector(self) -> str:
        """The detector of the latest result that used one, if any did. 0.1.0 had only dlib's."""
        query = "SELECT facts FROM files WHERE facts LIKE ? OR facts LIKE ? ORDER BY rowid DESC"
        patterns = '%"detector": "%', f'%"napari-fet {FIRST_RELEASE}%'
        latest = self._database.execute(f"{query} LIMIT 1", patterns).fetchone()
        return json.loads(latest[0]).get("detector", "dlib") if latest else ""

    def remove_partial(self) -> None:
        """Remove the half-written file that a kill may have left."""
        latest = "SELECT name, partial FROM files ORDER BY rowid DESC LIMIT 1"
        for name, partial in self._database.execute(latest):
            if partial.startswith(".partial-"):
                with suppress(OSError, ValueError):
                    (self._folder / os.fsdecode(name)).with_name(partial).unlink()

    def thumbnail(self, number: int) -> bytes:
        query = "SELECT thumbnail FROM files WHERE rowid = ?"
        return self._database.execute(query, [number]).fetchone()[0]

    def face(self, key: str) -> tuple[str, bytes] | None:
        """The facts and the thumbnail of a face that was found before."""
        query = "SELECT facts, thumbnail FROM faces WHERE key = ?"
        return self._database.execute(query, [key]).fetchone()

    def keep_face(self, key: str, facts: str, thumbnail: bytes) -> None:
        self._database.execute("REPLACE INTO faces VALUES (?, ?, ?)", [key, facts, thumbnail])


@contextmanager
def open_ledger(path: Path, create: bool) -> Iterator[Ledger]:
    """Open a ledger and lock out other runs. Without `create`, a missing one is just empty."""
    try:
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        place = _address(path) if create or path.exists() else ":memory:"
    except OSError as error:
        raise write_error(path.parent, error) from error
    try:
        with closing(sqlite3.connect(place, timeout=_PATIENCE, uri=True)) as database:
            _prepare(database, path)
            try:
                yield Ledger(path.parent, database, is_writable=create)
            finally:
                database.commit()
    except sqlite3.Error as error:
        raise _explained(error, path) from error


def _address(path: Path) -> str:
    if supports_locks(path.parent):
        return str(path)
    logger.warning("%s: this drive has no locks. Do not run a recipe twice at once.", path.parent)
    return f"{path.as_uri()}?vfs=unix-none"


def _explained(error: sqlite3.Error, path: Path) -> OutputError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_BUSY:
        return OutputError(f"{path}: this recipe is running already. Wait for it.")
    if code == sqlite3.SQLITE_FULL:
        return write_error(path, OSError(errno.ENOSPC, str(error)))
    if not all(os.access(each, os.W_OK) for each in (path.parent, path) if each.exists()):
        return write_error(path, OSError(errno.EACCES, os.strerror(errno.EACCES)))
    return OutputError(
        f"{path}: cannot use this record of the batch ({error}). Restore it, or choose another "
        "output."
    )


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    # The lock ends with the process. It also lets the log work on a network drive.
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise OutputError(f"{path}: a newer release wrote these results. Update napari-fet.")
    database.executescript("PRAGMA journal_mode = WAL; BEGIN EXCLUSIVE; COMMIT;")
    if not version:
        database.executescript(_SCHEMA)
