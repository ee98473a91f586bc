"""Scores for landmarks, transfers and expression recognition."""
