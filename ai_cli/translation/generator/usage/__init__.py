"""What a program accepts, from `patterns/usage` and its manual. `generator/flags.py` holds calls to it."""
