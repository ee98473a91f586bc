"""Train the shipped model: python -m scripts.train_shipped_frontalizer DATA_FOLDER [FLAG...]

DATA_FOLDER holds london/ and ict/ict_face.npz. The flags go to `napari-fet train frontalizer`;
without any, the shipped model is replaced.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from napari_fet.cli.main import main
from napari_fet.frontal.model import SHIPPED
from napari_fet.frontal.training.photographs import COLUMNS
from napari_fet.io.pictures import pictures_in
from napari_fet.io.tables import write_table

CREDIT = (
    "Face Research Lab London Set (DeBruine and Jones, 2017, doi:10.6084/m9.figshare.5047666.v5, "
    "CC BY 4.0). ICT Face Model Light (Li et al., 2020; MIT licence, copyright 2020 USC Institute "
    "for Creative Technologies)."
)


def london_rows(london):
    for expression in ("neutral", "smiling"):
        for frontal in pictures_in(london / f"{expression}_front"):
            person = frontal.name[:3]
            for turned in sorted(london.glob(f"{expression}_*_3quarter/{person}_*.jpg")):
                yield str(turned), person, str(frontal)


def train(data, *flags):
    data = Path(data).absolute()
    with TemporaryDirectory() as folder:
        table = Path(folder) / "london.csv"
        write_table(table, COLUMNS, london_rows(data / "london"))
        sources = ["--ict", data / "ict" / "ict_face.npz", "--photographs", table]
        words = [*sources, "--credit", CREDIT, *(flags or ["-o", SHIPPED, "--overwrite"])]
        main(["train", "frontalizer", *map(str, words)])


if __name__ == "__main__":
    train(*sys.argv[1:])
