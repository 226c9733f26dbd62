format: 1
method: swa
extends: swa-classic
description: The pyramid with fitted cues

fitted:                 # null switches them off
  weights: swa.npz      # the network and the merger
  scale:                # a large picture is measured in tiles at every octave; null: whole, at one
    pixels: 160000      # the coarsest octave has about this many,
    object_size: 24     #   but is not so small that scattered objects get narrower than this
  diameter: null        # of the objects, in pixels, for an object network; null finds it
  views: 1              # the network's outputs are averaged over this many mirror images
  gradient: 0.2         # the leaves are the basins of the edge map plus this times the gradient,
  blur: 0.8             #   blurred by this many pixels
  alpha: 8              # α: couplings between leaves are exp(−α · mean edge strength)
  snap_above: 0.4       # where the edge map is above this, colour may move a border by a pixel
  half_probability: 0.5 # the chance of a border that gets height 0.5
  steepness: 0.6        # the log odds of a height, over those of its chance
