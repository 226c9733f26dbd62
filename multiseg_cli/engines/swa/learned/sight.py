"""What the edge network and the merger see of a picture."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.cues.bands import Renderings, find_projection, project
from multiseg_cli.cues.colour import lab
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, Network
from multiseg_cli.engines.swa.learned.response import Response, respond
from multiseg_cli.image import Image
from multiseg_cli.image.resample import fill_holes

FURTHER_COLOUR = np.float32(0.5)  # What the colours of each picture but the first count for


def as_seen(image: Image) -> Image:
    """Grey, RGB or ``Renderings``. Call it on the whole picture, before cutting or shrinking it."""
    return viewer_like(image)(image)


def viewer_like(sample: Image) -> Callable[[Image], Image]:
    """What gives every part and size of a picture the colours that this sample of it gets."""
    if sample.is_colour or len(sample.channels) == 1 or isinstance(sample, Renderings):
        return lambda image: image
    return partial(project, projection=find_projection(sample))


def pictures_of(image: Image) -> list[Image]:
    """The grey or RGB pictures that the network runs on, the most telling first."""
    seen = as_seen(image)
    if not isinstance(seen, Renderings):
        return [seen]
    return [Image(rgb, seen.valid, True) for rgb in seen.channels.reshape(-1, 3, *seen.shape)]


def look(network: Network, image: Image, views: int) -> tuple[Response, Floats]:
    """The network's response, and three planes in which colours are compared."""
    seen = as_seen(image)
    filled = replace(seen, channels=fill_holes(seen.channels, seen.valid))
    first, *others = pictures_of(filled)
    response = respond(network, first.channels, views)
    for picture in others:
        edge, blocks = respond(network, picture.channels, views)
        # A boundary in any picture is a boundary. Embeddings add, and so do their distances.
        np.maximum(response.edge, edge, out=response.edge)
        chances = response.blocks[..., :EMBEDDING]
        np.maximum(chances, blocks[..., :EMBEDDING], out=chances)
        response.blocks[..., EMBEDDING:] += blocks[..., EMBEDDING:]
    if others:
        response.blocks[..., EMBEDDING:] /= np.float32(np.sqrt(1 + len(others)))
    return response, colour_planes(filled)


def colour_planes(image: Image) -> Floats:
    """Lab/100. Each further picture is folded in, with its lightness on another axis."""
    first, *others = pictures_of(image)
    planes = lab(first)
    for turn, picture in enumerate(others, 1):
        further = lab(picture)
        further[0] -= np.float32(0.5)
        planes += FURTHER_COLOUR * np.roll(further, -turn, axis=0)
    return planes
