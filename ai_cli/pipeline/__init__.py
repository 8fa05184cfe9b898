"""Takes a line from its proposal through the verdict and the approval to the run."""
