"""One person a source: in a picture of several, choose the face that the neutral one shows."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from napari_fet.landmarks.person import matching_face
from napari_fet.landmarks.session import Session
from napari_fet.plugin.landmarks.layer import LandmarkLayer


class _Match(NamedTuple):
    person: tuple[int, int] | None = None  # the neutral picture's session, and its chosen face
    chosen: int = 0


_matches: WeakKeyDictionary[Session, _Match] = WeakKeyDictionary()


def follow_person(source: Sequence[LandmarkLayer]) -> None:
    """The neutral picture comes first. A face that the user has chosen stays."""
    for other in source[1:]:
        neutral, session = source[0], other.session
        person, last = (
            (id(neutral.session), neutral.session.chosen),
            _matches.get(session, _Match()),
        )
        is_open = person != last.person and session.chosen == last.chosen
        if is_open and other is not neutral and len(session.records) > 1:
            faces = [session.face(record.points) for record in session.records]
            match = _matches[session] = _Match(person, matching_face(neutral.face(), faces))
            with other.changing():
                session.choose(match.chosen)
