format: 1
method: swa
extends: swa-paper
description: The pyramid with hand-set cues

channels: all           # Lab for colour, every band otherwise; or grey
chroma: 1.8
scale:                  # a large picture is measured in tiles at every octave; null: whole, at one
  pixels: 160000        # the coarsest octave has about this many,
  object_size: 24       #   but is not so small that scattered objects get narrower than this
block: 2

alpha: 1.5
coarsening:
  strength: 0.28
  least_share: 0.2
alpha_tilde: [10, 7, 5, 4]
variance:
  beta: 1.1
  from_level: 1
  least_deviation: 0.04
  spread_floor: 1.2
  scale_preference: 0.35
saliency:
  exponent: 1.4
sharpening:
  from_level: null
continuation: null

strength:
  saliency: 1.2
  calm: 0.1
  fine_edge: 240
  coarse_edge: 70
  fine_blur: 0.55
  clutter: 20
  mean: 4
  palette: 2.5
  texture: 10
  texture_blur: 2.6
linkage:
  full_size: 1200
  size_exponent: 0.19
  rim: 0.6
  half_cost: 34
  steepness: 4
