"""`napari-fet average`."""

from pathlib import Path
from typing import Any

import click

from napari_fet.cli.options import PATH, output_option, overwrite_option, settings_options
from napari_fet.landmarks.settings import DetectionSettings


@click.command()
@click.argument("images", nargs=-1, required=True, type=PATH)
@output_option("The picture to write.")
@click.option(
    "--portrait",
    type=click.IntRange(32, 8000),
    metavar="WIDTH",
    help="Make an upright portrait this many pixels wide, not one framed as the first picture is.",
)
@click.option("--landmarks", type=PATH, help="Also write the mean shape to this landmark file.")
@settings_options(DetectionSettings)
@overwrite_option
def average(
    images: tuple[Path, ...],
    output: Path,
    portrait: int | None,
    landmarks: Path | None,
    overwrite: bool,
    **detection: Any,
) -> None:
    """Average faces: their mean texture on their mean shape."""
    from napari_fet.geometry.averaging import average_faces, blank_portrait
    from napari_fet.io.files import check_output
    from napari_fet.io.landmarks import check_landmark_name, write_landmarks
    from napari_fet.io.pictures import check_picture_name, write_picture
    from napari_fet.landmarks.face_files import FaceFiles

    check_picture_name(check_output(output, overwrite, images))
    if landmarks:
        check_landmark_name(check_output(landmarks, overwrite, images))
    faces = FaceFiles(images, **detection)
    mean = average_faces(faces, blank_portrait(faces[0], portrait) if portrait else None)
    write_picture(output, mean.image, mean.profile, overwrite=overwrite)
    if landmarks:
        write_landmarks(landmarks, mean.landmarks, overwrite=overwrite)
