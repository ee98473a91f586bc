"""What several commands tell the user: the library's names, and what became of a smile."""

import logging
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from napari_fet.dynamic.sequence import Frames
    from napari_fet.static.applying import Transfer

_LOOKS = 16  # frames of a film

logger = logging.getLogger(__name__)


class WithLibrary(click.Command):
    """Its help ends with the library's names, which are slow to import."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from napari_fet.static.library import ACTION_UNITS, NAMES, NEUTRAL, SIDES

        units = {unit + side for unit in ACTION_UNITS for side in ("", *SIDES)}
        with formatter.section("Names"):
            formatter.write_text(", ".join(name for name in (NEUTRAL, *NAMES) if name not in units))
        with formatter.section("Action units (L or R is one side, as pictured)"):
            formatter.write_dl(
                [
                    (name + f"[{'|'.join(SIDES)}]" * unit.has_sides, unit.description)
                    for name, unit in ACTION_UNITS.items()
                ]
            )


def tell_of_rest(transfer: "Transfer") -> None:
    name = transfer.aligned.given.path or "The target"
    is_asked = all(gesture.is_rest for _, gesture in transfer.aligned.gestures)
    if transfer.taken_off:
        amount = "" if transfer.taken_off > 0.995 else f"{transfer.taken_off:.0%} of "
        advice = "." if is_asked else " first. --existing add keeps it."
        logger.info("%s: %sits own expression was taken off%s", name, amount, advice)
    elif is_asked:
        logger.info("%s: no smile or open mouth was taken off.", name)


def tell_of_rest_in(film: "Frames") -> None:
    frames = [*range(0, len(film), 1 + len(film) // _LOOKS), len(film) - 1]
    tell_of_rest(film.transfer(max(frames, key=film.taken_off)))
