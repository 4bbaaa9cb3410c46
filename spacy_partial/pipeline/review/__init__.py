"""`check` and `evaluate`: what a corpus holds, and how a pipeline does on it."""
