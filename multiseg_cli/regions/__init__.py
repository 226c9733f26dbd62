"""What the engines produce: adjacency, merging, the hierarchy and its cuts."""
