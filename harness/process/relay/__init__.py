"""Connects a solution to a jury program that talks to it.

One `Relay` serves every kind of dialogue. It has one `Link` for an interactor, and one
for each process of the solution that a manager talks to.

    dialogue   the `Relay`: runs the clocks, and does what `phases.step` says
    link       one process of the solution, with its two channels
    channel    moves the bytes of one direction, and knows no rule
    bypass     lets the two sides of a long dialogue write straight to each other
    redirect   replaces a descriptor of a running program, for the bypass
    recorder   keeps the transcript
    manager    joins a manager's FIFOs to the links
    terminal   reads from a terminal in place of a pipe, for `--pty`
    keyboard   for `judge play`, where a person stands in for the solution

`process/testing_tool.py` and `process/gdb.py` build on the same `Relay`.
"""
