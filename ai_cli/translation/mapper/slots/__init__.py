"""The slot types: how words become values."""
