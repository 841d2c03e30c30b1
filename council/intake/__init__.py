"""Turns a request into a snapshot: all that a council will ever read."""
