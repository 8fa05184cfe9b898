"""Copies of whole projects, for commands whose changes can be neither foreseen nor watched.

A `Survey` of a project's statuses tells which folders have changed, and the `Checkpoint` saves those.
After the command, `Differences` compares the two again, and writes the undo entry's records.
"""
