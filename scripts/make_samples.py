"""Average the sample faces: python -m scripts.make_samples LONDON_FOLDER"""

import sys
from pathlib import Path

from napari_fet.cli.main import main as napari_fet
from napari_fet.landmarks.samples import FOLDER

BROAD_SMILES = "002 094 100 107 120 064 013 139"
CLOSED_SMILES = "029 031 021 070 172 045 105"
SAMPLES = {
    "neutral": ("neutral_front", BROAD_SMILES),
    "smiling": ("smiling_front", BROAD_SMILES),
    "turned": ("smiling_left_3quarter", BROAD_SMILES),
    "neutral_2": ("neutral_front", CLOSED_SMILES),
    "smiling_2": ("smiling_front", CLOSED_SMILES),
    "target_1": ("neutral_front", "004 063 068 138 141 132 018"),
    "target_2": ("neutral_front", "025 099 126 042 043 061 096"),
    "target_3": ("neutral_front", "005 024 034 067 036 119"),
    "target_4": ("neutral_front", "007 027 039 083 135 144 086"),
}


def main(london):
    for name, (view, people) in SAMPLES.items():
        pictures = [next(Path(london, view).glob(f"{person}_*.jpg")) for person in people.split()]
        outputs = ["-o", FOLDER / f"{name}.jpg", "--landmarks", FOLDER / f"{name}.pts"]
        words = ["average", *pictures, *outputs, "--portrait", 640, "--overwrite"]
        napari_fet(list(map(str, words)), standalone_mode=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
