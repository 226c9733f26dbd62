"""One hierarchy across all the scales of a large picture, from any engine's view of one scale."""
