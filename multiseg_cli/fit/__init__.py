"""Fitting a preset to labelled images."""
