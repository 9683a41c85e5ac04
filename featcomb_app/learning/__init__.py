"""Arrays in, arrays out. ``pipeline`` selects, fits and calibrates.

Nothing here knows of files, images or models.
"""
