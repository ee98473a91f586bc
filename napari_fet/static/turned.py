"""Bring the source into the target's view, so that head movement is not taken for expression."""

import numpy as np

from napari_fet import scheme
from napari_fet.geometry.alignment import as_complex, as_points, fit_similarity
from napari_fet.scheme import Points


def steadied(expression: Points, neutral: Points) -> Points:
    """`expression` with the head put back where it is in `neutral`.

    A slight turn or nod moves each point in proportion to its depth, and that is undone too.
    """
    moved, depth = as_complex(expression), scheme.template_depth()
    terms = np.c_[moved - moved.mean(), np.ones(scheme.COUNT), depth]
    fit = np.linalg.lstsq(terms[scheme.RIGID], as_complex(neutral)[scheme.RIGID])[0]
    return as_points(terms @ fit)


def in_target_view(neutral: Points, expression: Points, target: Points) -> tuple[Points, Points]:
    """The source's two shapes as they would look with its head where the target's is."""
    to_target = fit_similarity(neutral, target)
    return to_target(neutral), to_target(steadied(expression, neutral))
