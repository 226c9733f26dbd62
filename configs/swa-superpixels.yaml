format: 1
method: swa
extends: swa
description: Compact regions of like size that follow edges

k: 500
superpixels:            # null switches them off
  compactness: 0.6      # what it costs to be long and not round
  colour: 20            # what it costs to join regions of unlike colour,
  edge: 40              #   and to cross an edge
  largest: 3.8          # no merge makes a region more than this many times the mean
