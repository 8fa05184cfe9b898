"""What to say when a request has no reading."""
