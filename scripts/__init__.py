"""Run these as `python -m scripts.NAME`."""

import tests  # noqa: F401 (it chooses a detector that needs no download)
