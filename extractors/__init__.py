"""Pixels to vectors, one module a feature."""
