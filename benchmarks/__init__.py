"""Timings of every feature: `make benchmark`, or `python -m benchmarks NAME...` for some."""

import tests  # noqa: F401 (it chooses a detector that needs no download)
