"""Expression-aware frontalization (Wang et al.)."""
