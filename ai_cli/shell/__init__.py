"""Shell text: its syntax tree, and how values are quoted into it."""
