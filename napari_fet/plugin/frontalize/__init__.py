"""The Frontalize widget."""
