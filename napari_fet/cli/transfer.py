"""`napari-fet transfer`, its halves `extract` and `apply`, and `napari-fet evaluate transfer`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from napari_fet.cli.notes import WithLibrary, tell_of_rest
from napari_fet.cli.options import (
    PATH,
    face_reader,
    output_option,
    overwrite_option,
    settings_options,
    source_face_option,
    target_face_option,
    together,
)
from napari_fet.compiled import load_meanwhile
from napari_fet.evaluation.settings import ScoreSettings
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.static.settings import TransferSettings

if TYPE_CHECKING:
    from napari_fet.face import Face
    from napari_fet.static.expression import Expression

_three_pictures = together(
    *(click.argument(name, type=PATH) for name in ("neutral", "expression", "target")),
    source_face_option,
    target_face_option,
)
_result_options = together(
    output_option("The picture to write."),
    click.option("--stages", type=PATH, help="A folder for every stage, as pictures and numbers."),
    click.option("--figure", type=PATH, help="One labelled figure of the stages: PNG, PDF or SVG."),
    click.option(
        "--limit", type=PATH, help="A picture of the target's size, black where it must stay."
    ),
    settings_options(TransferSettings, DetectionSettings),
    overwrite_option,
)


def _extracted(pictures: Sequence[Path], flags: dict[str, Any]) -> "Expression":
    from napari_fet.landmarks.source import read_source
    from napari_fet.static.expression import expression_between

    detection = DetectionSettings.picked_from(flags).as_mapping()
    *neutral, expressive = read_source(pictures, flags["source_face"], **detection)
    return expression_between(neutral[0] if neutral else None, expressive)


def _target(flags: dict[str, Any]) -> "Face":
    return face_reader(flags["target_face"], flags)(flags["target"])


@click.command()
@_three_pictures
@_result_options
def transfer(neutral: Path, expression: Path, **flags: Any) -> None:
    """Give TARGET the expression that changes NEUTRAL into EXPRESSION."""
    pictures = [neutral, expression]
    _write_result(lambda: _extracted(pictures, flags), pictures, **flags)


@click.command()
@click.argument("pictures", nargs=-1, type=PATH, metavar="[NEUTRAL] EXPRESSIVE")
@source_face_option
@output_option("The .expression file to write.")
@settings_options(DetectionSettings)
@overwrite_option
def extract(pictures: tuple[Path, ...], output: Path, overwrite: bool, **flags: Any) -> None:
    """Store the expression that changes NEUTRAL into EXPRESSIVE.

    Without NEUTRAL, the face at rest is estimated. The file holds the source's motion, creases,
    lips and teeth, and no photograph.
    """
    if len(pictures) not in (1, 2):
        raise click.UsageError("Give NEUTRAL and EXPRESSIVE of one person, or EXPRESSIVE alone.")
    from napari_fet.io.files import check_output
    from napari_fet.static.expression_file import FORMAT

    FORMAT.check_name(check_output(output, overwrite, pictures))
    _extracted(pictures, flags).save(output, overwrite)


@click.command(cls=WithLibrary)
@click.argument("expression")
@click.argument("target", type=PATH)
@source_face_option
@target_face_option
@_result_options
def apply(expression: str, **flags: Any) -> None:
    """Give TARGET an EXPRESSION: a name, a file, a photograph or a mix.

    The names are listed below, and `extract` makes the files. A photograph's face at rest is
    estimated; with a neutral picture, use `transfer`. A mix is written like "0.7*fear + AU4".
    """
    from napari_fet.static.mixing import files_of, mixed, terms_of

    terms, face_in = terms_of(expression), face_reader(flags["source_face"], flags)
    _write_result(lambda: mixed(terms, face_in), files_of(terms), **flags)


def _write_result(
    read: Callable[[], "Expression"],
    sources: Sequence[Path],
    output: Path,
    stages: Path | None,
    figure: Path | None,
    limit: Path | None,
    overwrite: bool,
    **flags: Any,
) -> None:
    """The outputs are checked before the expression is read."""
    load_meanwhile()
    from napari_fet.io.figures import check_figure_name, write_figure
    from napari_fet.io.files import check_output
    from napari_fet.io.pictures import check_picture_name, read_picture
    from napari_fet.static.diagnostics import warn_of
    from napari_fet.static.regions import painted_in
    from napari_fet.views import export

    settings, inputs = TransferSettings.picked_from(flags), [*sources, flags["target"], limit]
    check_picture_name(check_output(output, overwrite, inputs))
    if figure:
        check_figure_name(check_output(figure, overwrite, inputs))
        if figure.resolve() == output.resolve():
            raise click.UsageError("--figure and --output need different names.")
    if stages:
        export.check_stages_folder(stages, overwrite)
    painted = painted_in(read_picture(limit).image) if limit else None
    result = read().apply_with(_target(flags), settings, painted)
    result.save(output, overwrite)
    tell_of_rest(result)
    warn_of(result.findings)
    if stages:
        export.write_stages(result, stages, overwrite)
    if figure:
        write_figure(figure, lambda page: export.draw_pipeline(page, result), overwrite)


@click.command("transfer")
@_three_pictures
@output_option("A figure of the five results: PNG, PDF or SVG.", required=False)
@settings_options(ScoreSettings, TransferSettings, DetectionSettings, leave_out=("method",))
@overwrite_option
def evaluate_transfer(
    neutral: Path, expression: Path, output: Path | None, overwrite: bool, **flags: Any
) -> None:
    """Score all five methods on three pictures."""
    from napari_fet.io.figures import check_figure_name, write_figure
    from napari_fet.io.files import check_output
    from napari_fet.static.diagnostics import diagnose_inputs, sources_of, warn_of
    from napari_fet.views.comparison import compare_methods, score_table
    from napari_fet.views.rendering import draw_rows

    if output:
        check_figure_name(check_output(output, overwrite, [neutral, expression, flags["target"]]))
    settings = TransferSettings.picked_from(flags)
    source, target = _extracted([neutral, expression], flags), _target(flags)
    compared = compare_methods(source, target, settings, recognizer=flags["recognizer"])
    warn_of(diagnose_inputs(sources_of(source.parts), target))
    click.echo(score_table(compared))
    if output:
        rows = [("", [each.panel for each in compared])]
        write_figure(output, lambda page: draw_rows(page, rows), overwrite)
