"""Plain frozen data: problems, test sets, programs, the facts of a run, and results."""
