"""Write docs/images/workbench.jpg: xvfb-run python -m scripts.make_workbench_picture"""

import shutil
import tempfile
from pathlib import Path

import PIL.Image
from qtpy.QtTest import QTest

from benchmarks.harness import real_viewer
from napari_fet.landmarks import editing, samples
from tests.driving import open_widget, settle

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "workbench.jpg"


def main():
    with tempfile.TemporaryDirectory() as folder, real_viewer() as viewer:
        for name in ("neutral", "neutral_2", "smiling", *samples.TARGETS):
            shutil.copy(samples.FOLDER / f"{name}.jpg", folder)
        viewer.window.resize(1400, 840)
        bench = open_widget(viewer, "Landmark workbench")
        for action in (lambda: bench.open_folder(folder), bench.folder.done, bench.folder.done):
            action()
            settle(bench)
        landmarks = bench.landmarks
        landmarks.edit(editing.moved(landmarks.session.record, [54], (-14, 16)))
        landmarks.points.selected_data = {36}
        QTest.qWait(400)
        shot = PIL.Image.fromarray(viewer.window.screenshot(flash=False)).convert("RGB")
    shot.resize((1100, round(1100 * shot.height / shot.width)), PIL.Image.LANCZOS).save(
        PICTURE, quality=88
    )


if __name__ == "__main__":
    main()
