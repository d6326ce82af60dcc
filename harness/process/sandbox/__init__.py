"""What a confined program may do. All of this runs in a worker; `launcher/confine.py` puts it in force.

    backend        which of two mechanisms this system offers
    policy         from a program's `Access` to the `Sandbox` message for its launcher
    system_calls   the allow-list, which `seccomp` compiles
    file_view      the files that a program can see, and how its paths resolve among them
    scratch        the folders that it may write in

Under the `LANDLOCK` backend, the filter also hands calls to the worker:

    listener       receives and answers them
    supervisor     passes each on, and decides on those that concern processes
    file_calls     decides on those that name a file, or makes them itself
    counted_run    what a solution has used, noted at the calls that change it; with `memory` and `disk`
    kill_switch    ends a program whose worker is killed

Under the `NAMESPACES` backend, a program has only its own files and processes, so nothing needs to be decided.
"""
