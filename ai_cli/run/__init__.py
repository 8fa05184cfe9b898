"""Runs a command: plainly, under the undo journal, or as a rehearsal in a sandbox."""
