"""`napari-fet animate` and `napari-fet reenact`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import click

from napari_fet.cli.notes import WithLibrary, tell_of_rest_in
from napari_fet.cli.options import (
    PATH,
    face_reader,
    output_option,
    overwrite_option,
    settings_options,
    source_face_option,
    target_face_option,
)
from napari_fet.dynamic.settings import (
    MAX_KEYFRAMES,
    AnimationSettings,
    ModelSettings,
    ReenactSettings,
)
from napari_fet.landmarks.settings import DetectionSettings
from napari_fet.static.settings import TransferSettings

_target = click.option("--target", type=PATH, required=True, help="The picture to bring to life.")
_output = output_option("An .mp4, .gif or .tif file, or a folder for numbered PNGs.")


@click.command(cls=WithLibrary)
@click.argument("keyframes", nargs=-1, required=True)
@_target
@_output
@click.option(
    "--sources",
    type=click.IntRange(1),
    default=1,
    help="How many people the keyframes show. List one person's, then the next one's.",
)
@click.option(
    "--identity",
    type=float,
    multiple=True,
    help="Whose manner to use, from 1. Or repeat the flag, with a weight for each source.",
)
@click.option(
    "--time",
    "times",
    type=float,
    multiple=True,
    help="When a keyframe occurs, in any unit; repeat it for each. Evenly spaced by default.",
)
@source_face_option
@target_face_option
@settings_options(AnimationSettings, TransferSettings, DetectionSettings)
@overwrite_option
def animate(
    keyframes: tuple[str, ...],
    target: Path,
    output: Path,
    sources: int,
    identity: tuple[float, ...],
    times: tuple[float, ...],
    source_face: int,
    target_face: int,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Animate a target from a source's keyframes, the neutral one first.

    A keyframe may also be a name, a file or a mix, as for `apply`. One of those is enough, and
    so is one photograph.
    """
    from napari_fet.dynamic.animation import animate_with
    from napari_fet.dynamic.keyframes import split_evenly
    from napari_fet.io.video_export import check_video_output
    from napari_fet.static.diagnostics import warn_of
    from napari_fet.static.mixing import files_of, is_one_photograph, terms_of

    terms = list(map(terms_of, keyframes))
    check_video_output(output, overwrite, [*files_of(chain(*terms)), target])
    if sources > 1 and not all(map(is_one_photograph, terms)):
        raise click.UsageError("--sources counts people in pictures. Mix expressions instead.")
    if sources > 1 and len(keyframes) == sources:
        raise click.UsageError("Each of several sources needs two pictures, the neutral one first.")
    settings, transfer = AnimationSettings.picked_from(flags), TransferSettings.picked_from(flags)
    read = [_keyframes(each, source_face, flags) for each in split_evenly(keyframes, sources)]
    whose = (
        int(identity[0]) if len(identity) == 1 and identity[0].is_integer() else identity or None
    )
    face = face_reader(target_face, flags)(target)
    animation = animate_with(
        read if sources > 1 else read[0], face, settings, transfer, whose, times or None
    )
    with _progress("Writing") as progress:
        animation.save(output, overwrite, progress)
    tell_of_rest_in(animation)
    warn_of(animation.findings)


def _keyframes(texts: Sequence[str], face: int, flags: dict[str, Any]) -> list[Any]:
    """One source's faces, of one person, and any expressions among them.

    A first picture is the neutral one if others follow. Otherwise each picture stands alone.
    """
    from napari_fet.landmarks.source import read_source
    from napari_fet.static.mixing import is_one_photograph, mixed, terms_of

    keyframes = list(map(terms_of, texts))
    pictures = [Path(terms[0].name) for terms in keyframes if is_one_photograph(terms)]
    has_neutral = len(pictures) > 1 and is_one_photograph(keyframes[0])
    detection = DetectionSettings.picked_from(flags).as_mapping()
    faces = iter(read_source(pictures, face, **detection) if has_neutral else ())
    return [
        next(faces)
        if has_neutral and is_one_photograph(terms)
        else mixed(terms, face_reader(face, flags))
        for terms in keyframes
    ]


@click.command()
@click.argument("video", type=PATH)
@_target
@_output
@click.option(
    "--keyframes",
    "count",
    type=click.IntRange(2, MAX_KEYFRAMES),
    help="Pick so many frames, and synthesize the rest with K-TensorFace.",
)
@click.option(
    "--keyframe",
    "numbers",
    type=click.IntRange(0),
    multiple=True,
    help="The same with this frame, counted from 0. Repeat the flag for each.",
)
@click.option("--landmarks", type=PATH, help="Use this file's landmarks instead of tracking.")
@target_face_option
@settings_options(ReenactSettings, ModelSettings, TransferSettings, DetectionSettings)
@overwrite_option
def reenact(
    video: Path,
    target: Path,
    output: Path,
    count: int | None,
    numbers: tuple[int, ...],
    landmarks: Path | None,
    target_face: int,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Drive a target with a video or a folder of frames, keeping its timing and sound."""
    if count and numbers:
        raise click.UsageError("Give --keyframes or --keyframe, not both.")
    from napari_fet.dynamic import reenactment
    from napari_fet.io.video_export import check_video_output
    from napari_fet.static.diagnostics import warn_of

    check_video_output(output, overwrite, [video, target, landmarks])
    face = face_reader(target_face, flags)(target)
    with _progress("Tracking") as progress:
        result = reenactment.reenact(
            video, face, keyframes=numbers or count, landmarks=landmarks, progress=progress, **flags
        )
    with _progress("Writing") as progress:
        result.save(output, overwrite, progress)
    tell_of_rest_in(result)
    warn_of(result.findings)


@contextmanager
def _progress(label: str) -> Iterator[Callable[[int, int], None]]:
    from tqdm import tqdm

    with tqdm(desc=label, unit=" frames", disable=None, leave=False) as bar:

        def report(done: int, total: int) -> None:
            if done < bar.n or (total or None) != bar.total:
                bar.reset(total or None)
            bar.update(done - bar.n)
            if done == total:
                bar.clear()  # notes follow, on a line of their own

        yield report
