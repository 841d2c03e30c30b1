"""The council as a Temporal workflow."""
