"""Finding, checking and correcting the 68 landmarks."""
