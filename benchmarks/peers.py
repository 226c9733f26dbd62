"""Time and score the presets beside the peers, in one run."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from common import (
    FELZENSZWALB,
    OPENCV,
    PEERS,
    USUAL_PRESETS,
    heading,
    mean_seconds,
    ours,
    parser,
    read_photos,
    row,
    score_preset,
)

from multiseg_cli.arrays import Bytes
from multiseg_cli.batch.machine import allowed_cores
from multiseg_cli.evaluate import ImageScore, Truth, score_label_maps, summarise
from multiseg_cli.presets import load_preset

COARSENESS = (0.25, 0.5, 1, 2, 4)  # Each peer's scale, as a multiple of the setting that is timed.


def score(name: str, photo: Bytes, truth: Truth) -> ImageScore:
    if name in PEERS:
        return score_label_maps([PEERS[name](photo, c) + 1 for c in COARSENESS], truth)
    return score_preset(load_preset(name), photo, truth)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("presets", nargs="*", default=USUAL_PRESETS)
    arguments.add_argument("--times-only", action="store_true")
    options = arguments.parse_args()
    photos, truths = read_photos(options)
    seconds = mean_seconds(ours(options.presets) | PEERS, photos)
    scores = [] if options.times_only else ["F", "Covering", "PRI", "VI"]
    heading("", "ms", "× felzenszwalb", "× OpenCV", *scores)
    with ThreadPoolExecutor(allowed_cores()) as pool:
        for name, taken in seconds.items():
            cells: list[object] = [
                f"{taken / seconds[peer]:.2f}" for peer in (FELZENSZWALB, OPENCV)
            ]
            if scores:
                summary = summarise(list(pool.map(partial(score, name), photos, truths)))
                cells += [summary.f_ods, summary.cover_ods, summary.pri_ods, summary.vi_ods]
            row(name, f"{taken * 1000:.1f}", *cells)


if __name__ == "__main__":
    main()
