"""A viewer's whole window as a picture for the docs."""

from pathlib import Path

import PIL.Image
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save_screenshot(viewer, name):
    QTest.qWait(400)  # for marks and plots that follow a zoom
    for each in QApplication.allWidgets():
        if type(each).__name__ == "NapariQtNotification":  # it would name a temporary folder
            each.hide()
    picture = PIL.Image.fromarray(viewer.window.screenshot(flash=False)).convert("RGB")
    picture.thumbnail((1300, 1300), PIL.Image.Resampling.LANCZOS)
    picture.save(IMAGES / name, quality=88)
