"""Multiscale image segmentation: ``segment(array, preset="swa").cut(k=10)``."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from multiseg_cli.api import segment

__version__ = "0.2.0"
__all__ = ["__version__", "segment"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `multiseg --help` loads neither numpy nor numba.
    if name == "segment":
        from multiseg_cli.api import segment

        return segment
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
