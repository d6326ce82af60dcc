"""Runs one command, and turns whatever ends it into a message and an exit status."""

import os
from contextlib import ExitStack, closing
from importlib import import_module

from harness.cli import parser, stale, status
from harness.errors import MACHINE_FAULTS, JudgeError, UsageError, describe_os_error
from harness.reports.console import Console


def run(argv: list[str]) -> int:
    terminal = Console()
    try:
        report_modes = stale.remove_reports(argv)
        command, arguments = parser.parse(argv)
        arguments.report_modes = report_modes
        with ExitStack() as stack:
            if command.judges_at_once:
                from harness.judging.workforce import Workforce

                arguments.workforce = stack.enter_context(closing(Workforce(parser.options_of(arguments))))
                arguments.workforce.warm_up()
            handler = getattr(import_module(f"harness.cli.{command.module}"), command.handler)
            return int(handler(arguments, terminal))
    except KeyboardInterrupt:
        code, message = status.INTERRUPTED, "interrupted"
    except UsageError as error:
        code, message = status.BAD_USAGE, f"error: {error}"
    except JudgeError as error:
        code, message = status.JUDGE_ERROR, f"judge error: {error}"
    except OSError as error:
        code = status.JUDGE_ERROR if error.errno in MACHINE_FAULTS else status.BAD_USAGE
        message = f"error: {describe_os_error(error)}"
    except Exception as error:
        if os.environ.get("JUDGE_DEBUG"):
            raise
        code, message = status.JUDGE_ERROR, f"internal error: {error!r}; JUDGE_DEBUG=1 shows where"
    finally:
        terminal.clear()
    terminal.aside(f"judge: {message}")
    return code
