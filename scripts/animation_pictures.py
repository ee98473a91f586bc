"""The picture in docs/animation.md: xvfb-run python -m scripts.animation_pictures"""

from pathlib import Path

import PIL.Image

from benchmarks.harness import real_viewer
from napari_fet.plugin.widgets.animation_display import COMPARED
from tests.driving import click, open_widget, settle

OUTPUT = Path(__file__).parents[1] / "docs" / "images" / "animation.jpg"


def main():
    with real_viewer() as viewer:
        viewer.open_sample("napari-fet", "keyframes")
        widget = open_widget(viewer, "Animate")
        widget.shown.setCurrentText(COMPARED)
        click(widget, "Animate")
        widget.display.go_to(36)
        settle(widget)
        picture = PIL.Image.fromarray(viewer.window.screenshot(flash=False)).convert("RGB")
    picture.thumbnail((1200, 1200), PIL.Image.Resampling.LANCZOS)
    picture.save(OUTPUT, quality=85)


if __name__ == "__main__":
    main()
