"""Errors that are the user's to mend. Their messages are one line, and say how."""


class FeatcombError(ValueError):
    """Bad input, a bad model or an impossible request."""


class FeatureError(FeatcombError):
    """A feature that does not exist or can't be had."""
