"""A judge for the InterCode-ALFA benchmark that runs answers in a sandbox, without Docker.

The tasks and their file systems are those of the `icalfa` package 0.3.6 (MIT licence, copyright 2025
MIT-ALFA; https://github.com/westenfelder/InterCode-ALFA). Set-up downloads them; none is kept here.
The rules of comparison are this project's, so the scores are not those of the benchmark's authors.
"""
