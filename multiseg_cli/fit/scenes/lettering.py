"""What microscopes and journals burn into a picture: lettering and scale bars."""

import functools
import string

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from multiseg_cli.arrays import Floats
from multiseg_cli.fit.scenes.surfaces import log_uniform

STAMPS = 600


def draw_stamp(rng: Generator) -> Floats:
    """The opacity of a scale bar, a caption, or both."""
    return _stamp(int(rng.integers(STAMPS)))


@functools.cache
def _stamp(seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    size, kind = round(log_uniform(rng, 9, 48)), rng.choice(["bar", "both", "text"])
    font, weight = ImageFont.load_default(size), int(size * rng.choice([0, 0, 0.03, 0.06]))
    length = f"{rng.choice([1, 2, 5, 10, 20, 50, 100, 200, 500])} {rng.choice(['um', 'nm', 'mm'])}"
    letters = "".join(rng.choice(list(string.ascii_letters + "0689().:= "), rng.integers(1, 12)))
    sheet = Image.new("L", (600, 90))
    pen = ImageDraw.Draw(sheet)
    if kind != "bar":
        text = length if kind == "both" else f"{letters}{rng.choice(list('aAbBcCdD'))}"
        pen.text((3, 1), text, 255, font, stroke_width=weight)
    if kind != "text":
        thickness = log_uniform(rng, 2, 18)
        right = max(log_uniform(rng, 25, 220), 5 * thickness)
        pen.rectangle((0, 1.3 * size + 3, right, 1.3 * size + 2 + thickness), 255)
    return np.asarray(sheet.crop(sheet.getbbox()), np.float32) / np.float32(255)
