"""Runs one command, and turns whatever ends it into a message and an exit status."""

import os
from argparse import Namespace
from contextlib import ExitStack, closing
from importlib import import_module

from harness.cli import outputs, parser, status
from harness.cli.commands import Command
from harness.cli.overwriting import refuse_overwriting
from harness.errors import JudgeError, UsageError, describe_os_error, is_machine_fault
from harness.reports.console import Console


def run(argv: list[str]) -> int:
    terminal = Console()
    try:
        command, arguments = _prepare(argv)
        with ExitStack() as stack:
            if command.judges_at_once:
                from harness.judging.worker_pool import WorkerPool

                arguments.worker_pool = stack.enter_context(
                    closing(WorkerPool(parser.options_of(arguments)))
                )
                arguments.worker_pool.warm_up()
            handler = getattr(
                import_module(f"harness.cli.{command.module}"), command.handler
            )
            return int(handler(arguments, terminal))
    except KeyboardInterrupt:
        code, message = status.INTERRUPTED, "interrupted"
    except UsageError as error:
        code, message = status.BAD_USAGE, f"error: {error}"
    except JudgeError as error:
        code, message = status.JUDGE_ERROR, f"judge error: {error}"
    except OSError as error:
        code = status.JUDGE_ERROR if is_machine_fault(error) else status.BAD_USAGE
        message = f"error: {describe_os_error(error)}"
    except Exception as error:
        if os.environ.get("JUDGE_DEBUG"):
            raise
        code, message = (
            status.JUDGE_ERROR,
            f"internal error: {error!r}; JUDGE_DEBUG=1 shows where",
        )
    finally:
        terminal.clear()
    terminal.aside(f"judge: {message}")
    return code


def _prepare(argv: list[str]) -> tuple[Command, Namespace]:
    """Earlier reports go even if the command line is wrong, but not if it is refused for what it would replace."""
    try:
        command, arguments = parser.parse(argv)
    except UsageError:
        outputs.remove_reports(argv)
        raise
    refuse_overwriting(command, arguments)
    arguments.report_modes = outputs.remove_reports(argv)
    return command, arguments
