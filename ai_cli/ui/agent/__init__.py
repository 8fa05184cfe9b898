"""The agent as the user meets it."""
