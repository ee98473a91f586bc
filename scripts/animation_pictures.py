"""The picture in docs/animation.md: xvfb-run python -m scripts.animation_pictures"""

from napari_fet.plugin.animate.display import COMPARED
from scripts.screenshots import save_screenshot
from tests.driving import click, open_widget, settle
from tests.viewers import real_viewer


def main():
    with real_viewer() as viewer:
        viewer.open_sample("napari-fet", "keyframes")
        widget = open_widget(viewer, "Animate")
        widget.shown.setCurrentText(COMPARED)
        click(widget, "Animate")
        widget.display.go_to(36)
        settle(widget)
        save_screenshot(viewer, "animation.jpg")


if __name__ == "__main__":
    main()
