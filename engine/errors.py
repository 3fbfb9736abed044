"""The error that users see."""


class SeidelError(Exception):
    """Input that cannot be used. The message names what is at fault and the remedy."""
