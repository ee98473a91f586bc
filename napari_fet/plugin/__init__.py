"""The napari plugin: the only package that imports Qt or napari."""
