"""The Transfer widget's settings, which are spread over several forms."""

from collections.abc import Iterable, Mapping
from typing import Any

from napari_fet.plugin.forms import SettingsForm, remark, set_remark, title_of
from napari_fet.plugin.transfer.steps import StepsForm
from napari_fet.plugin.transfer.wavelets import WaveletPanel
from napari_fet.static.applying import Transfer
from napari_fet.static.settings import TransferSettings
from napari_fet.views.remarks import transfer_remarks

_BASICS = ("method", "strength")


class TransferControls:
    """`changes` is a line that names what was changed in sections that may be folded."""

    def __init__(self) -> None:
        self.basics = SettingsForm(TransferSettings, _BASICS)
        self.strengths = SettingsForm(TransferSettings, ["shape_strength", "shading_strength"])
        self.steps, self.wavelets = StepsForm(), WaveletPanel()
        self.existing = SettingsForm(TransferSettings, ["existing", "take_off"])
        self.parts = SettingsForm(TransferSettings, ["regions", "side", "mouth", "shape"])
        self.changes = remark()

    @property
    def forms(self) -> tuple[Any, ...]:
        return self.basics, self.strengths, self.steps, self.existing, self.parts, self.wavelets

    def settings(self) -> TransferSettings:
        return TransferSettings(**{k: v for each in self.forms for k, v in each.values().items()})

    def set_values(self, values: Mapping[str, Any]) -> None:
        for control in self.forms:
            control.set_values(values)

    def follow(self, transfer: Transfer, shows_every_method: bool, painted: Iterable[str]) -> None:
        """Say which controls are idle, and which are not at their defaults."""
        self.wavelets.follow(transfer)
        remarks = transfer_remarks(transfer, shows_every_method)
        for control in self.forms:
            control.remark_on(remarks)
        defaults, values = TransferSettings().as_mapping(), transfer.settings.as_mapping()
        changed = [
            name for name in values if values[name] != defaults[name] and name not in _BASICS
        ]
        names = ", ".join(title_of(name).lower() for name in (*changed, *painted))
        set_remark(self.changes, names and f"Changed below: {names}.")
