"""`napari-fet transfer` and `napari-fet evaluate transfer`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from napari_fet.cli.options import PATH, output_option, overwrite_option, settings_options
from napari_fet.evaluation.settings import ScoreSettings
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.static.settings import TransferSettings

if TYPE_CHECKING:
    from napari_fet.face import Face
    from napari_fet.static.expression import Expression

_INPUTS = ("neutral", "expression", "target")


def _three_pictures(command: Callable[..., Any]) -> Callable[..., Any]:
    for flag, whose in (
        ("--target-face", "the target's picture"),
        ("--source-face", "the source's pictures"),
    ):
        text = f"Which face of {whose} to use; 1 is the largest."
        command = click.option(flag, type=click.IntRange(1), default=1, help=text)(command)
    for name in reversed(_INPUTS):
        command = click.argument(name, type=PATH)(command)
    return command


def _read_inputs(flags: dict[str, Any]) -> tuple["Expression", "Face"]:
    from napari_fet.landmarks.reading import read_face
    from napari_fet.static.expression import expression_between

    detection = DetectionSettings.picked_from(flags).as_mapping()
    numbers = flags["source_face"], flags["source_face"], flags["target_face"]
    neutral, expression, target = (
        read_face(flags[name], number, **detection)
        for name, number in zip(_INPUTS, numbers, strict=True)
    )
    return expression_between(neutral, expression), target


@click.command()
@_three_pictures
@output_option("The picture to write.")
@click.option("--stages", type=PATH, help="A folder for every stage, as pictures and as numbers.")
@click.option("--figure", type=PATH, help="One labelled figure of the stages: PNG, PDF or SVG.")
@click.option(
    "--limit", type=PATH, help="A picture of the target's size, black where it must stay."
)
@settings_options(TransferSettings, DetectionSettings)
@overwrite_option
def transfer(
    output: Path,
    stages: Path | None,
    figure: Path | None,
    limit: Path | None,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Give TARGET the expression that changes NEUTRAL into EXPRESSION."""
    from napari_fet.io.figures import check_figure_name, write_figure
    from napari_fet.io.files import check_output
    from napari_fet.io.pictures import check_picture_name, read_picture
    from napari_fet.static.diagnostics import diagnose
    from napari_fet.static.regions import painted_in
    from napari_fet.views import export

    settings, inputs = TransferSettings.picked_from(flags), [*map(flags.get, _INPUTS), limit]
    check_picture_name(check_output(output, overwrite, inputs))
    if figure:
        check_figure_name(check_output(figure, overwrite, inputs))
        if figure.resolve() == output.resolve():
            raise click.UsageError("--figure and --output need different names.")
    if stages:
        export.check_stages_folder(stages, overwrite)
    painted = painted_in(read_picture(limit).image) if limit else None
    expression, target = _read_inputs(flags)
    result = expression.apply_with(target, settings, painted)
    result.save(output, overwrite)
    for finding in diagnose(result):
        click.echo(finding.sentence, err=True)
    if stages:
        export.write_stages(result, stages, overwrite)
    if figure:
        write_figure(figure, lambda page: export.draw_pipeline(page, result), overwrite)


@click.command("transfer")
@_three_pictures
@output_option("A figure of the five results: PNG, PDF or SVG.", required=False)
@settings_options(ScoreSettings, TransferSettings, DetectionSettings, leave_out=("method",))
@overwrite_option
def evaluate_transfer(output: Path | None, recognizer: str, overwrite: bool, **flags: Any) -> None:
    """Score all five methods on three pictures."""
    from napari_fet.io.figures import check_figure_name, write_figure
    from napari_fet.io.files import check_output
    from napari_fet.views.comparison import compare_methods, score_table
    from napari_fet.views.rendering import draw_rows

    if output:
        check_figure_name(check_output(output, overwrite, map(flags.get, _INPUTS)))
    settings = TransferSettings.picked_from(flags)
    compared = compare_methods(*_read_inputs(flags), settings, recognizer=recognizer)
    click.echo(score_table(compared))
    if output:
        rows = [("", [each.panel for each in compared])]
        write_figure(output, lambda page: draw_rows(page, rows), overwrite)
