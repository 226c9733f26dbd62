format: 1
method: swa
extends: swa
description: Compact regions of like size that follow edges

k: 500
superpixels:            # null switches them off
  compactness: 0.6      # what it costs to be long and not round
  colour: 25            # what it costs to join regions of unlike colour,
  edge: 70              #   and to cross an edge
  smallest: 0.13        # a region under this share of the mean area merges next,
  largest: 3.8          #   and no merge makes one over this many times the mean
