format: 1
method: swa
extends: swa
description: Objects on a background, to count cells, grains and particles

fitted:
  weights: swa-objects.npz
  scale: null
