"""Flags that several commands share, and flags made from a settings class."""

from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.settings import Declaration, Settings

if TYPE_CHECKING:
    from napari_fet.face import Face

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)

overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an existing result.")
source_face_option = click.option(
    "--source-face",
    type=click.IntRange(1),
    default=1,
    help="Which face of the source's first picture; 1 is the largest. That person is followed.",
)
target_face_option = click.option(
    "--target-face",
    type=click.IntRange(1),
    default=1,
    help="Which of the target's faces; 1 is the largest.",
)


def face_reader(face: int, flags: dict[str, Any]) -> "Callable[[Path], Face]":
    """What reads that face of a picture, with the flags' detection settings."""
    from napari_fet.landmarks.reading import read_face

    return partial(read_face, face=face, **DetectionSettings.picked_from(flags).as_mapping())


def together(*decorators: Decorator) -> Decorator:
    """Several arguments and flags as one decorator, in this order."""
    return lambda command: reduce(lambda inner, outer: outer(inner), decorators[::-1], command)


def output_option(help: str, required: bool = True) -> Decorator:
    return click.option("-o", "--output", type=PATH, required=required, help=help)


def settings_options(*classes: type[Settings], leave_out: tuple[str, ...] = ()) -> Decorator:
    """Give a command one flag a setting. Read them back with `Settings.picked_from(flags)`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for settings in reversed(classes):
            for name, declaration in reversed(settings.declarations().items()):
                if name not in leave_out:
                    command = _option(name, declaration)(command)
        return command

    return decorate


def _option(name: str, declaration: Declaration) -> Decorator:
    flag, default = name.replace("_", "-"), declaration.default
    shared: dict[str, Any] = {"help": declaration.help, "default": default}
    if isinstance(default, bool):
        return click.option(f"--{flag}/--no-{flag}", show_default=True, **shared)
    if isinstance(default, dict):
        shared |= {"default": (), "callback": lambda _context, _flag, pairs: dict(pairs)}
        return click.option(
            f"--{flag}", type=(str, float), multiple=True, metavar="NAME NUMBER", **shared
        )
    if isinstance(default, tuple):
        shared["help"] += " Repeat the flag for several."
    kind: Any = str
    if declaration.choices:
        kind = click.Choice(declaration.choices)
    elif isinstance(default, int | float):
        ranged: Any = click.IntRange if isinstance(default, int) else click.FloatRange
        kind = ranged(declaration.low, declaration.high)
    return click.option(
        f"--{flag}",
        type=kind,
        multiple=isinstance(default, tuple),
        metavar="PATH" if declaration.is_path else None,
        show_default=default != "",
        **shared,
    )
