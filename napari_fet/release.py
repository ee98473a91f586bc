"""Which release this is. The number is written in pyproject.toml alone."""

import tomllib
from functools import cache
from importlib.metadata import version
from pathlib import Path

NAME = "napari-fet"


@cache
def release() -> str:
    """A source tree is asked first: an editable install keeps the metadata of its first day."""
    beside = Path(__file__).parent.parent / "pyproject.toml"
    project = tomllib.loads(beside.read_text("utf-8")).get("project", {}) if beside.exists() else {}
    return project["version"] if project.get("name") == NAME else version(NAME)
