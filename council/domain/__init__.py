"""Records, events and rules. Pure: no I/O and no Temporal."""
