"""Save the plugin's whole state in napari to one file, and bring it back."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from napari import Viewer, current_viewer
from napari.layers import Image, Labels, Layer
from qtpy.QtCore import QTimer

from napari_fet import pixels
from napari_fet.errors import FetError, InputError
from napari_fet.io.files import StrPath
from napari_fet.io.record import FaceRecord
from napari_fet.io.workspace import SUFFIX, read_workspace, write_workspace
from napari_fet.landmarks.reading import find_faces
from napari_fet.plugin.landmark_layer import CHOSEN, known_landmarks
from napari_fet.plugin.layers import is_ours
from napari_fet.plugin.pictures import PROFILE, RECORDS, Snapshot
from napari_fet.plugin.widgets.base import FetWidget

# The widgets with a state, by class and by their name in napari's menu.
_WIDGETS = {
    "TransferWidget": "Transfer expression",
    "AnimationWidget": "Animate",
    "FrontalWidget": "Frontalize",
}


def ask_and_save(widget: FetWidget) -> None:
    if path := widget.ask_save_path("Save", f"workspace{SUFFIX}", f"Workspaces (*{SUFFIX})"):
        with widget.refusals():
            write, activity = capture(widget.viewer), widget.activity
            activity.run("Saving…", lambda _: write(path), lambda _: activity.say(f"Saved {path}"))


def capture(viewer: Viewer) -> Callable[[StrPath], None]:
    """Take the state now, and return what writes it, which may run off the main thread."""
    docked = [
        each for each in viewer.window.dock_widgets.values() if type(each).__name__ in _WIDGETS
    ]
    layers = [
        each for each in viewer.layers if isinstance(each, Image | Labels) and not is_ours(each)
    ]
    with ExitStack() as at_home:
        for widget in docked:
            at_home.enter_context(widget.board.guests_at_home())
        described = [_described(layer) for layer in layers]
    unread = [
        (entry, Snapshot(viewer, layer))
        for entry, layer in zip(described, layers, strict=True)
        if isinstance(layer, Image) and not known_landmarks(layer) and layer.source.path
    ]
    content = {
        "layers": described,
        "sliders": list(viewer.dims.point[:-2]),
        "widgets": {_WIDGETS[type(each).__name__]: each.state() for each in docked},
    }

    def write(path: StrPath) -> None:
        for entry, snapshot in unread:
            entry |= _from_files(snapshot)
        write_workspace(path, content, overwrite=True)

    return write


def _described(layer: Layer) -> dict[str, Any]:
    data = layer.data[0] if layer.multiscale else layer.data
    corners = np.r_[np.zeros((1, layer.ndim)), np.eye(layer.ndim)]
    origin, *ends = (np.array(layer.data_to_world(corner)) for corner in corners)
    matrix = np.eye(layer.ndim + 1)
    matrix[:-1] = np.c_[(np.array(ends) - origin).T, origin]
    entry = {"name": layer.name, "affine": matrix.tolist()}
    if isinstance(layer, Labels):
        return entry | {"kind": "labels", "data": np.array(data)}  # a copy, as painting goes on
    entry |= {
        "kind": "image",
        "data": data,
        "rgb": layer.rgb,
        "limits": list(layer.contrast_limits),
    }
    records, chosen = layer.metadata.get(RECORDS, ()), layer.metadata.get(CHOSEN, 0)
    entry["profile"] = layer.metadata.get(PROFILE)
    if known := known_landmarks(layer):
        records, chosen = known.session.records, known.session.chosen
        entry["profile"] = known.picture.profile
        if known.picture.misread:
            entry |= _picture_entry(known.picture.image)
    return entry | {"faces": [record.to_dict() for record in records], "chosen": chosen}


def _picture_entry(image: Any) -> dict[str, Any]:
    return {"data": image, "rgb": pixels.is_colour(image), "limits": [0, pixels.white_level(image)]}


def _from_files(snapshot: Snapshot) -> dict[str, Any]:
    """For a picture that no widget has used yet: what its files say, which stay behind."""
    try:
        picture = snapshot.read()
        records = find_faces(picture.image, picture.path, at_least=0).records
    except FetError:
        return {}  # it is no portrait, and is saved as it stands
    entry = {"profile": picture.profile, "faces": [record.to_dict() for record in records]}
    return entry | (_picture_entry(picture.image) if picture.misread else {})


def get_reader(path: str | list[str]) -> Callable[[str], list[Any]] | None:
    is_ours_to_read = isinstance(path, str) and Path(path).suffix.lower() == SUFFIX
    return _read if is_ours_to_read else None


def _read(path: str) -> list[Any]:
    viewer = current_viewer()
    if viewer is None:
        raise InputError(f"{path}: a workspace needs a napari window. Open one first.")
    # Later, or napari would note this file as the source of every layer.
    QTimer.singleShot(0, lambda: open_workspace(viewer, path))
    return [(None,)]


def open_workspace(viewer: Viewer, path: StrPath) -> FetWidget:
    """Read a workspace behind the transfer widget's progress bar, and add it to the viewer."""
    widget = _widget(viewer, _WIDGETS["TransferWidget"])

    def steps(content: dict[str, Any]) -> Iterator[None]:
        try:
            yield from _restoring(widget.viewer, content)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path}: this is damaged ({error}). Save it again.") from error

    widget.activity.run(
        f"Opening {Path(path).name}…",
        lambda _: read_workspace(path),
        lambda content: widget.activity.in_turn(steps(content)),
    )
    return widget


def _widget(viewer: Viewer, name: str) -> Any:
    return viewer.window.add_plugin_dock_widget("napari-fet", name)[1]


def _restoring(viewer: Viewer, content: dict[str, Any]) -> Iterator[None]:
    """Add the layers, with a pause after each as napari is slow to, and then set the widgets."""
    states = {
        name: state for name, state in content["widgets"].items() if name in _WIDGETS.values()
    }
    added = {}
    for entry in content["layers"]:
        added[entry["name"]] = viewer.add_layer(_layer_from(entry))
        yield
    for axis, position in enumerate(content["sliders"][: viewer.dims.ndim - 2]):
        viewer.dims.set_point(axis, position)
    # States name their layers, so any that were open under those names lend them for a moment.
    lenders = [(viewer.layers[name], layer) for name, layer in added.items() if layer.name != name]
    for pair in lenders:
        _swap_names(*pair)
    try:
        for name, state in states.items():
            _widget(viewer, name).restore(state)
    finally:
        for pair in lenders:
            _swap_names(*pair)


def _swap_names(one: Layer, other: Layer) -> None:
    first, second = one.name, other.name
    one.name = f"{first} {second}"
    other.name, one.name = first, second


def _layer_from(entry: dict[str, Any]) -> Layer:
    shared = {"name": entry["name"], "affine": np.array(entry["affine"])}
    if entry["kind"] == "labels":
        return Labels(entry["data"], opacity=0.35, **shared)
    records = [FaceRecord.from_dict(face) for face in entry["faces"]]
    metadata = {RECORDS: records, CHOSEN: entry["chosen"], PROFILE: entry["profile"]}
    return Image(
        entry["data"],
        rgb=entry["rgb"],
        contrast_limits=entry["limits"],
        metadata=metadata,
        **shared,
    )
