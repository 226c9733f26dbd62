"""Failures that are the user's to fix. Their message is one line and needs no traceback."""


class MultisegError(Exception):
    """Base of every expected failure."""


class UsageError(MultisegError, ValueError):
    """A bad preset or option: nothing can run (exit status 2)."""


class InputError(MultisegError, ValueError):
    """One input cannot be processed: the others go on (exit status 1)."""


class TooLargeError(InputError):
    """An input is past the limit on pixels. Whoever set the limit knows the way around it."""
