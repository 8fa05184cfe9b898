"""What a request means. Nothing here knows how it was worded or how a command is written."""
