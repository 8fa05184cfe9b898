"""What a command would do, how risky that is, and which of its words are secrets."""
