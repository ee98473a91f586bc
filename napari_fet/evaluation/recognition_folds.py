"""Who is trained on and who is tested, so that no person is on both sides."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from napari_fet.errors import InputError
from napari_fet.evaluation.labels import Labelled
from napari_fet.evaluation.recognition_settings import RecognitionSettings

Fold = tuple[NDArray[np.intp], NDArray[np.intp]]
"""The numbers of the pictures to train on, and of those to test."""

logger = logging.getLogger(__name__)


def make_folds(
    pictures: Sequence[Labelled], settings: RecognitionSettings
) -> tuple[list[Fold], str]:
    """The folds, and a sentence that says what they are.

    A given split is used as it is, unless it has a person on both sides. Then each fold takes
    its training pictures from the one side and its test pictures from the other.
    """
    unnamed = [picture.path.name for picture in pictures if not _plain(picture.person)]
    if 0 < len(unnamed) < len(pictures) and not settings.all_different:
        raise InputError(
            f"nothing says who is in {unnamed[0]}, so a person could be both trained on and "
            "tested. Fill in every person, or use --all-different."
        )
    splits = np.array([picture.split for picture in pictures])
    trains = tests = np.ones(len(pictures), bool)
    if any(splits):
        _check_spelling(pictures)
        tested = "test" if "test" in splits else "validation"
        trains, tests = splits == "train", splits == tested
        if not (trains.any() and tests.any() and all(splits)):
            raise InputError(
                "the split is incomplete. Mark every picture, some as train and some as test."
            )
        if unused := np.count_nonzero(~trains & ~tests):
            logger.warning("Validation pictures left out, as there are test ones: %d.", unused)
        named = np.array([picture.person for picture in pictures])
        if not set(named[trains]) & set(named[tests]) - {""}:
            return [
                (np.flatnonzero(trains), np.flatnonzero(tests))
            ], f"the given train and {tested} split"

    people = _people(pictures, settings)
    if (count := min(settings.folds, len(set(people)))) < 2:
        raise InputError("all the pictures show one person. Add others, to train on and to test.")
    splitter = GroupKFold(count, shuffle=True, random_state=settings.seed)
    folds = [(a[trains[a]], b[tests[b]]) for a, b in splitter.split(people, groups=people)]
    within = ", within the given split" if any(splits) else ""
    return folds, f"{count} folds of {len(set(people))} people{within}"


def _check_spelling(pictures: Sequence[Labelled]) -> None:
    """A slip in a split's name would drop its pictures, and one in a person's would leak them."""
    names, splits = defaultdict(set), defaultdict(set)
    for picture in pictures:
        if picture.split not in ("", "train", "validation", "test"):
            raise InputError(
                f"{picture.path.name} is in the split {picture.split!r}. "
                "Call it train, validation or test."
            )
        names[person := _plain(picture.person)].add(picture.person)
        splits[person].add(picture.split)
        if len(names[person]) > 1 and len(splits[person]) > 1:
            raise InputError(
                f"{' and '.join(map(repr, sorted(names[person])))} may be one person, on both "
                "sides of the split. Spell them alike, or give them different names."
            )


def _plain(name: str) -> str:
    """Without what spreadsheets and typing change: case, spaces, leading zeros, accents' form."""
    return re.sub(r"\s|(?<![0-9])0+(?=[0-9])", "", normalize("NFKC", name).casefold())


def _people(pictures: Sequence[Labelled], settings: RecognitionSettings) -> list[str]:
    named = [_plain(picture.person) for picture in pictures]
    if all(named):
        return named
    if settings.all_different:
        return [name or str(picture.path) for name, picture in zip(named, pictures, strict=True)]
    # A name's first word is a person's if most such words turn up under several labels.
    words = [re.split(r"[-_. ]", picture.path.stem.casefold())[0] for picture in pictures]
    labels = Counter(
        word for word, _ in {(w, p.label) for w, p in zip(words, pictures, strict=True)}
    )
    if len(labels) > 1 and np.median(list(labels.values())) > 1:
        logger.warning("People are told apart by the file name's first word, such as %r.", words[0])
        return words
    raise InputError(
        f"nothing says who is in {pictures[named.index('')].path.name}, so a person could be both "
        'trained on and tested. Add a person column, a pattern such as "{label}/{person}_*", or '
        "train and test folders; or use --all-different."
    )
