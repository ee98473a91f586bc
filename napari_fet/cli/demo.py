"""`napari-fet demo`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from napari_fet.cli.options import output_option, overwrite_option

_QT_BINDINGS = ("PyQt6", "PySide6")


@click.command()
@output_option("Write the samples, the result and its stages here, and open no window.", False)
@overwrite_option
def demo(output: Path | None, overwrite: bool) -> None:
    """Show a transfer between the sample faces. It needs no model and no network."""
    has_display = sys.platform != "linux" or bool(
        {"DISPLAY", "WAYLAND_DISPLAY"} & {k for k, v in os.environ.items() if v}
    )
    bindings = [name.lower() for name in _QT_BINDINGS if find_spec(name)]
    if output is None and has_display and bindings:
        if os.environ.get("QT_API", "").lower() not in bindings:
            os.environ["QT_API"] = bindings[0]  # or a PyQt5 beside it would be taken
        from napari_fet.plugin.demo import run_demo

        run_demo()
        return
    if output is None:
        cause = (
            "napari needs PyQt6 or PySide6, and neither is installed"
            if has_display
            else "There is no display"
        )
        click.echo(f"{cause}, so the demo goes into a folder.", err=True)
        names = (
            Path("demo-output" + f"-{number}" * (number > 1)) for number in range(1, sys.maxsize)
        )
        output = next(name for name in names if overwrite or not name.exists())
    _write_demo(output, overwrite)
    click.echo(f"Wrote {output / 'result.png'}, with its stages and the samples beside it.")


def _write_demo(folder: Path, overwrite: bool) -> None:
    from napari_fet.io.figures import write_figure
    from napari_fet.io.files import check_output, write_bytes
    from napari_fet.landmarks import samples
    from napari_fet.static.transfer import transfer
    from napari_fet.views import export

    copies = {folder / "samples" / file.name: file for file in samples.FOLDER.iterdir()}
    for path in (folder / "result.png", folder / "figure.png", *copies):
        check_output(path, overwrite)
    export.check_stages_folder(folder / "stages", overwrite)
    neutral, smiling, target = map(samples.sample_face, ("neutral", "smiling", "target_1"))
    result = transfer(neutral, smiling, target)
    result.save(folder / "result.png", overwrite)
    export.write_stages(result, folder / "stages", overwrite)
    write_figure(folder / "figure.png", lambda page: export.draw_pipeline(page, result), overwrite)
    for path, file in copies.items():
        write_bytes(path, file.read_bytes())
