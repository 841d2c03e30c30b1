"""The only way from a workflow to the world."""
