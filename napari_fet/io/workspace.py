"""Workspace files."""

from napari_fet.io.archives import ArchiveFormat

WORKSPACE = ArchiveFormat("workspace", ".fet", 2, max_megabytes=4000, remedy="Save fewer layers.")
SUFFIX = WORKSPACE.suffix
read_workspace, write_workspace = WORKSPACE.read, WORKSPACE.write
