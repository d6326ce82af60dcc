"""The entry point. It runs one command, and turns its end into an exit status."""

import atexit
import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from harness.cli import earlier_reports, status
from harness.cli.arguments import options_from
from harness.cli.commands import Invocation
from harness.cli.overwriting import refuse_overwriting
from harness.cli.parser import parse
from harness.errors import JudgeError, UsageError, describe_os_error, is_machine_fault
from harness.reports.console import Console

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def console() -> NoReturn:
    """Runs the command in `sys.argv`, and ends the process with its exit status."""
    _set_up_standard_streams()
    _set_up_signals()
    if os.environ.get("JUDGE_DEBUG"):
        _start_tracing()
    _exit_quickly(_run_and_report_errors(sys.argv[1:]))


def _run_and_report_errors(argv: list[str]) -> int:
    terminal = Console()
    try:
        return _run_command(argv, terminal)
    except KeyboardInterrupt:
        exit_status = status.INTERRUPTED
        message = "interrupted"
    except UsageError as error:
        exit_status = status.BAD_USAGE
        message = f"error: {error}"
    except JudgeError as error:
        exit_status = status.JUDGE_ERROR
        message = f"judge error: {error}"
    except OSError as error:
        exit_status = status.BAD_USAGE
        if is_machine_fault(error):
            exit_status = status.JUDGE_ERROR
        message = f"error: {describe_os_error(error)}"
    except Exception as error:
        if os.environ.get("JUDGE_DEBUG"):
            raise
        exit_status = status.JUDGE_ERROR
        message = f"internal error: {error!r}; JUDGE_DEBUG=1 shows where"
    finally:
        terminal.clear()
    terminal.print_to_stderr(f"judge: {message}")
    return exit_status


def _run_command(argv: list[str], terminal: Console) -> int:
    # Earlier reports are removed even if the command line is wrong, but not if it is
    # refused because of what it would replace.
    try:
        command, arguments = parse(argv)
    except UsageError:
        earlier_reports.remove(argv)
        raise
    refuse_overwriting(arguments)
    report_modes = earlier_reports.remove(argv)

    options = options_from(arguments)
    return command.load().run(Invocation(arguments, options, terminal, report_modes))


def _set_up_standard_streams() -> None:
    # If the judge starts with a stream closed, a pipe of ours must not take its number.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _set_up_signals() -> None:
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    if not under_nohup:
        signal.signal(signal.SIGHUP, _interrupt)


def _interrupt(*_: object) -> NoReturn:
    # A second Ctrl-C must not cut the clean-up short.
    for number in _ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _start_tracing() -> None:
    import logging  # noqa: PLC0415  # slow to import, and only JUDGE_DEBUG needs it

    line_format = "[%(relativeCreated)5d ms] %(message)s"
    logging.basicConfig(level=logging.DEBUG, format=line_format)


def _exit_quickly(exit_status: int) -> NoReturn:
    """Skips the interpreter's tear-down, which would add a tenth to a small check.

    Every file but the standard streams has been closed or flushed by now.
    """
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(exit_status)
