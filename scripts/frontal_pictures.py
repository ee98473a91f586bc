"""Write docs/images/frontalize.jpg: xvfb-run python -m scripts.frontal_pictures"""

from scripts.screenshots import save_screenshot
from tests.driving import click, open_widget
from tests.viewers import real_viewer


def main():
    with real_viewer() as viewer:
        viewer.window.resize(1600, 760)
        viewer.open_sample("napari-fet", "turned")
        click(open_widget(viewer, "Frontalize"), "Frontalize")
        save_screenshot(viewer, "frontalize.jpg")


if __name__ == "__main__":
    main()
