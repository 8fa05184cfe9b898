"""Writes the command for a step."""
