"""One case, then many in parallel."""
