"""`napari-fet landmarks`, `napari-fet import` and `napari-fet evaluate landmarks`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from napari_fet.cli.options import PATH, output_option, overwrite_option, settings_options
from napari_fet.evaluation.precision_settings import PrecisionSettings
from napari_fet.landmarks.settings import DetectionSettings


def progress_bar(steps: Any, total: int) -> Any:
    from tqdm import tqdm

    return tqdm(steps, total=total, unit="picture", delay=1, leave=False, disable=None)


@click.command()
@click.argument("images", metavar="IMAGE_OR_CLIP...", type=PATH, nargs=-1, required=True)
@output_option("One .ljson, .pts, .xml, .csv or COCO .json file, or a folder for a file a picture.")
@click.option(
    "--format",
    "suffix",
    type=click.Choice(["ljson", "pts", "xml", "csv", "json"]),
    default="ljson",
    show_default=True,
    help="The format of the files in a folder.",
)
@click.option("--face", type=click.IntRange(1), default=1, help="Which face; 1 is the largest.")
@click.option("--all-faces", is_flag=True, help="Write every face of each picture.")
@click.option("--detect", is_flag=True, help="Detect again, keeping only corrected points.")
@click.option("--only-done", is_flag=True, help="Write only the faces that are marked as done.")
@click.option(
    "--training",
    is_flag=True,
    help="Write only done and imported faces, as one .xml for dlib's trainer.",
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
    only_done: bool,
    training: bool,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Find the 68 landmarks of pictures, of folders of them, or of every frame of a video.

    Saved corrections and landmark files beside the pictures come before the detector.
    """
    from napari_fet.io.pictures import VIDEO_SUFFIXES
    from napari_fet.landmarks.export import export_landmarks
    from napari_fet.landmarks.finished import export_training
    from napari_fet.landmarks.folder import pictures_of

    if clips := [path for path in images if path.suffix.lower() in VIDEO_SUFFIXES]:
        if len(images) > 1 or training or all_faces:
            raise click.UsageError(
                f"{clips[0]}: a clip's track is one person's. Give the clip alone, choose the "
                "person with --face, and leave out --all-faces and --training."
            )
        if output.is_dir() or not output.suffix:
            output /= f"{clips[0].stem}.{suffix}"
        _write_track(clips[0], output, face, only_done, overwrite, settings)
        return
    pictures = pictures_of(images)
    if training:
        click.echo(f"Faces written to {output}: {export_training(pictures, output, overwrite)}.")
        return
    is_one_face = (
        click.get_current_context().get_parameter_source("face") != ParameterSource.DEFAULT
    )
    count, refusals = export_landmarks(
        pictures,
        output,
        suffix=f".{suffix}",
        face=None if all_faces or (only_done and not is_one_face) else face,
        only_done=only_done,
        as_rows=images[0].is_dir(),
        detect=detect,
        overwrite=overwrite,
        progress=progress_bar,
        **settings,
    )
    if count:
        click.echo(f"Faces written to {output}: {count}.")
    if refusals:
        raise click.ClickException("\n".join(map(str, refusals)))


def _write_track(
    clip: Path, output: Path, person: int, only_done: bool, overwrite: bool, settings: Any
) -> None:
    from tqdm import tqdm

    from napari_fet.dynamic.performance import check_track_name, read_performance
    from napari_fet.dynamic.settings import ReenactSettings
    from napari_fet.io.files import check_output

    check_track_name(output)
    check_output(output, overwrite)
    with tqdm(unit="frame", delay=1, leave=False, disable=None) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total or None
            bar.update(done - bar.n)

        chosen = ReenactSettings(person=person), DetectionSettings.from_mapping(settings)
        performance = read_performance(clip, *chosen, progress=progress)
    count = performance.export(output, only_done, overwrite, person)
    click.echo(f"Frames written to {output}: {count}.")


@click.command("import")
@click.argument("file", type=PATH)
@click.argument("pictures", type=PATH, nargs=-1)
@settings_options(DetectionSettings)
def import_(file: Path, pictures: tuple[Path, ...], **settings: Any) -> None:
    """Save the faces in FILE, with their marks, as corrections of their pictures.

    FILE is a .csv, imglab .xml, COCO .json or .ljson file that names its pictures or its clip.
    If they are not where it says, give them or their folder as PICTURES. Corrections that are
    replaced are kept as an earlier version.
    """
    from napari_fet.landmarks.importing import import_landmarks

    report = import_landmarks(file, pictures, progress_bar, **settings)
    click.echo(report.summary())
    if report.problems:
        raise click.ClickException("\n".join(report.problems))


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
    report = measure_landmarks(source, progress_bar, **settings)
    click.echo(precision_output.as_text(report))
    if output:
        precision_output.write_report(output, report, overwrite, inputs)
