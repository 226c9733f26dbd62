"""The optional dependencies, and the one way to ask a user for them."""

from importlib.util import find_spec

from multiseg_cli.errors import UsageError

# By extra: the library as people know it, and the modules that must be there.
EXTRAS = {
    "cluster": ("Dask", ("distributed",)),
    "fit": ("PyTorch", ("torch", "safetensors")),
    "max": ("PyTorch and transformers", ("torch", "transformers")),
    "plot": ("matplotlib", ("matplotlib",)),
}


def require_extra(extra: str, needed_by: str) -> None:
    """Import nothing. multiseg is not on PyPI, and an install from a wheel or git has no folder."""
    library, modules = EXTRAS[extra]
    if not all(map(find_spec, modules)):
        raise UsageError(
            f"{needed_by} needs {library}; run: pip install {' '.join(modules)} "
            f'(or, in multiseg\'s folder: pip install ".[{extra}]")'
        )
