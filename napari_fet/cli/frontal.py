"""`napari-fet frontalize`, `train frontalizer` and `evaluate recognition`."""

from pathlib import Path
from typing import Any

import click

from napari_fet.cli.options import PATH, output_option, overwrite_option, settings_options
from napari_fet.evaluation.recognition_settings import RecognitionSettings
from napari_fet.frontal.settings import FrontalSettings, TrainingSettings
from napari_fet.landmarks.settings import DetectionSettings


@click.command()
@click.argument("image", type=PATH)
@output_option("The picture to write.")
@click.option("--face", type=click.IntRange(1), default=1, help="Which face; 1 is the largest.")
@click.option(
    "--occluded", type=PATH, help="A picture of IMAGE's size, white on what covers the face."
)
@click.option("--figure", type=PATH, help="One labelled figure of the stages: PNG, PDF or SVG.")
@settings_options(FrontalSettings, DetectionSettings)
@overwrite_option
def frontalize(
    image: Path,
    output: Path,
    occluded: Path | None,
    figure: Path | None,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Turn the face in IMAGE to the front, keeping its expression."""
    from napari_fet.errors import naming
    from napari_fet.frontal.frontalization import frontalize_with
    from napari_fet.frontal.model import load_frontalizer
    from napari_fet.io.figures import check_figure_name, write_figure
    from napari_fet.io.files import check_output
    from napari_fet.io.pictures import check_picture_name, read_picture
    from napari_fet.landmarks.reading import read_face

    settings = FrontalSettings.picked_from(flags)
    inputs = [image, occluded, settings.model]
    check_picture_name(check_output(output, overwrite, inputs))
    if figure:
        check_figure_name(check_output(figure, overwrite, inputs))
        if figure.resolve() == output.resolve():
            raise click.UsageError("--figure and --output need different names.")
    load_frontalizer(settings.model)
    painted = None
    if occluded:
        from napari_fet.static.regions import painted_in

        painted = painted_in(read_picture(occluded).image)
    face = read_face(image, flags["face"], **DetectionSettings.picked_from(flags).as_mapping())
    with naming(image):
        done = frontalize_with(face, settings, painted)
    done.save(output, overwrite)
    if done.found_occluder:
        click.echo(
            "Something covers the face, and was filled in. --no-find-occluders keeps it.", err=True
        )
    if figure:
        from napari_fet.views.frontal import figure_rows
        from napari_fet.views.rendering import draw_rows

        write_figure(figure, lambda page: draw_rows(page, figure_rows(done)), overwrite)


@click.command("frontalizer")
@click.option("--ict", type=PATH, help="The ICT face model, as a .npz file.")
@click.option("--photographs", type=PATH, help="A CSV table of picture, person and frontal.")
@click.option(
    "--leave-out", multiple=True, metavar="PERSON",
    help="Score this person instead of training on them. Repeat the flag for several.",
)  # fmt: skip
@output_option("The model to write, such as frontalizer.npz.")
@settings_options(TrainingSettings)
@overwrite_option
def train_frontalizer(
    ict: Path | None, photographs: Path | None, output: Path, overwrite: bool, **flags: Any
) -> None:
    """Train the model that turns faces to the front."""
    from napari_fet.frontal import training
    from napari_fet.io.files import check_output

    check_output(output, overwrite, [ict, photographs])
    done = training.train_frontalizer(ict, photographs, progress=True, **flags)
    done.model.save(output, overwrite)
    click.echo(f"Shape error, in % of the eyes' span, with {done.pairs} training pairs:")
    stages = (f"stage {number + 1}" for number in range(len(done.model.stages)))
    click.echo(" " * 16 + "".join(f"{name:>9}" for name in ("input", *stages)))
    for name, errors in done.errors.items():
        click.echo(f"{name:16}" + "".join(f"{error:9.2f}" for error in errors))
    click.echo(f"Wrote {output}")


@click.command("recognition")
@click.argument("source", type=PATH)
@output_option("A figure of the confusion matrices: PNG, PDF or SVG.", required=False)
@settings_options(
    RecognitionSettings,
    FrontalSettings,
    DetectionSettings,
    leave_out=("texture", "find_occluders", "even_shading"),
)
@overwrite_option
def evaluate_recognition(source: Path, output: Path | None, overwrite: bool, **flags: Any) -> None:
    """Measure how well expressions are recognized with and without frontalization.

    SOURCE is a CSV table of picture, label, person and perhaps split; a folder with a subfolder
    for each label, perhaps inside train and test; CK+'s folder; or a folder for --pattern.
    """
    from napari_fet.evaluation import recognition
    from napari_fet.io.figures import check_figure_name, write_figure
    from napari_fet.io.files import check_output

    if output:
        check_figure_name(check_output(output, overwrite, [source]))
    done = recognition.evaluate_recognition(source, progress=True, **flags)
    click.echo(done.table())
    if output:
        write_figure(output, done.draw, overwrite, done.pictures)
