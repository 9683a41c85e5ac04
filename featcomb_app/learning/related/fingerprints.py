"""A few bytes that stand for an image."""

from featcomb_app.learning.related.copies import CHROMA_SIDE, GRAY_SIDE, LARGE, fingerprint

__all__ = ["FINGERPRINT_LENGTH", "LARGE", "fingerprint"]

FINGERPRINT_LENGTH = GRAY_SIDE**2 + 2 * CHROMA_SIDE**2 + 1
