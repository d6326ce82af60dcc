"""A script that gdb starts, to ask something of the judge and wait for the answer.

Its arguments are the descriptor of a socket to the judge, the request, and for `run`
the program to become. It imports nothing of the harness, since it runs at every stop.
"""

import json
import os
import resource
import signal
import socket
import sys
from contextlib import suppress

# Any other request is the exit status of a program that has ended.
RUN = "run"
STOPPED = "stopped"


def main() -> None:
    """Send the request. If it is to run, become the program."""
    for changed_by_python in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(changed_by_python, signal.SIG_DFL)
    descriptor, request, *argv = sys.argv[1:]

    # Each request has its own socket, so that one that is interrupted leaves no answer
    # behind for the next.
    ours, theirs = socket.socketpair()
    with socket.socket(fileno=int(descriptor)) as judge, theirs:
        socket.send_fds(judge, [request.encode()], [theirs.fileno()])
    first_byte, streams, _, _ = socket.recv_fds(ours, 1, 3)
    if request != RUN:
        return

    order = json.loads(first_byte + ours.makefile("rb").read())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(order["cwd"])
    _set_stack_limit(order["stack_bytes"])
    os.execve(argv[0], argv, os.environ | order["env"])


def _set_stack_limit(stack_bytes: int) -> None:
    _, hard_limit = resource.getrlimit(resource.RLIMIT_STACK)
    if hard_limit != resource.RLIM_INFINITY:
        stack_bytes = min(stack_bytes, hard_limit)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_STACK, (stack_bytes, hard_limit))


if __name__ == "__main__":
    main()
