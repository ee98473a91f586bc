"""Refusals. Each message names the file, the cause and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager


class FetError(Exception):
    """Base of every refusal."""


class InputError(FetError, ValueError):
    """A picture, a set of landmarks or a file cannot be used."""


class SettingError(FetError, ValueError):
    """A setting is unknown or out of range."""


class NoFaceError(FetError):
    """The detector found no face."""


class ModelError(FetError):
    """A model is missing, damaged or too new."""


class OutputError(FetError):
    """A result cannot be written."""


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Put the name of a file or layer in front of any refusal raised inside the block."""
    try:
        yield
    except FetError as error:
        error.args = (f"{subject}: {error}",)
        raise
