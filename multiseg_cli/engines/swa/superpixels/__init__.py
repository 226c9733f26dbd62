"""Compact regions of like size that follow edges."""
