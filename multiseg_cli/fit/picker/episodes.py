"""A simulated user at work on one object, who corrects what the network shows."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from multiseg_cli.arrays import Floats, Ints, Longs, Mask
from multiseg_cli.fit.picker.scenes import Scene
from multiseg_cli.fit.picker.users import (
    cross_out,
    depth_within,
    draw_box,
    draw_strokes,
    next_click,
)
from multiseg_cli.regions.picking.division import Hints, divide
from multiseg_cli.regions.picking.features import describe_parts, measure_parts
from multiseg_cli.regions.picking.network import Messages, plan_messages
from multiseg_cli.regions.picking.sharing import flood
from multiseg_cli.regions.picking.tree import AREA, FRAME, RED, Tree, highest_above

OPENINGS = {"click": 0.3, "strokes": 0.58, "box": 0.12}
SUBJECTS = {"click": 0.5, "strokes": 0.8, "box": 0.6}  # The chance that a whole thing is wanted
AREA_EXPONENT = 0.4  # Large objects are picked more often, and more so by strokes.
COLOURLESS = 0.1  # As in a dump that holds no colours.
CARELESS = 0.25  # The share of clicks that miss the deepest point.
PATIENCE = {"click": 0.87, "strokes": 0.4, "box": 0.6}  # The chance of one more click
MOST_DRAFTS = 3
WARY = 0.75  # The share of users who cross out neighbours that might be taken for the object,
MOST_RIVALS, LEAST_RIVAL = 3, 0.08  # so many of them, from this share of its area up.
WIDEST_BRUSH = 4  # Its radius is under this.
GOOD_ENOUGH = 0.94
SAMPLES_ACROSS = 45  # The user sees the object at about this many pixels across.


class Example(NamedTuple):
    """By part: its features, its area in units of the object's, and its share of object."""

    features: Floats
    messages: Messages
    areas: Floats
    shares: Floats


def begin_episode(
    regions: Sequence[Scene], subjects: Sequence[Scene], rng: np.random.Generator
) -> "Episode":
    opening = rng.choice(list(OPENINGS), p=list(OPENINGS.values()))
    scenes = subjects if subjects and rng.random() < SUBJECTS[opening] else regions
    return Episode(scenes[int(rng.integers(len(scenes)))], opening, rng)


class Episode:
    def __init__(self, scene: Scene, opening: str, rng: np.random.Generator) -> None:
        exponent = AREA_EXPONENT * (2 if opening == "strokes" else 1)
        weights = np.array([each.weight * each.area**exponent for each in scene.targets])
        target = scene.targets[rng.choice(len(weights), p=weights / weights.sum())]
        shape, count = scene.leaves.shape, len(scene.tree.leaves)
        self.rng, self.tree = rng, _varied(scene.tree, rng)
        self.patience = PATIENCE[opening]
        self.inside = np.bincount(scene.leaves[target.window][target.mask], minlength=count)

        reach = int(np.sqrt(target.area))
        step = max(reach // SAMPLES_ACROSS, 1)
        view = tuple(slice(max(s.start - reach, 0), s.stop + reach, step) for s in target.window)
        self.leaves, self.mask = scene.leaves[view], target.whole(shape)[view]

        box = (
            draw_box(target.window, shape, rng) if opening == "box" else (0, 0, shape[1], shape[0])
        )
        self.hints = Hints(np.zeros(count, bool), np.zeros(count, bool), box)
        self.part_of_leaf: Longs = np.zeros(count, np.int64)
        if opening == "strokes":
            self._paint(scene.leaves, np.array([span.start for span in view]), step)
        elif opening == "click":
            self._click(np.zeros_like(self.mask))

    def example(self) -> Example:
        division = divide(self.tree, self.hints)
        parts = measure_parts(self.tree, division)
        features = describe_parts(self.tree, self.hints, division, parts)
        self.part_of_leaf = division.part_of_leaf
        inside = np.bincount(self.part_of_leaf, self.inside, len(features))
        messages = plan_messages(self.tree, division, parts)
        return Example(
            features.astype(np.float32),
            messages._replace(shares=messages.shares.astype(np.float32)),
            (parts.areas / inside.sum()).astype(np.float32),
            (inside / parts.areas).astype(np.float32),
        )

    def correct(self, scores: Floats) -> bool:
        """Answer the last example's scores with a click, or else give False."""
        chosen = (scores[self.part_of_leaf] > 0) & ~self.hints.unwanted | self.hints.wanted
        both = self.inside[chosen].sum()
        either = self.tree.leaves[chosen, AREA].sum() + self.inside.sum() - both
        if both > GOOD_ENOUGH * either or self.rng.random() > self.patience:
            return False
        return self._click(chosen[self.leaves])

    def _paint(self, leaves: Ints, corner: Longs, step: int) -> None:
        """Plan strokes on the user's view, and draw them with a brush on the full-size leaves."""
        rng = self.rng
        # A thoughtful user puts strokes where they settle the most.
        drafts = [draw_strokes(self.mask, rng) for _ in range(rng.integers(1, MOST_DRAFTS + 1))]
        inside, around = min(drafts, key=self._error_of_flooding)
        if rng.random() < WARY:
            for rival in self._rivals():
                around |= cross_out(rival, self.mask, rng)
        brush = rng.integers(1, WIDEST_BRUSH)
        is_inside = 2 * self.inside > self.tree.leaves[:, AREA]
        self.hints.wanted[self.leaves[inside]] = True
        for stroke, hinted, is_fair in (
            (inside, self.hints.wanted, is_inside),
            (around & (rng.random() < 0.95), self.hints.unwanted, ~is_inside),
        ):
            points = (corner + step * np.argwhere(stroke)).repeat(step * brush, axis=0)
            points += rng.integers(-brush, brush + 1, points.shape)
            painted = leaves[*points.clip(0, np.subtract(leaves.shape, 1)).T]
            hinted[painted] |= is_fair[painted]

    def _rivals(self) -> list[Mask]:
        """The largest regions that touch the object, and are neither it nor a backdrop."""
        tree, nodes = self.tree, np.arange(len(self.tree.parents))
        cut = highest_above(tree.parents, nodes * (tree.heights < self.rng.uniform(0.35, 0.65)))
        regions = cut[self.leaves]
        areas, within = (
            np.bincount(r, minlength=len(cut)) for r in (regions.flat, regions[self.mask])
        )
        touching = np.unique(regions[ndimage.binary_dilation(self.mask) & ~self.mask])
        is_figure = tree.sums[:, FRAME] < 1.2 * np.sqrt(tree.sums[:, AREA])
        excess = (areas - within) * is_figure / np.count_nonzero(self.mask)
        largest = touching[np.argsort(-excess[touching])[:MOST_RIVALS]]
        return [(regions == each) & ~self.mask for each in largest if excess[each] > LEAST_RIVAL]

    def _error_of_flooding(self, strokes: tuple[Mask, Mask]) -> int:
        classes = np.zeros(len(self.inside), np.int32)
        classes[self.leaves[strokes[0]]], classes[self.leaves[strokes[1]]] = 1, 2
        flood(self.tree.pairs_by_height, classes)
        return int(np.count_nonzero((classes[self.leaves] == 1) != self.mask))

    def _click(self, shown: Mask) -> bool:
        is_new = ~(self.hints.wanted | self.hints.unwanted)[self.leaves]
        wrong = (shown != self.mask) & is_new
        if not wrong.any():
            return False
        if self.rng.random() < CARELESS:
            odds = depth_within(wrong).reshape(-1) ** 2
            at = divmod(int(self.rng.choice(len(odds), p=odds / odds.sum())), wrong.shape[1])
        else:
            at = next_click(wrong & self.mask, wrong & shown)
        (self.hints.wanted if self.mask[at] else self.hints.unwanted)[self.leaves[at]] = True
        return True


def _varied(tree: Tree, rng: np.random.Generator) -> Tree:
    """Other presets give other heights, and other pictures other colours."""
    raised = tree.heights ** np.exp(rng.normal(0, 0.2))
    heights = raised / (raised + np.exp(rng.normal(0, 0.3)) * (1 - raised))
    gain = 0 if rng.random() < COLOURLESS else rng.uniform(0.6, 1.3)
    order = RED + (rng.permutation(3) if rng.random() < 0.9 else np.ones(3, int))
    leaves, sums = tree.leaves.copy(), tree.sums.copy()
    leaves[:, RED:FRAME], sums[:, RED:FRAME] = gain * leaves[:, order], gain * sums[:, order]
    return dataclasses.replace(
        tree, heights=heights, leaves=leaves, sums=sums, has_colour=bool(gain)
    )
