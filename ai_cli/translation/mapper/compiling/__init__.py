"""Checks the pattern files and compiles them."""
