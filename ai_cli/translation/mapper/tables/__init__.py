"""Reads a request about a table or a log, by that file's own headings and values, into one SQL statement."""
