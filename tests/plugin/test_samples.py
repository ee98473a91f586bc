"""File > Open Sample."""

from napari_fet.plugin import samples
from napari_fet.plugin.pictures import RECORDS
from napari_fet.static.library import EMOTIONS


def test_six_emotions_has_a_neutral_each_emotion_and_a_target_with_their_landmarks():
    layers = [options for _, options, _ in samples.emotions()]
    sources = [f"Source, {name}" for name in ("neutral", *EMOTIONS)]
    assert [layer["name"] for layer in layers] == [*sources, "Target"]
    assert all(layer["metadata"][RECORDS] for layer in layers)
