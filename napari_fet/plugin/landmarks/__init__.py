"""Landmarks as layers that can be dragged, shared by every widget."""
