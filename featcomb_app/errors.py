"""Errors that are the user's to mend. Their messages are one line, and say how."""


class FeatcombError(ValueError):
    """Bad input, a bad model or an impossible request."""


class UnreadableImageError(FeatcombError):
    """One image can't be used. The message is the cause alone, without the path."""
