"""Time the average-cuts engine's own filters and eigensolver against scipy's FFT and ARPACK."""

from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
from common import heading, mean_seconds, parser, read_photos, row
from scipy import fft, sparse
from scipy.sparse.linalg import eigsh

from multiseg_cli import segment
from multiseg_cli.arrays import Doubles, Floats
from multiseg_cli.cues.filters import FilterBank, strongest_response
from multiseg_cli.engines.average_cuts import classes, edges, embedding
from multiseg_cli.engines.average_cuts.eigenvectors import leading_eigenvectors


def by_arpack(matrix: Floats, mass: Doubles, count: int, *, tolerance: float, seed: int) -> Any:
    scale = sparse.diags_array((mass**-0.5).astype(np.float32))
    # ARPACK's tolerance is relative, so the eigenvalues are moved to near 1 if they lie near 0.
    shift = sparse.eye_array(len(mass), dtype=np.float32) * np.float32(matrix.trace() < 0)
    scaled = scale @ sparse.csr_array(matrix) @ scale + shift
    return eigsh(scaled, count, which="LA", tol=tolerance, v0=np.ones(len(mass), np.float32))


def by_fft(planes: Floats, bank: FilterBank) -> None:
    """The transforms alone, as if the filters' spectra were at hand and the rest were free."""
    shape = [fft.next_fast_len(side + 2 * bank.radius) for side in planes.shape[1:]]
    spectrum = fft.fft2(planes, shape)
    for _ in bank.starts[1:]:
        fft.ifft2(spectrum * spectrum)


def compare(
    title: str, spy: mock.Mock, ours: Callable[..., Any], theirs: Callable[..., Any]
) -> None:
    """Replay the calls that the engine made."""

    def replay(function: Callable[..., Any]) -> Callable[[Any], Any]:
        return lambda call: function(*call.args, **call.kwargs)

    calls: Any = spy.call_args_list
    seconds = mean_seconds({"ours": replay(ours), "scipy": replay(theirs)}, calls)
    row(title, *(f"{1000 * taken:.1f}" for taken in seconds.values()))


def main() -> None:
    photos = read_photos(parser(__doc__).parse_args())[0][:5]
    heading("ms a call", "Ours", "scipy")
    for name, module in (("average-cuts", embedding), ("average-cuts-paper", classes)):
        with (
            mock.patch.object(module, "leading_eigenvectors", wraps=leading_eigenvectors) as solver,
            mock.patch.object(edges, "strongest_response", wraps=strongest_response) as filters,
        ):
            for photo in photos:
                segment(photo, name).cut()
        compare(f"`{name}`: filters", filters, strongest_response, by_fft)
        compare(f"`{name}`: eigenvectors", solver, leading_eigenvectors, by_arpack)


if __name__ == "__main__":
    main()
