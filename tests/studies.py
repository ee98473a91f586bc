"""Small studies for the batch's tests, made from the averaged samples."""

import csv

from tests.faces import copy_sample

SMALLEST = """\
targets = ["faces/*.jpg"]
strengths = [0.5, 1.0]
output = "results/{source}_{target}_{strength}.png"

[[sources]]
name = "smile"
neutral = "source/neutral.jpg"
expression = "source/smiling.jpg"
"""
SECOND_SOURCE = """
[[sources]]
name = "grin"
neutral = "source/neutral_2.jpg"
expression = "source/smiling_2.jpg"
"""
JPEGS = SMALLEST.replace(".png", ".jpg")


def study(folder, recipe=JPEGS, targets=2, with_points=True):
    """Write the pictures and the recipe, and return the recipe's path."""
    for name in ("neutral", "smiling", "neutral_2", "smiling_2"):
        copy_sample(folder / "source", name, with_points)
    for number in range(1, targets + 1):
        copy_sample(folder / "faces", f"target_{number}", with_points)
    (folder / "study.toml").write_text(recipe, encoding="utf-8")
    return folder / "study.toml"


def rename(picture, stem):
    for suffix in (".jpg", ".pts"):
        picture.with_suffix(suffix).rename(picture.with_name(stem + suffix))


def contents(recipe):
    """Every file in the results but the ledger, by name."""
    files = (recipe.parent / "results").iterdir()
    return {path.name: path.read_bytes() for path in files if ".batch" not in path.name}


def stamps(recipe):
    return {path.name: path.stat().st_mtime_ns for path in recipe.parent.glob("results/*.jpg")}


def table_of(recipe):
    with (recipe.parent / "results" / "study.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
