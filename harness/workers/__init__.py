"""The pool of worker processes that runs jobs in parallel."""
