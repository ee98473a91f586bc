"""`napari-fet train landmarks`."""

from pathlib import Path
from typing import Any

import click

from napari_fet.cli.landmarks import progress_bar
from napari_fet.cli.options import PATH, output_option, overwrite_option, settings_options
from napari_fet.landmarks.settings import DetectionSettings


@click.command("landmarks")
@click.argument("folder", type=PATH)
@output_option("The .lesson file to write; landmarks.lesson in FOLDER by default.", False)
@settings_options(DetectionSettings)
@overwrite_option
def train_landmarks(folder: Path, output: Path | None, overwrite: bool, **settings: Any) -> None:
    """Teach the detector where the finished faces of FOLDER have their points.

    A face is finished if it is marked as done, or came from a landmark file. The lesson is written
    only if it lowers the error on faces that it was not learnt from.
    """
    from napari_fet.io.files import check_output
    from napari_fet.landmarks.detectors.taught import FORMAT
    from napari_fet.landmarks.folder import pictures_of
    from napari_fet.landmarks.teaching import teach

    pictures, output = pictures_of([folder]), output or folder / f"landmarks{FORMAT.suffix}"
    FORMAT.check_name(output)
    check_output(output, overwrite)
    teaching = teach(pictures, progress_bar, **settings)
    click.echo(
        f"Error on {len(teaching.before)} faces, each left out of the training, in % of the "
        f"distance between the outer eye corners: {teaching.before.mean():.2f} before, "
        f"{teaching.after.mean():.2f} after."
    )
    if not teaching.helps:
        raise click.ClickException(
            "That is no clear gain, so nothing is written. These corrections share no habit that "
            "the detector could learn; finish more faces, or carry on with the detector as it is."
        )
    teaching.lesson.save(output, overwrite)
    click.echo(f"Saved {output}. To use it, give it as --predictor, or in NAPARI_FET_PREDICTOR.")
