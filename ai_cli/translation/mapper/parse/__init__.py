"""Finds the readings of a request."""
