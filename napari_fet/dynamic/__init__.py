"""Dynamic expression transfer (Wei et al., section 5)."""
