"""Decides what a confined program may do.

All of this runs in a worker. `launcher/confine.py` puts it in force.

    backend          which mechanism this system offers, and a sandbox's settings for it
    system_calls     the list of allowed calls, which `seccomp` compiles into a filter
    file_view        the files that a program can see, and how its paths resolve
    scratch          the folders that it may write in
    processes        what /proc says of its processes

Under the Landlock backend, the filter also hands some calls over to the worker:

    listener         receives those calls, and sends the answers
    supervisor       passes each call on, and decides those that concern processes
    file_calls       decides those that name a file, or makes them itself
    resource_limits  counts what a solution uses, at the calls that change it
    kill_switches    kills a program whose worker is killed

Under the namespaces backend a program has only its own files and processes, so nothing
needs to be decided.
"""
