format: 1
method: swa
extends: swa
description: Compact regions of like size that follow edges

k: 500
superpixels:
  compactness: 1
