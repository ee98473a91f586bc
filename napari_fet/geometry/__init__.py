"""Alignment, meshes, warps, masks and averages."""
