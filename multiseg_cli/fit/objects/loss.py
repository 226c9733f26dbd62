"""What the object network is fitted to: close views, each inside a wide one that is its context."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from multiseg_cli.engines.swa.learned.layers import CONTEXT_FACTOR, GRID
from multiseg_cli.engines.swa.learned.objects.outputs import INWARD, SIZE
from multiseg_cli.engines.swa.learned.torch_network import TorchNetwork
from multiseg_cli.fit.objects.cameras import burn_in, fill_margin, photograph, random_camera
from multiseg_cli.fit.objects.views import (
    LOG_SIZE,
    WHOLE,
    Pose,
    Specimen,
    View,
    random_pose,
    take_view,
)
from multiseg_cli.fit.scenes.surfaces import log_uniform
from multiseg_cli.fit.views import Collection, draw_example
from multiseg_cli.image.resample import resize

SCENES, CLOSE_VIEWS, CLOSE_SIDE = 6, 2, 112
WIDE_SIDES = (64, 80, 96, 128)
WIDE_LOSS = 0.3
MAP_LOSSES = (1.0, 1.5, 2.0)  # Of the foreground, the outline and the depth.
INWARD_LOSS, SIZE_LOSS = 0.5, 0.15
# Every object counts once, so pixels count more around a small one, and where two touch.
MOST_WEIGHT = 3.0
STAMPED_SHARE, FILLED_SHARE = 0.07, 0.05


class _Scene(NamedTuple):
    """``places`` are the close views' corners in the wide one, in coarsest strides."""

    wide: View
    close: list[View]
    places: list[tuple[int, int]]


def object_loss(
    collections: Sequence[Collection[Specimen]], model: TorchNetwork, rng: Generator
) -> torch.Tensor:
    """The loss on one batch of random views."""
    side = int(rng.choice(WIDE_SIDES))
    scenes = [_draw_scene(draw_example(collections, rng), side, rng) for _ in range(SCENES)]
    wide, close = [scene.wide for scene in scenes], [v for scene in scenes for v in scene.close]
    maps = model(torch.from_numpy(np.stack([view.planes for view in wide])))
    span = CLOSE_SIDE // GRID
    context = [
        features[:, top : top + span, left : left + span]
        for features, scene in zip(maps[model.context_source], scenes, strict=True)
        for top, left in scene.places
    ]
    rgb = torch.from_numpy(np.stack([view.planes for view in close]))
    output = model(rgb, torch.stack(context).contiguous(memory_format=torch.channels_last))[-1]
    return _loss(output, close, MOST_WEIGHT) + WIDE_LOSS * _loss(maps[-1], wide, 1.0)


def _draw_scene(specimen: Specimen, side: int, rng: Generator) -> _Scene:
    full_side = CONTEXT_FACTOR * side
    axes, corner = random_pose(specimen, full_side, rng)
    camera = random_camera(len(specimen.octaves[0]), rng)
    wide = take_view(specimen, Pose(CONTEXT_FACTOR * axes, corner), side)
    start = (-full_side / 2, -full_side / 2)
    wide = wide._replace(planes=photograph(wide.planes, camera, start, CONTEXT_FACTOR, rng))
    scene = _Scene(wide, [], [_choose_place(wide, rng) for _ in range(CLOSE_VIEWS)])
    last = (full_side - CLOSE_SIDE) // GRID
    axis, is_far_side, ink = int(rng.integers(2)), rng.random() < 0.5, rng.choice([0, 0, 1])
    if margin := round(log_uniform(rng, 2, 90)) * (rng.random() < FILLED_SHARE):
        edge, along = last * is_far_side, scene.places[0][1 - axis]
        scene.places[0] = (along, edge) if axis else (edge, along)
        fill_margin(wide, axis, round(margin / CONTEXT_FACTOR), is_far_side, ink)
    for place in scene.places:
        top, left = offset = GRID * np.array(place)
        view = take_view(specimen, Pose(axes, corner + axes @ offset), CLOSE_SIDE)
        start = (float(top - full_side / 2), float(left - full_side / 2))
        view = view._replace(planes=photograph(view.planes, camera, start, 1, rng))
        away = GRID * (last - place[axis] if is_far_side else place[axis])
        fill_margin(view, axis, margin - away, is_far_side, ink)
        if rng.random() < STAMPED_SHARE:
            burn_in(view, rng)
            small = CLOSE_SIDE // CONTEXT_FACTOR
            y, x = offset // CONTEXT_FACTOR
            wide.planes[:, y : y + small, x : x + small] = resize(view.planes, (small, small))
        scene.close.append(view)
    return scene


def _choose_place(wide: View, rng: Generator) -> tuple[int, int]:
    """Mostly around some object, since most of a sparse picture teaches little."""
    side = len(wide.labels)
    middle = rng.uniform(0, side, 2)
    if len(found := np.flatnonzero(wide.targets[WHOLE])) and rng.random() < 0.6:
        tried = rng.choice(found, 4)
        smallest = tried[wide.targets[LOG_SIZE].ravel()[tried].argmin()]
        middle = np.divmod(smallest, side) + rng.uniform(-12, 12, 2)
    corner = np.clip(
        CONTEXT_FACTOR * middle - CLOSE_SIDE / 2, 0, CONTEXT_FACTOR * side - CLOSE_SIDE
    )
    top, left = np.rint(corner / GRID).astype(int)
    return top, left


def _loss(output: torch.Tensor, views: list[View], most_weight: float) -> torch.Tensor:
    output = output.to(torch.float32, memory_format=torch.contiguous_format)
    targets = torch.from_numpy(np.stack([view.targets for view in views]))
    wanted = functional.pixel_unshuffle(targets, 2)
    blocks = wanted.unflatten(1, (-1, 4)).mean(2)
    inside, outline, _, way, log_size, whole, known = blocks.split([1, 1, 1, 2, 1, 1, 1], dim=1)
    whole = (whole == 1).float()
    smallness = 1 + whole * ((-log_size).exp().clamp(1, most_weight) - 1)
    is_contact = (outline > 0) & (functional.max_pool2d(1 - inside, 3, 1, 1) == 0)
    weight = functional.max_pool2d(smallness + (most_weight - 1) * is_contact, 3, 1, 1) * known
    gains = torch.tensor(MAP_LOSSES).repeat_interleave(4).view(-1, 1, 1)
    maps = functional.binary_cross_entropy_with_logits(
        output[:, :INWARD], wanted[:, :INWARD], weight * gains
    )
    distance = functional.smooth_l1_loss
    inward = distance(output[:, INWARD:SIZE], way, reduction="none", beta=0.3).sum(1, keepdim=True)
    size = distance(output[:, SIZE : SIZE + 1], log_size, reduction="none", beta=0.3)
    shape = (INWARD_LOSS * inward + SIZE_LOSS * size) * whole * weight
    return len(MAP_LOSSES) * maps + shape.mean()
