"""Static expression transfer (Wei et al., section 4)."""
