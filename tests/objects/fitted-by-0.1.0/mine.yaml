format: 1
method: swa
extends: swa-objects
description: Fitted to 3 images (10 steps, seed 0)
fitted:
  weights: mine.npz
