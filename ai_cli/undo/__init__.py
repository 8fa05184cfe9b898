"""The undo manager.

A `Recorder` writes each file's old state to an entry's journal before it changes. `Rewind` plays
that journal backwards in memory, which tells what changed and what has changed since. `restore` then
plays it backwards on disk, under a recorder of its own: so a redo is the undo of an undo, and
whatever an undo replaces is kept.
"""
