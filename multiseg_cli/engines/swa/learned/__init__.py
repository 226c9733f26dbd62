"""The fitted parts of SWA: the networks, the merger and its features, and their weights."""
