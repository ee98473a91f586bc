"""The pictures of the README and the transfer's pages: python -m scripts.transfer_pictures"""

import napari_fet as fet
from napari_fet.geometry.panels import Panel, picture_view
from napari_fet.io.figures import write_figure
from napari_fet.landmarks.samples import sample_face
from napari_fet.plugin.demo import open_demo
from napari_fet.static.settings import TransferSettings, band_names
from napari_fet.views.comparison import compare_methods
from napari_fet.views.export import draw_pipeline
from napari_fet.views.rendering import draw_rows
from napari_fet.views.spectrum import draw_spectrum
from scripts.screenshots import IMAGES, save_screenshot
from tests.driving import click, mouse, settle
from tests.viewers import real_viewer


def screenshots():
    with real_viewer() as viewer:
        widget = open_demo(viewer)
        settle(widget)
        save_screenshot(viewer, "transfer.jpg")
        widget.wavelet_section.expand(animate=False)
        widget.probe.click()
        click(widget, "weights")
        target = widget.landmarks[2].points
        fold = target.data[[31, 48, 48, 3]].mean(axis=0)
        mouse(widget, "hover", target, fold)
        widget.show_points.click()
        settle(widget)
        save_screenshot(viewer, "weights.jpg")


def level_alone(faces, level):
    gains = {band: float(band.endswith(str(level))) for band in band_names(5)}
    result = fet.transfer(*faces, gains=gains)
    frame = result.aligned.face_window
    return Panel(f"Level {level} alone", frame, (picture_view("", result.image, frame),))


def figures():
    faces = tuple(map(sample_face, ("neutral", "smiling", "target_2")))
    result = fet.transfer(*faces)
    methods = [
        each.panel
        for each in compare_methods(
            fet.extract_expression(*faces[:2]), faces[2], TransferSettings()
        )
    ]
    levels = [level_alone((*faces[:2], sample_face("target_4")), level) for level in range(1, 6)]

    def spectrum(page):
        page.set_size_inches(6.5, 3)
        draw_spectrum(page, result)

    for name, draw in {
        "pipeline.jpg": lambda page: draw_pipeline(page, result),
        "methods.jpg": lambda page: draw_rows(page, [("", methods)]),
        "levels.jpg": lambda page: draw_rows(page, [("", levels)]),
        "spectrum.png": spectrum,
    }.items():
        write_figure(IMAGES / name, draw, overwrite=True, dpi=100)


if __name__ == "__main__":
    screenshots()
    figures()
