"""The stored expressions that a recipe names: a file, a mix, a folder or a pattern."""

import glob
import os
import re
from pathlib import Path

from napari_fet.batch.patterns import located
from napari_fet.errors import InputError
from napari_fet.io.pictures import natural_order, visible_in
from napari_fet.static.mixing import Term, is_expression_file, terms_of

Mix = tuple[Term, ...]


def find_expressions(folder: Path, entry: str) -> dict[Mix, str]:
    """Each with what tells it from the others, as `find_pictures` gives pictures."""
    path = located(folder, entry)
    if os.path.isdir(path):  # noqa: PTH112
        found = {each: each.stem for each in visible_in(path)}
    elif not _is_pattern(folder, entry):
        return {_terms(folder, entry): ""}
    else:
        before, *_, after = re.split(r"[*?]+/?", str(path))
        found = {}
        for name in glob.glob(str(path).replace("[", "[[]"), recursive=True):  # noqa: PTH207
            label = name.removeprefix(before).removesuffix(after).removesuffix(Path(name).suffix)
            found[Path(name)] = "_".join(Path(label).parts)
    files = sorted(filter(is_expression_file, found), key=natural_order)
    if not files:
        raise InputError(
            f"{entry!r} names no .expression file in {folder}. Check the path. Photographs need "
            "a neutral."
        )
    return {(Term(1, each),): found[each] for each in files}


def _terms(folder: Path, entry: str) -> Mix:
    return tuple(
        Term(weight, located(folder, str(name)) if isinstance(name, Path) else name)
        for weight, name in terms_of(entry, folder)
    )


def _is_pattern(folder: Path, entry: str) -> bool:
    """A * after a weight multiplies, and any other is a wildcard."""
    try:
        names = [Path(name) for _, name in terms_of(entry, folder)]
    except InputError:
        return bool(re.search("[*?]", entry))
    return any(
        re.search("[*?]", str(name)) or (name.name.startswith(".") and "*" in entry)
        for name in names
    )


def short_name(mix: Mix) -> str:
    """A source's name, fit for a file, where the recipe gives none."""
    parts = (f"{weight:g}" * (weight != 1) + Path(name).stem for weight, name in mix)
    return "+".join(parts).replace("+-", "-")
