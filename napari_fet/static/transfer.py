"""The static transfer (Wei et al., figure 3): extract an expression, and apply it."""

from typing import Any

from numpy.typing import ArrayLike

from napari_fet.face import Face
from napari_fet.static.applying import Transfer
from napari_fet.static.expression import expression_between


def transfer(
    source_neutral: Face | None,
    source_expression: Face,
    target: Face,
    method: str = "detail",
    strength: float = 1.0,
    *,
    limit: ArrayLike | None = None,
    **settings: Any,
) -> Transfer:
    """Give `target` the expression that the source has put on between its two pictures.

    This is `extract_expression(source_neutral, source_expression).apply(target, ...)`.

    Parameters
    ----------
    source_neutral, source_expression, target
        Faces of any sizes, depths and channels. They are never changed. With
        `source_neutral` None, the source's face at rest is estimated.
    method
        `detail`, `paper`, `warp`, `ratio` or `pixel`.
    strength
        0 returns the target unchanged, 1 matches the source, and up to 3 exaggerates.
    limit
        An array of the target's rows and columns. Pixels where it is 0 do not change.
    **settings
        Any other setting of `Expression.apply`, which lists them all.

    Returns
    -------
    Transfer
        The result as `image`, with every stage on the way.

    References
    ----------
    W. Wei, C. Tian, S. J. Maybank and Y. Zhang, "Facial expression transfer method based on
    frequency analysis", sections 3 and 4.

    Examples
    --------
    >>> neutral, smiling, target = map(fet.read_face, ["n.jpg", "s.jpg", "t.jpg"])
    >>> fet.transfer(neutral, smiling, target, strength=0.8).save("result.png")
    """
    expression = expression_between(source_neutral, source_expression)
    return expression.apply(target, strength, method=method, limit=limit, **settings)
