"""Write docs/images/frontalize.jpg: xvfb-run python -m scripts.frontal_pictures"""

from pathlib import Path

import PIL.Image

from benchmarks.harness import real_viewer
from tests.driving import click, open_widget

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "frontalize.jpg"


def main():
    with real_viewer() as viewer:
        viewer.window.resize(1600, 760)
        viewer.open_sample("napari-fet", "turned")
        click(open_widget(viewer, "Frontalize"), "Frontalize")
        shot = PIL.Image.fromarray(viewer.window.screenshot(flash=False)).convert("RGB")
    shot.thumbnail((1200, 1200), PIL.Image.LANCZOS)
    shot.save(PICTURE, quality=88)


if __name__ == "__main__":
    main()
