"""Methods that learn from their own labels for the target."""

METHODS = {"spl": "SPL", "oslpp": "OSLPP", "loop": "Loop"}
