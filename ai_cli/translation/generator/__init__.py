"""Asks a model for a command: the prompt, the reading of its reply, and the checks on it."""
