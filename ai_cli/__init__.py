"""Plain English to shell commands, with their risk and an undo."""

__version__ = "3.0.0"
