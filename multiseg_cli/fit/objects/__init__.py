"""Fitting the object network, its merger and its judge."""
