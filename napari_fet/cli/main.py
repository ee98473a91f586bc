"""The `napari-fet` command and its groups."""

import gc
import io
import logging
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from napari_fet.errors import FetError
from napari_fet.process import tune_memory


class _Commands(click.Group):
    """Imports a command's module only when it is needed, and prints refusals plainly."""

    def __init__(self, *args: Any, homes: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.homes = homes

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.homes, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.homes:
            return self.commands.get(cmd_name)
        module, name = self.homes[cmd_name].split(":")
        return getattr(import_module(f"napari_fet.cli.{module}"), name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except FetError as error:
            raise click.ClickException(str(error)) from error
        except PermissionError as error:  # even looking into a closed folder raises this
            message = f"{error.filename}: {error.strerror}. Check the permissions."
            raise click.ClickException(message) from error


class _Notes(logging.Handler):
    """Prints each note once, though a file may be read several times."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._said:
            self._said.add(note)
            with suppress(OSError):  # a closed console must not stop the work
                click.echo(note, err=True)


def _show_version(context: click.Context, _flag: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        from napari_fet.release import NAME, release

        click.echo(f"{NAME}, version {release()}")
        context.exit()


@click.group(
    cls=_Commands,
    homes={
        "demo": "demo:demo",
        "landmarks": "landmarks:landmarks",
        "import": "landmarks:import_",
        "transfer": "transfer:transfer",
        "extract": "transfer:extract",
        "apply": "transfer:apply",
        "animate": "dynamic:animate",
        "reenact": "dynamic:reenact",
        "frontalize": "frontal:frontalize",
        "average": "average:average",
        "batch": "batch:batch",
    },
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and exit.",
)
@click.pass_context
def main(context: click.Context) -> None:
    """Give one person's facial expression to another person's photograph."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for letters that the console lacks
    logger, notes = logging.getLogger("napari_fet"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    context.call_on_close(lambda: logger.removeHandler(notes))


@main.group(
    cls=_Commands,
    homes={
        "landmarks": "landmarks:evaluate_landmarks",
        "transfer": "transfer:evaluate_transfer",
        "recognition": "frontal:evaluate_recognition",
    },
)
def evaluate() -> None:
    """Measure landmarks, transfers or expression recognition."""


@main.group(
    cls=_Commands,
    homes={"frontalizer": "frontal:train_frontalizer", "landmarks": "teaching:train_landmarks"},
)
def train() -> None:
    """Train a model."""


def program() -> None:
    """The command as a process of its own."""
    tune_memory()
    try:
        main()
    finally:
        gc.freeze()  # or Python would look through every module on its way out
