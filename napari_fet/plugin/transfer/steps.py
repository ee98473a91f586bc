"""The detail method's steps as ticks. The setting names those that are off."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from napari_fet.plugin.forms import SettingsForm
from napari_fet.settings import Settings, setting
from napari_fet.static.settings import STEPS


@dataclass(frozen=True)
class _Taken(Settings):
    steps: tuple[str, ...] = setting(
        STEPS, "Untick a step of the detail method to see what it is for.", choices=STEPS
    )


class StepsForm(SettingsForm):
    def __init__(self) -> None:
        super().__init__(_Taken)

    def values(self) -> dict[str, Any]:
        return {"skip": _others(super().values()["steps"])}

    def set_values(self, values: Mapping[str, Any]) -> None:
        super().set_values({"steps": _others(values["skip"])} if "skip" in values else {})


def _others(steps: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(step for step in STEPS if step not in steps)
