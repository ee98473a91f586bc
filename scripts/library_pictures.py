"""One averaged face with the six emotions: python -m scripts.library_pictures"""

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

import napari_fet as fet
from napari_fet.landmarks.samples import sample_face
from napari_fet.static.library import EMOTIONS
from scripts.screenshots import IMAGES

CROP = np.s_[130:760, 90:550]
TILE, LABEL, GAP = (276, 378), 44, 6


def main():
    face = sample_face("target_4")
    pictures = {"One photograph": face.image}
    pictures |= {name: fet.read_expression(name).apply(face).image for name in EMOTIONS}
    width, height = TILE
    page = Image.new("RGB", (len(pictures) * (width + GAP) + 2 * GAP, height + LABEL), "white")
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 24)
    for number, (name, picture) in enumerate(pictures.items()):
        left = number * (width + GAP) + 3 * GAP * (number > 0)
        page.paste(Image.fromarray(picture[CROP]).resize(TILE, Image.LANCZOS), (left, 0))
        ImageDraw.Draw(page).text((left + width / 2, height + 30), name, "#222", font, "ms")
    page.save(IMAGES / "emotions.jpg", quality=90)


if __name__ == "__main__":
    main()
