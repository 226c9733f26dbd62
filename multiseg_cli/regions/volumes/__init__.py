"""Regions that run through the slices of a z-stack."""
