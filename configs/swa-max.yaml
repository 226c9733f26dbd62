format: 1
method: swa
extends: swa
description: The pyramid with cues from large pretrained backbones; needs the max extra

fitted:
  weights: swa-max.npz
