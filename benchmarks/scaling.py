"""Time per pixel from 0.15 to 12 megapixels, on mosaics of photos."""

from common import heading, mean_seconds, mosaic, ours, parser, read_photos, row

from multiseg_cli.presets import preset_names

SIDES = (1, 3, 9)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("presets", nargs="*", default=preset_names())
    options = arguments.parse_args()
    photos = read_photos(options)[0]
    sets = [photos[:9] if side == 1 else [mosaic(photos, side)] for side in SIDES]
    pixels = [pictures[0][..., 0].size for pictures in sets]
    heading("ns a pixel", *(f"{count / 1e6:.2f} MP" for count in pixels), "Worst growth")
    for name in options.presets:
        costs = [mean_seconds(ours([name]), s)[name] / n for s, n in zip(sets, pixels, strict=True)]
        row(name, *(f"{cost * 1e9:.0f}" for cost in costs), f"{max(costs) / costs[0]:.2f}×")


if __name__ == "__main__":
    main()
