"""Give one person's facial expression to another person's photograph.

Points are (row, column), counted from 0 at the centre of the top left pixel. Pictures are
(rows, columns) or (rows, columns, channels) arrays: grey or RGB, with or without alpha.
"""

import lazy_loader

# Each name in __init__.pyi is imported on first use, so that commands and napari start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
