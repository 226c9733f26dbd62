format: 1
method: swa
extends: swa-paper
description: The pyramid with hand-set cues, any number of channels
channels: all
scale: {pixels: 160000, object_size: 32}
block: 2
coarsening: {max_parents: 3}
variance: {from_level: 2}
sharpening: {from_level: null}
continuation: null
strength: {fine_edge: 100, coarse_edge: 200, clutter: 20, lightness: 10, colour: 20, texture: 3}
linkage: {half_cost: 25}
