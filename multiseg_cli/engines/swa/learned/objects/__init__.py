"""Objects on a ground: the source of cues behind `swa-objects`."""
