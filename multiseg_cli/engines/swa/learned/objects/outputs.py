"""The channels of the object network's last layer, which has half the size."""

# Logits, for each pixel of a 2×2 block: of being in an object, of being beside an outline, and of
# the distance to the outline over the object's greatest.
FOREGROUND, OUTLINE, DEPTH = 0, 4, 8
# For the block: the way to the object's centroid in radii (down, across), and its size.
INWARD, SIZE = 12, 14
USUAL_DIAMETER = 24.0  # SIZE is the log of the diameter over this.
