"""For a request with no reading: the reason, and the operations that it may mean."""
