"""The share of a real smile's change in each wavelet level: python -m scripts.measure_spectrum"""

import numpy as np

import napari_fet as fet
from benchmarks.harness import VIEWS, resized
from napari_fet.views.spectrum import change_spectrum
from tests import london


def main():
    people = london.people()
    for side in (256, 1350):
        shares = []
        for source, target in zip(np.roll(people, -1), people, strict=True):
            faces = map(london.face_of, (source, source, target), VIEWS)
            spectrum = change_spectrum(fet.transfer(*(resized(f, side) for f in faces), "warp"))
            shares.append([spectrum.share_of_level(level) for level in range(1, 9)])
        print(f"| {side} px |", " | ".join(f"{each:.0%}" for each in np.mean(shares, axis=0)), "|")


if __name__ == "__main__":
    main()
