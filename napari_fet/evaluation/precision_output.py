"""A precision report as text, tables and plots."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from napari_fet import pixels
from napari_fet.evaluation.precision import HEADER, PrecisionReport
from napari_fet.face import Face
from napari_fet.geometry.panels import Panel, View, portrait_frame
from napari_fet.io.figures import write_figure
from napari_fet.io.files import StrPath, check_output, relative_name, write_bytes
from napari_fet.io.pictures import read_picture
from napari_fet.io.tables import encode_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("precision.csv", "faces.csv", "cumulative.png", "worst.png")
TRUE_COLOUR, MEASURED_COLOUR = "#ff3030", "#30ff30"  # as in the paper's figure 8
_MOST_PANELS = 16
_DPI = 110


def table_cells(report: PrecisionReport) -> list[list[str]]:
    return [
        [row.expression, str(row.faces), *(f"{dp:.4f}" for dp in row[2:6]), f"{row[6]:.2f}"]
        for row in report.rows()
    ]


def as_text(report: PrecisionReport) -> str:
    rows = [list(HEADER), *table_cells(report)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
    return "\n".join(lines + report.notes())


def plot_cumulative(figure: "Figure", report: PrecisionReport) -> None:
    """For each expression, the share of its faces within each inter-ocular error."""
    axes = figure.subplots()
    groups, lines = report.by_expression(), []
    end = 1.05 * max(0.1, *(face.ocular_error for face in report.faces))
    for faces in groups.values():
        errors = sorted(face.ocular_error for face in faces)
        shares = np.linspace(0, 100, len(errors) + 1)
        lines += axes.step([0, *errors, end], [*shares, 100], where="post")
    axes.set(xlim=(0, end), ylim=(0, 102), xlabel="Inter-ocular error (%)", ylabel="Faces (%)")
    axes.grid(alpha=0.3)
    for text in axes.legend(lines, list(groups), loc="upper left").get_texts():
        text.set_parse_math(False)


def worst_panels(report: PrecisionReport) -> list[Panel]:
    """The worst faces, with true points in red and measured ones in green (figure 8)."""
    panels = []
    for place, face in enumerate(report.worst()[:_MOST_PANELS], 1):
        image = read_picture(face.picture).image
        frame = portrait_frame(Face(image, face.points))
        crop = pixels.to_rgb(pixels.to_uint8(image[frame.slices], pixels.white_level(image)))
        pairs = np.stack([face.reference.points, face.compared], axis=1)
        views = (
            View(f"Worst {place}", crop.copy(), "picture", frame),
            View(f"Worst {place}, true", pairs[:, 0], "points", colour=TRUE_COLOUR),
            View(f"Worst {place}, measured", pairs[:, 1], "points", colour=MEASURED_COLOUR),
        )
        caption = f"{face.label}: DP {face.precision:.4f}\n{face.picture.name}"
        panels.append(Panel(caption, frame, views))
    return panels


def _plot_worst(figure: "Figure", panels: list[Panel]) -> None:
    columns = min(len(panels), 4)
    rows = -(-len(panels) // columns)
    figure.set_size_inches(3.6 * columns, 5.6 * rows)
    # Constrained layout cuts off the titles of pictures whose heights differ.
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.01, 0.07 / rows, 0.99, 1 - 0.09 / rows, wspace=0.03, hspace=0.12)
    for place, panel in enumerate(panels, 1):
        axes, (picture, *marks) = figure.add_subplot(rows, columns, place), panel.views
        axes.imshow(picture.data)
        for view in marks:
            y, x = panel.frame.local(view.data).T
            axes.scatter(x, y, s=6, color=view.colour)
        axes.set_title(panel.caption, fontsize=10, parse_math=False)
        axes.set_axis_off()
    figure.supxlabel("Red: true landmarks. Green: measured.", fontsize=10)


def check_report(folder: StrPath, overwrite: bool, inputs: tuple[StrPath, ...] = ()) -> list[Path]:
    return [check_output(Path(folder) / name, overwrite, inputs) for name in FILES]


def write_report(
    folder: StrPath,
    report: PrecisionReport,
    overwrite: bool = False,
    inputs: tuple[StrPath, ...] = (),
) -> None:
    """Write the `FILES` into a folder. `inputs` are never replaced."""
    table, face_table, cumulative, worst = check_report(folder, overwrite, inputs)
    panels = worst_panels(report)  # first, so that a picture that is gone leaves no half report
    faces = (
        [
            relative_name(face.picture, report.root),
            face.label,
            len(face.compared),
            face.precision,
            face.ocular_error,
        ]
        for face in report.faces
    )
    write_bytes(table, encode_table(HEADER, report.rows()))
    write_bytes(
        face_table, encode_table(["picture", "expression", "points", "DP", HEADER[-1]], faces)
    )
    write_figure(cumulative, lambda figure: plot_cumulative(figure, report), overwrite, dpi=_DPI)
    write_figure(worst, lambda figure: _plot_worst(figure, panels), overwrite, dpi=_DPI)
