"""Timings of every feature: `make benchmark`, or `python -m benchmarks NAME...` for some."""
