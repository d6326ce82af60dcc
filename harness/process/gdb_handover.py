"""A script that gdb starts, to ask something of the judge and wait for the answer.

Arguments: the descriptor of a socket to the judge, the request, and for `run` the program to become. It imports nothing
of the harness, since it runs at every stop.
"""

import json
import os
import resource
import signal
import socket
import sys
from contextlib import suppress

RUN, STOPPED = (
    "run",
    "stopped",
)  # any other request is the exit status of a program that has ended


def main() -> None:
    for changed_by_python in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(changed_by_python, signal.SIG_DFL)
    descriptor, request, *argv = sys.argv[1:]
    # Each request has its own socket, so that one that is interrupted leaves no answer behind for the next.
    ours, theirs = socket.socketpair()
    with socket.socket(fileno=int(descriptor)) as judge, theirs:
        socket.send_fds(judge, [request.encode()], [theirs.fileno()])
    start, streams, _, _ = socket.recv_fds(ours, 1, 3)
    if request != RUN:
        return
    order = json.loads(start + ours.makefile("rb").read())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(order["cwd"])
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    stack = (
        order["stack_bytes"]
        if hard == resource.RLIM_INFINITY
        else min(order["stack_bytes"], hard)
    )
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_STACK, (stack, hard))
    os.execve(argv[0], argv, os.environ | order["env"])


if __name__ == "__main__":
    main()
