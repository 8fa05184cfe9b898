"""Finds a command for a line: offline, by a model, or as the repair of a failed one."""
