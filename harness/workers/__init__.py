"""The pool of worker processes that runs jobs in parallel.

executor     the interface between judging and whatever runs its jobs
local        the executor of one command, whose workers are forks
long_lived   the executor of a judge that stays up
side_tasks   lets code that waits for workers run beside that judge's loop
worker_main  the main function of a worker
parent       makes a process end when its parent does
"""
