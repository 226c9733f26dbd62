"""Multiscale image segmentation: ``segment(array, preset="swa").cut(k=10)``."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from multiseg_cli.api import segment, segment_volume
    from multiseg_cli.deliverables import overlay, region_table

__version__ = "0.3.1"
__all__ = ["__version__", "overlay", "region_table", "segment", "segment_volume"]

_HOMES = {
    "segment": "api",
    "segment_volume": "api",
    "overlay": "deliverables",
    "region_table": "deliverables",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `multiseg --help` loads neither numpy nor numba.
    if name in _HOMES:
        import importlib

        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
