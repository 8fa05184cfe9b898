"""Follows a plan's steps on a simulated disk."""
