"""A widget's whole result, in a layer of its own that lies over the target's."""

from napari.layers import Layer

from napari_fet.geometry.panels import View
from napari_fet.plugin.layers import ViewLayer, unmark
from napari_fet.plugin.pictures import placement_of


class ResultLayer(ViewLayer):
    def lay_over(self, target: Layer, view: View) -> None:
        """A new layer is hidden, until the board shows it in place."""
        above = self.viewer.layers.index(target) + 1
        self.show(view, placement_of(target), above, False if self.layer is None else None)

    def discard(self) -> None:
        """For a widget that closes. A layer that the user has renamed is theirs, and stays."""
        if self.layer is None or self.view is None:
            return
        if self.view.name in (self.layer.name, self.layer.name.rpartition(" [")[0]):
            self.remove()
        else:
            unmark(self.layer)
