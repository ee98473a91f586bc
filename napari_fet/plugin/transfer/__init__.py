"""The Transfer expression widget."""
