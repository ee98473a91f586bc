"""`napari-fet landmarks` and `napari-fet evaluate landmarks`."""

from pathlib import Path
from typing import Any

import click

from napari_fet.cli.options import PATH, output_option, overwrite_option, settings_options
from napari_fet.evaluation.precision_settings import PrecisionSettings
from napari_fet.landmarks.settings import DetectionSettings


def _progress(steps: Any, total: int) -> Any:
    from tqdm import tqdm

    return tqdm(steps, total=total, unit="picture", delay=1, leave=False, disable=None)


@click.command()
@click.argument("images", metavar="IMAGE...", type=PATH, nargs=-1, required=True)
@output_option("One .ljson, .pts, .xml or .csv file, or a folder for a file a picture.")
@click.option(
    "--format",
    "suffix",
    type=click.Choice(["ljson", "pts", "xml", "csv"]),
    default="ljson",
    show_default=True,
    help="The format of the files in a folder.",
)
@click.option("--face", type=click.IntRange(1), default=1, help="Which face; 1 is the largest.")
@click.option("--all-faces", is_flag=True, help="Write every face of each picture.")
@click.option("--detect", is_flag=True, help="Detect again, keeping only corrected points.")
@click.option(
    "--training",
    is_flag=True,
    help="Write only corrected, done and imported faces, as one .xml for dlib's trainer.",
)
@settings_options(DetectionSettings)
@overwrite_option
def landmarks(
    images: tuple[Path, ...],
    output: Path,
    suffix: str,
    face: int,
    all_faces: bool,
    detect: bool,
    training: bool,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Find the 68 landmarks of pictures, or of folders of them.

    Saved corrections and landmark files beside the pictures come before the detector.
    """
    from napari_fet.landmarks.export import export_landmarks, export_training
    from napari_fet.landmarks.folder import pictures_of

    pictures = pictures_of(images)
    if training:
        click.echo(f"Faces written to {output}: {export_training(pictures, output, overwrite)}.")
        return
    count, refusals = export_landmarks(
        pictures,
        output,
        suffix=f".{suffix}",
        face=None if all_faces else face,
        detect=detect,
        overwrite=overwrite,
        progress=_progress,
        **settings,
    )
    if count:
        click.echo(f"Faces written to {output}: {count}.")
    if refusals:
        raise click.ClickException("\n".join(map(str, refusals)))


@click.command("landmarks")
@click.argument("source", type=PATH)
@output_option("A folder for the tables, the cumulative error plot and the worst faces.", False)
@settings_options(PrecisionSettings, DetectionSettings)
@overwrite_option
def evaluate_landmarks(source: Path, output: Path | None, overwrite: bool, **settings: Any) -> None:
    """Measure landmarks against true ones, for each expression.

    SOURCE is a folder of pictures, perhaps with a subfolder for each expression; or CK+'s folder;
    or a CSV table with the columns picture and label, and perhaps reference.
    """
    from napari_fet.evaluation import precision_output
    from napari_fet.evaluation.precision import measure_landmarks

    inputs = (source, settings["reference"])
    if output:
        precision_output.check_report(output, overwrite, inputs)
    report = measure_landmarks(source, _progress, **settings)
    click.echo(precision_output.as_text(report))
    if output:
        precision_output.write_report(output, report, overwrite, inputs)
