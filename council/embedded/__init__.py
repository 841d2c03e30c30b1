"""The local Temporal server and worker, for when no cluster is configured. `service` is the way in."""
