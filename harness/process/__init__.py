"""Starts, limits, confines, connects and reaps programs.

This layer reports facts, and knows no verdict.

    judge ── worker ── launcher for solutions ── a solution and its descendants
                └───── launcher for the jury ─── a compiler or a jury program

`launcher/` runs in a launcher. `monitor/`, `sandbox/` and `relay/` run in a worker, as
do these:

    spawn              the description of a program to be run
    phases, deadlock   the rules of a dialogue, and the search for unflushed output
    testing_tool       the relay for a tool that starts the solution itself
    gdb, gdb_handover  the relay for a solution under gdb
    protections        which protections this system gives

Every program is described by a `Spawn`. The worker makes its three streams, and sends
them to a launcher with a `Start` message. The launcher confines one of its threads,
starts the program from it, and waits. The worker meanwhile takes the output, samples
/proc on each tick, and sends `Stop` when a limit is exceeded. When the program has
ended, the launcher kills and reaps all that it left, and replies `Ended`. One `Start`
may also ask for a series of brief runs: see `monitor.batch.run_series`.

A launcher runs one program at a time, so all of its descendants are that program's. In
a dialogue, each direction is two pipes with the worker between them. The worker
records the messages, and decides when each side gets end of input. In a long dialogue
it has each side write straight into the other's pipe: see `relay/bypass.py`.

A launcher kills its descendants when its socket closes, and a worker ends when the
judge does. So nothing outlives the judge, however it dies.
"""
