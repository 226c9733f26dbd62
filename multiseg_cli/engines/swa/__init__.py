"""Segmentation by weighted aggregation."""
