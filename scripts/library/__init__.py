"""The parts of scripts/make_library.py.

Places are (row, column) in the template's units, unless they are said to be cells or centimetres.
"""
