"""Write docs/images/workbench.jpg: xvfb-run python -m scripts.workbench_pictures"""

import shutil
import tempfile

from napari_fet.landmarks import editing, samples
from scripts.screenshots import save_screenshot
from tests.driving import open_widget, settle
from tests.viewers import real_viewer


def main():
    with tempfile.TemporaryDirectory() as folder, real_viewer() as viewer:
        for name in ("neutral", "neutral_2", "smiling", *samples.TARGETS):
            shutil.copy(samples.FOLDER / f"{name}.jpg", folder)
        viewer.window.resize(1400, 840)
        bench = open_widget(viewer, "Landmark workbench")
        for action in (lambda: bench.open_folder(folder), bench.marks.done, bench.marks.done):
            action()
            settle(bench)
        landmarks = bench.landmarks
        landmarks.edit(editing.moved(landmarks.session.record, [54], (-14, 16)))
        landmarks.points.selected_data = {36}
        save_screenshot(viewer, "workbench.jpg")


if __name__ == "__main__":
    main()
