"""Errors that are the user's to mend. Their messages are one line, and say how."""

from extractors.errors import FeatcombError

__all__ = ["FeatcombError", "UnreadableImageError"]


class UnreadableImageError(FeatcombError):
    """One image can't be used. The message is the cause alone, without the path."""
