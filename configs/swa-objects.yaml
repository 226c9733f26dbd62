format: 1
method: swa
extends: swa
description: The pyramid with cues fitted to count cells, grains and particles

fitted:
  weights: swa-objects.npz
  scale: null
