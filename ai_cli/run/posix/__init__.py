"""What needs `fork`, and so is never imported on Windows."""
