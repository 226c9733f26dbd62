"""PNG files, encoded for speed."""

from pathlib import Path
from typing import Any

import imagecodecs
from numpy.typing import NDArray

from multiseg_cli.files import atomic

LIBPNG_LONGEST_SIDE = 1_000_000


def write_png(path: Path, pixels: NDArray[Any]) -> None:
    """Less the row above, a label map is runs of zeros, which deflate finds without a search."""
    if max(pixels.shape) > LIBPNG_LONGEST_SIDE:
        import PIL.Image

        with atomic.writing(path) as file:
            PIL.Image.fromarray(pixels).save(file, "PNG", compress_level=1)
        return
    png = imagecodecs.PNG
    encoded = imagecodecs.png_encode(pixels, 1, strategy=png.STRATEGY.RLE, filter=png.FILTER.UP)
    atomic.write_bytes(path, encoded)
