"""What the keyboard does on any landmarks layer, with or without the workbench."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from napari_fet import scheme
from napari_fet.io.record import radius
from napari_fet.landmarks import editing
from napari_fet.landmarks.names import part_with
from napari_fet.landmarks.refitting import refitted

if TYPE_CHECKING:
    from napari_fet.plugin.landmarks.points import EditablePoints

_ARROWS = {"Up": (-1, 0), "Down": (1, 0), "Left": (0, -1), "Right": (0, 1)}
_FINE = 0.25
_EYES = (scheme.LEFT_EYE, scheme.RIGHT_EYE)


class LandmarkKeys:
    """The actions on the selected points; the workbench's buttons call the same ones."""

    def __init__(self, owner: "EditablePoints") -> None:
        self._owner = owner
        actions = {
            "Control-Z": self.undo,
            "Control-Shift-Z": self.redo,
            "R": self.reset,
            "H": self.hide,
            "G": self.select_group,
            "F": self.toggle_following,
        }
        for key, action in actions.items():
            self._bind(key, action)
        owner.points.selected_data.events.items_changed.connect(self._bind_arrows)

    def undo(self) -> None:
        with self._owner.changing() as session:
            session.undo()

    def redo(self) -> None:
        with self._owner.changing() as session:
            session.redo()

    def reset(self) -> None:
        """An eye's points take the irises back with them."""
        if numbers := self._owner.selected:
            record = editing.reset(self._owner.session.record, numbers)
            if record.fitted:  # those that followed them go back too
                record = editing.reset(refitted(record, self._owner.session.found.image), numbers)
            has_an_eye = any(set(eye) <= set(numbers) for eye in _EYES)
            self._owner.edit(editing.irises_placed(record, None) if has_an_eye else record)

    def hide(self) -> None:
        if numbers := self._owner.selected:
            self._owner.edit(editing.hidden_toggled(self._owner.session.record, numbers))

    def select_group(self) -> None:
        parts = map(part_with, self._owner.selected)
        self._owner.points.selected_data = {int(number) for part in parts for number in part}

    def toggle_following(self) -> None:
        self._owner.wants_following = not self._owner.neighbours_follow
        self._owner.edited.emit()

    def nudge(self, direction: tuple[int, int], share: float = 1) -> None:
        """Move by a pixel, or by a half or a quarter on a small face."""
        record, numbers = self._owner.session.record, self._owner.selected
        step = 2.0 ** np.clip(np.floor(np.log2(radius(record.initial) / 60)), -2, 0)
        offset = np.multiply(direction, share * step)
        with self._owner.changing() as session:
            session.edit(self._owner.with_neighbours(editing.moved(record, numbers, offset)))

    def _bind(self, key: str, action: Callable[[], None] | None) -> None:
        handler = None if action is None else lambda _layer: action()
        self._owner.points.bind_key(key, handler, overwrite=True)

    def _bind_arrows(self) -> None:
        """With no point selected the arrows stay napari's, and in a clip Left and Right do."""
        for name, direction in _ARROWS.items():
            is_for_frames = self._owner.is_frame and name in ("Left", "Right")
            for key, share in ((name, 1), (f"Alt-{name}", 1), (f"Shift-{name}", _FINE)):
                is_wanted = self._owner.selected and not (is_for_frames and key == name)
                self._bind(key, partial(self.nudge, direction, share) if is_wanted else None)
