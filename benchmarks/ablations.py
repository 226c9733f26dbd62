"""Score each preset with one cue off, or on, at a time."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from common import heading, parser, read_photos, row, score_preset

from multiseg_cli.batch.machine import allowed_cores
from multiseg_cli.evaluate import summarise
from multiseg_cli.presets import load_preset, parse_setting

NO_SECTION_4 = "sharpening.from_level=null continuation=null"
ORIENTED = "orientation.weight=10 orientation.from_level=3"
AMODAL = "continuation.amodal.reach=2 continuation.amodal.occluder_gamma=0.01"
ABLATIONS = {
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


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("presets", nargs="*", default=list(ABLATIONS))
    options = arguments.parse_args()
    photos, truths = read_photos(options)
    with ThreadPoolExecutor(allowed_cores()) as pool:
        for name in options.presets:
            heading(f"`{name}`", "`--set`", "F", "Covering")
            for title, settings in ({"As shipped": ""} | ABLATIONS[name]).items():
                overrides: dict[str, Any] = dict(map(parse_setting, settings.split()))
                scores = pool.map(
                    partial(score_preset, load_preset(name, overrides)), photos, truths
                )
                summary = summarise(list(scores))
                row(
                    title,
                    " ".join(f"`{s}`" for s in settings.split()),
                    summary.f_ods,
                    summary.cover_ods,
                )


if __name__ == "__main__":
    main()
