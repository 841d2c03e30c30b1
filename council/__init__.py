"""Several language models debate a decision or review code, as a durable Temporal workflow."""
