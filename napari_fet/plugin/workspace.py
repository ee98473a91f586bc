"""Save the plugin's whole state in napari to one file, and bring it back."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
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
from napari_fet.landmarks.corrections import CorrectionStore
from napari_fet.landmarks.fingerprints import stamped
from napari_fet.landmarks.session import Session
from napari_fet.plugin.base import FetWidget
from napari_fet.plugin.board.board import Board
from napari_fet.plugin.docking import open_widget
from napari_fet.plugin.landmarks.layer import CHOSEN, known_landmarks
from napari_fet.plugin.layer_faces import AS_SAVED, Brought, by_frame, layer_faces, stack_faces
from napari_fet.plugin.layers import Placement, is_ours
from napari_fet.plugin.pictures import PROFILE, Snapshot, placement_of

# The widgets with a state, by class and by their name in napari's menu.
_WIDGETS = {
    "TransferWidget": "Transfer expression",
    "AnimationWidget": "Animate",
    "FrontalWidget": "Frontalize",
    "GalleryWidget": "Expression gallery",
}


def ask_and_save(widget: FetWidget) -> None:
    if path := widget.ask_save_path("Save", f"workspace{SUFFIX}", f"Workspaces (*{SUFFIX})"):
        with widget.refusals():
            widget.activity.save(path, capture(widget.viewer))


def capture(viewer: Viewer) -> Callable[[StrPath], None]:
    """Take the state now, and return what writes it, which may run off the main thread."""
    docked = [
        each for each in viewer.window.dock_widgets.values() if type(each).__name__ in _WIDGETS
    ]
    layers = [
        each for each in viewer.layers if isinstance(each, Image | Labels) and not is_ours(each)
    ]
    board = Board.of(viewer)
    with board.overlays_at_home():
        described = [_described(layer) for layer in layers]
    completions = [
        (entry, _completion(viewer, layer))
        for entry, layer in zip(described, layers, strict=True)
        if isinstance(layer, Image)
    ]
    content = {
        "layers": described,
        "sliders": list(viewer.dims.point[:-2]),
        "widgets": {_WIDGETS[type(each).__name__]: each.state() for each in docked},
        "showing": _WIDGETS.get(type(board.owner).__name__),
    }

    def write(path: StrPath) -> None:
        for entry, completion in completions:
            entry |= completion()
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
    return entry | {
        "kind": "image",
        "data": data,
        "rgb": layer.rgb,
        "limits": list(layer.contrast_limits),
        "profile": layer.metadata.get(PROFILE),
        "faces": [],
        "chosen": layer.metadata.get(CHOSEN, 0),
    }


def _completion(viewer: Viewer, layer: Image) -> Callable[[], dict[str, Any]]:
    """What gives the rest of an image's entry off the main thread, from its files and the store."""
    snapshot, brought, known = Snapshot(viewer, layer), Brought.by(layer), known_landmarks(layer)
    picture, frames, entry, placement = None, brought.as_saved, {}, placement_of(layer)
    if known and known.snapshot.data is layer.data:
        picture, frames, entry = known.picture, known.frames(), {"chosen": known.session.chosen}

    def complete() -> dict[str, Any]:
        try:
            read = picture or snapshot.read()
        except FetError:
            return {}  # it is no portrait, and is saved as it stands
        newer = dict(frames)
        if picture is None:
            with suppress(FetError):  # its landmark file is refused when a widget reads it
                found = layer_faces(read, brought, at_least=0)
                newer[read.frame] = Session(found).stamped(found.records)
        faces = newer.get(None, []) if read.frame is None else stack_faces(read, newer)
        rest = {"profile": read.profile, "faces": [record.to_dict() for record in faces]}
        return entry | rest | (_picture_entry(read.image, placement) if read.misread else {})

    return complete


def _picture_entry(image: Any, placement: Placement) -> dict[str, Any]:
    looks = {"rgb": pixels.is_colour(image), "limits": [0, pixels.white_level(image)]}
    return looks | {"data": image, "affine": placement.tolist()}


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
    widget = open_widget(viewer, _WIDGETS["TransferWidget"])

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


def _restoring(viewer: Viewer, content: dict[str, Any]) -> Iterator[None]:
    """Add the layers, with a pause after each as napari is slow to, and then set the widgets."""
    states = {
        name: state for name, state in content["widgets"].items() if name in _WIDGETS.values()
    }
    added = {}
    Board.of(viewer).leave()
    for entry in content["layers"]:
        added[entry["name"]] = viewer.add_layer(_layer_from(entry))
        yield
    for axis, position in enumerate(content["sliders"][: viewer.dims.ndim - 2]):
        viewer.dims.set_point(axis, position)
    for entry in content["layers"]:
        if entry["kind"] != "labels" and entry["faces"]:
            _give_faces(Snapshot(viewer, added[entry["name"]]), entry["faces"])
            yield
    # States name their layers, so any that were open under those names lend them for a moment.
    lenders = [(viewer.layers[name], layer) for name, layer in added.items() if layer.name != name]
    for pair in lenders:
        _swap_names(*pair)
    try:
        for name, state in states.items():
            open_widget(viewer, name).restore(state)
    finally:
        for pair in lenders:
            _swap_names(*pair)
    have_run = [name for name in _WIDGETS.values() if states.get(name, {}).get("has_run")]
    for name in [content["showing"]] if content.get("showing") in have_run else have_run[:1]:
        open_widget(viewer, name).use_board()


def _give_faces(snapshot: Snapshot, stored: list[Any]) -> None:
    records = []
    for record in map(FaceRecord.from_dict, stored):
        # Version 1 has no fingerprints, and of a stack only the faces of the picture on show.
        frame = snapshot.frame if record.frame is None else record.frame
        if not record.fingerprint:
            record = stamped(snapshot.picture_at(frame), record)
        records.append(replace(record, frame=frame))
    snapshot.layer.metadata[AS_SAVED] = by_frame(records)
    if snapshot.frame is not None and (key := snapshot.read().key):
        # As a clip, the stack gets its corrections from the store alone.
        with suppress(FetError):
            store = CorrectionStore(key)
            taken = by_frame(store.known)
            if new := [one for one in records if one.is_trusted and one.frame not in taken]:
                store.save([*store.known, *new])


def _swap_names(one: Layer, other: Layer) -> None:
    first, second = one.name, other.name
    one.name = f"{first} {second}"
    other.name, one.name = first, second


def _layer_from(entry: dict[str, Any]) -> Layer:
    shared = {"name": entry["name"], "affine": np.array(entry["affine"])}
    if entry["kind"] == "labels":
        return Labels(entry["data"], opacity=0.35, **shared)
    metadata = {CHOSEN: entry["chosen"], PROFILE: entry["profile"]}
    return Image(
        entry["data"],
        rgb=entry["rgb"],
        contrast_limits=entry["limits"],
        metadata=metadata,
        **shared,
    )
