"""Landmark formats. Each converts its own origin and axis order to (row, column) from 0.

A parser takes a file's content and gives records, whose pictures are named as in the file.
"""

from pathlib import Path


def picture_named(name: str) -> Path | None:
    """A picture's name as a file gives it, perhaps from Windows."""
    return Path(name.replace("\\", "/")) if name and "\0" not in name else None
