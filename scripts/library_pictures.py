"""Expressions on averaged faces, and the gallery: python -m scripts.library_pictures"""

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

import napari_fet as fet
from napari_fet.landmarks.samples import sample_face
from napari_fet.static.library import EMOTIONS
from scripts.screenshots import IMAGES, save_screenshot
from tests.driving import open_widget, settle
from tests.viewers import real_viewer

CROP = np.s_[130:760, 90:550]
TILE, LABEL, GAP = (276, 378), 44, 6


def emotions():
    face = sample_face("target_4")
    pictures = {"One photograph": face.image}
    pictures |= {name: fet.read_expression(name).apply(face).image for name in EMOTIONS}
    save_row("emotions.jpg", pictures, apart=1)


def expressions():
    target, smiling = sample_face("target_2"), sample_face("smiling")
    smile = fet.extract_expression(sample_face("neutral"), smiling)
    pictures = {
        "A target": target.image,
        "smile": smile.apply(target).image,
        "0.7*smile + wink": (0.7 * smile + fet.read_expression("wink")).apply(target).image,
        "A smiling target": smiling.image,
    }
    for name in ("neutral", "surprise"):
        pictures[name] = fet.read_expression(name).apply(smiling).image
    save_row("expressions.jpg", pictures, apart=3)


def save_row(file, pictures, apart):
    """A wider gap comes before the picture numbered `apart`."""
    width, height = TILE
    page = Image.new("RGB", (len(pictures) * (width + GAP) + 2 * GAP, height + LABEL), "white")
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 24)
    for number, (name, picture) in enumerate(pictures.items()):
        left = number * (width + GAP) + 3 * GAP * (number >= apart)
        page.paste(Image.fromarray(picture[CROP]).resize(TILE, Image.LANCZOS), (left, 0))
        ImageDraw.Draw(page).text((left + width / 2, height + 30), name, "#222", font, "ms")
    page.save(IMAGES / file, quality=90)


def gallery():
    with real_viewer() as viewer:
        viewer.window.resize(1500, 800)
        viewer.add_image(sample_face("target_2").image, name="An averaged face")
        widget = open_widget(viewer, "Expression gallery")
        widget.thumbnails.choose("surprise")
        widget.strength.setValue(0.7)
        widget.units.sliders["AU12"].setValue(0.8)
        settle(widget)
        save_screenshot(viewer, "gallery.jpg")


if __name__ == "__main__":
    emotions()
    expressions()
    gallery()
