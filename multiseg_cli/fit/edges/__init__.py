"""Fitting the edge network and its merger."""
