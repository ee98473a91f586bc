"""Recipes and their Dask run."""
