"""The HTTP service: the API, GitHub's webhook and the live page."""
