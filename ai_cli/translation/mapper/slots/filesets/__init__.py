"""The slot types for sets of files."""
