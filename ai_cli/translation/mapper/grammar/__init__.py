"""The compiled templates, and how they match words."""
