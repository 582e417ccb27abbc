"""The error that users see."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""
