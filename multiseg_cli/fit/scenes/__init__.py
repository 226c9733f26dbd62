"""Drawn scenes with exact labels, for what a set of photos lacks."""
