"""The Berkeley measures."""
