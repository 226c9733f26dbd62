format: 1
method: swa
extends: swa
description: The pyramid with larger and slower fitted cues

fitted:
  weights: swa-best.npz
  views: 2
