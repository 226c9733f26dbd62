"""Fitting the network that picks: ``python -m multiseg_cli.fit.picker``."""
