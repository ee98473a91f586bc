import pytest

from napari_fet import FetError
from napari_fet.static.settings import TransferSettings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"strenght": 1}, "Did you mean 'strength'"),
        ({"strength": -0.1}, "strength must be a number from 0 to 3"),
        ({"strength": float("nan")}, "strength"),
        ({"strength": True}, "strength"),
        ({"levels": 1.5}, "levels must be a whole number"),
        ({"method": "magic"}, "method must be one of detail, paper"),
        ({"regions": ["ears"]}, "regions must be one of"),
        ({"gains": {"vertical1": 9}}, "gains vertical1"),
        ({"gains": 2}, "by name"),
    ],
)
def test_a_bad_setting_is_refused_by_name(values, message):
    with pytest.raises(FetError, match=message):
        TransferSettings.from_mapping(values)


def test_settings_take_their_declared_types_and_survive_a_mapping():
    settings = TransferSettings(strength=2, regions="eyes", gains={"diagonal1": 0})
    assert (type(settings.strength), settings.regions) == (float, ("eyes",))
    assert TransferSettings.from_mapping(settings.as_mapping()) == settings
