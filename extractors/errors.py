"""Errors that are the user's to mend."""


class FeatureError(ValueError):
    """A feature that does not exist or can't be had. The message is one line, and says what to do."""
