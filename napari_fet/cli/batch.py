"""`napari-fet batch`."""

import sys
from collections import Counter
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from napari_fet.batch.settings import RunSettings
from napari_fet.cli.options import PATH, settings_options

if TYPE_CHECKING:
    from napari_fet.batch.plan import Batch

_SHOWN_REASONS = 20
_ACTIONS = {"waiting": "make", "done": "keep", "failed": "fail"}


@click.command()
@click.argument("recipe", type=PATH)
@click.option("--dry-run", is_flag=True, help="List the work, and write nothing.")
@settings_options(RunSettings)
def batch(recipe: Path, dry_run: bool, **settings: Any) -> None:
    """Make a whole study from a TOML recipe.

    Running again makes only what is missing or out of date, and keeps what an earlier release
    made. The exit status is 1 if any result failed.
    """
    from napari_fet.batch.running import plan_batch

    if dry_run:
        result = plan_batch(recipe, settings["remake_earlier"])
        _list(result)
    else:
        result = _run(recipe, settings)
    _explain_failures(result)
    notes = Counter(note for row in result.rows for note in row.notes)
    for note, count in notes.most_common(_SHOWN_REASONS):
        click.echo(f"{count} of {len(result.rows)}: {note}", err=True)
    click.echo(result.summary())
    if not dry_run:
        click.echo(f"Table: {result.recipe.table}\nContact sheet: {result.recipe.sheet}")
    if result.failed:
        raise click.exceptions.Exit(1)


def _run(recipe: Path, settings: dict[str, Any]) -> "Batch":
    from tqdm import tqdm

    from napari_fet.batch.running import run_batch

    @cache
    def bar(total: int) -> Any:
        seconds = 0.2 if sys.stderr.isatty() else 30  # a log file wants few lines
        return bars.enter_context(tqdm(total=total, unit=" results", mininterval=seconds))

    with ExitStack() as bars:
        return run_batch(
            recipe, lambda done, total: bar(total).update(done - bar(total).n), **settings
        )


def _list(planned: "Batch") -> None:
    from napari_fet.batch.report import input_name
    from napari_fet.io.files import relative_name

    name = cache(partial(input_name, recipe=planned.recipe))
    folder = Path(relative_name(planned.recipe.output.folder, planned.recipe.path.parent))
    for row in planned.rows:
        inputs = ", ".join(name(picture) for picture in row.pictures)
        if row.source and row.source.frame is not None:
            inputs = f"frame {row.source.frame} of {inputs}"
        line = f"{_ACTIONS[row.status]}  {(folder / row.name).as_posix()}  from {inputs}"
        click.echo(click.format_filename(line))


def _explain_failures(result: "Batch") -> None:
    reasons = Counter(row.error for row in result.failed)
    for reason, count in reasons.most_common(_SHOWN_REASONS):
        click.echo(click.format_filename(f"{count} failed: {reason}"), err=True)
    if len(reasons) > _SHOWN_REASONS:
        click.echo(f"{len(reasons) - _SHOWN_REASONS} other reasons are not shown.", err=True)
