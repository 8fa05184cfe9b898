"""The terminal interface: everything that prints or asks."""
