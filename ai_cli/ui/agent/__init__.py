"""The agent's terminal interface."""
