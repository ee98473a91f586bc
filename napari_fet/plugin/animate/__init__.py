"""The Animate widget."""
