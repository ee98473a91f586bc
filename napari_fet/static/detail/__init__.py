"""The default method: carry the creases of an expression, and nothing else of its source."""
