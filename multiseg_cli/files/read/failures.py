"""One line for whatever goes wrong in reading. The caller names the file."""

import contextlib
from collections.abc import Iterator

from multiseg_cli.errors import InputError


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn a decoder's failure, which can be of any type, into one line."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(error.strerror.lower()) from error
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"damaged or cut short: {cause}") from error
