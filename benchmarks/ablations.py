"""Score each preset with one cue off, or on, at a time."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import imageio.v3 as imageio
import numpy as np
from common import heading, parser, photo_paths, read_photos, row, score_preset

from multiseg_cli.arrays import Bytes, Longs
from multiseg_cli.batch.machine import allowed_cores
from multiseg_cli.engines.swa.learned.features import HIGH_SIDE
from multiseg_cli.engines.swa.learned.leaves import Measured, measure_leaves, merge_leaves
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.pyramid import build_pyramid
from multiseg_cli.engines.swa.saliency import border_saliency
from multiseg_cli.evaluate import ImageScore, Truth, score_hierarchy, summarise
from multiseg_cli.image import Image
from multiseg_cli.presets import load_preset, parse_setting
from multiseg_cli.regions.merging import LENGTH

NO_SECTION_4 = "sharpening.from_level=null continuation=null"
ORIENTED = "orientation.weight=10 orientation.from_level=3"
AMODAL = "continuation.amodal.reach=2 continuation.amodal.occluder_gamma=0.01"
ABLATIONS: dict[str, dict[str, str]] = {
    "swa": {},
    "swa-paper": {
        "No mean intensity (3.1)": "alpha_tilde=0",
        "No variance (3.2)": "variance=null",
        "No sharpening (4.1)": "sharpening.from_level=null",
        "No continuation (4.2)": "continuation=null",
        "Mean only, the paper's baseline": f"variance=null {NO_SECTION_4}",
        "With oriented texture": ORIENTED,
        "With amodal completion": AMODAL,
        "With colour": "channels=all",
    },
    "swa-classic": {
        "No colour": "channels=grey",
        "No variance": "variance=null",
        "No saliency in the merging": "strength.saliency=0",
        "No edges in the merging": "strength.fine_edge=0 strength.coarse_edge=0",
        "No region contrast": "strength.mean=0 strength.palette=0 strength.texture=0",
    },
    "average-cuts": {
        "No colour": "colour=false",
        "No texture": "hierarchy.texture=null",
        "No eigenvectors": "hierarchy.eigenvectors=0",
    },
    "average-cuts-paper": {
        "Scale 1 alone": "scales=[1]",
        "Scale 3 alone": "scales=[3]",
        "Scale 5 alone": "scales=[5]",
        "The winning edge map (eq. 2)": "winning_edges=true",
        "Normalized cuts": "criterion=normalized",
    },
}
EDGE_BINS = 20


def without_pyramid(training: Sequence[Bytes], bins: int) -> Callable[[Bytes, Truth], ImageScore]:
    """Score `swa` with no pyramid built. Its merger is not refitted, so it still needs a saliency.

    Each border gets the mean saliency of the training borders in its bin of edge strength.
    """
    parameters = load_preset("swa").parameters
    fitted, weights = parameters.fitted, load_weights(parameters.fitted.weights)

    def measure(photo: Bytes) -> tuple[Measured, Longs]:
        measured = measure_leaves(Image.from_array(photo), weights.network, fitted, parameters)
        strength = np.sqrt(
            measured.patches.borders[:, HIGH_SIDE] / measured.patches.borders[:, LENGTH]
        )
        return measured, np.minimum(strength * bins, bins - 1).astype(int)

    sums, lengths = np.zeros((2, bins))
    for measured, places in map(measure, training):
        pyramid = build_pyramid(measured.foot, parameters)
        saliency = border_saliency(pyramid, 0, measured.pairs - 1, parameters)
        sums += np.bincount(places, saliency * measured.patches.borders[:, LENGTH], bins)
        lengths += np.bincount(places, measured.patches.borders[:, LENGTH], bins)
    typical = (sums / np.maximum(lengths, 1)).astype(np.float32)

    def score(photo: Bytes, truth: Truth) -> ImageScore:
        measured, places = measure(photo)
        hierarchy = merge_leaves(measured, typical[places], weights, fitted)
        return score_hierarchy(hierarchy, truth)

    return score


def variants(
    name: str, options: argparse.Namespace
) -> Iterator[tuple[str, str, Callable[[Bytes, Truth], ImageScore]]]:
    for title, settings in ({"As shipped": ""} | ABLATIONS[name]).items():
        preset = load_preset(name, dict(map(parse_setting, settings.split())))
        yield title, " ".join(f"`{s}`" for s in settings.split()), partial(score_preset, preset)
    if name == "swa":
        paths = photo_paths(argparse.Namespace(data=options.data, split="train", every=5))
        training = [imageio.imread(path) for path in paths]
        yield "No pyramid; one saliency for all borders", "", without_pyramid(training, 1)
        yield "No pyramid; saliency from edge strength", "", without_pyramid(training, EDGE_BINS)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("presets", nargs="*", default=list(ABLATIONS))
    options = arguments.parse_args()
    photos, truths = read_photos(options)
    with ThreadPoolExecutor(allowed_cores()) as pool:
        for name in options.presets:
            heading(f"`{name}`", "`--set`", "F", "Covering")
            for title, settings, score in variants(name, options):
                summary = summarise(list(pool.map(score, photos, truths)))
                row(title, settings, summary.f_ods, summary.cover_ods)


if __name__ == "__main__":
    main()
