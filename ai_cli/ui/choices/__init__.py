"""Lets the user pick one of a request's options, give its missing values, and keep it as a phrase."""
