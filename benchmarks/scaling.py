"""Processor time per pixel from 0.15 to 12 megapixels at full detail, on mosaics of photos."""

import time

from common import USUAL_PRESETS, heading, labels_of, mosaic, parser, read_photos, row
from threadpoolctl import threadpool_limits

from multiseg_cli.arrays import Bytes

SIDES = (1, 3, 9)


def nanoseconds_a_pixel(preset: str, pictures: list[Bytes]) -> float:
    """Summed over the cores that a large picture uses."""
    start = time.process_time()
    for picture in pictures:
        labels_of(preset, picture)
    return 1e9 * (time.process_time() - start) / sum(picture[..., 0].size for picture in pictures)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("presets", nargs="*", default=USUAL_PRESETS)
    options = arguments.parse_args()
    photos = read_photos(options)[0]
    sets = [photos[:9] if side == 1 else [mosaic(photos, side)] for side in SIDES]
    sizes = [f"{pictures[0][..., 0].size / 1e6:.2f} MP" for pictures in sets]
    heading("ns a pixel", *sizes, "Worst growth")
    with threadpool_limits(1):
        for name in options.presets:
            nanoseconds_a_pixel(name, [photos[0], mosaic(photos, 2)])  # Loads the kernels.
            costs = [nanoseconds_a_pixel(name, pictures) for pictures in sets]
            row(name, *(f"{cost:.0f}" for cost in costs), f"{max(costs) / costs[0]:.2f}×")


if __name__ == "__main__":
    main()
