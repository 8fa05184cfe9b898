"""All that prints or asks."""
