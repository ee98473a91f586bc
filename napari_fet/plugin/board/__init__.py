"""The one board of a viewer, which shows one view at a time."""
