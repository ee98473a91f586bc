"""The Landmark workbench, and the widget that measures landmarks."""
