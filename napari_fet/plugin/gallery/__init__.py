"""Expression gallery: the library's expressions on one portrait."""
