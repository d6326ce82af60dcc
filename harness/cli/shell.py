"""Writes `judge` commands that the user can paste into a shell."""

import os
import shlex
import sys
from collections.abc import Iterable

from harness import files
from harness.judging.options import Options
from harness.model.problem import PackageOrigin, Problem


def command_line(options: Options, *words: str, command: Iterable[str] = ()) -> str:
    """Returns `judge WORDS`, with those of the options that affect a verdict.

    `command` is a solution that goes after `--`.
    """
    line = [*_judge_words(), *words, *_verdict_options(options)]
    solution_command = list(command)
    if solution_command:
        line += ["--", *solution_command]
    return " ".join(map(_quote, line))


def option_words(option: str, value: str) -> list[str]:
    """Returns an option and its value, joined if the value looks like an option."""
    if value.startswith("-"):
        return [f"{option}={value}"]
    return [option, value]


def path_word(path: str) -> str:
    """Returns a path as a user would type it, never looking like an option."""
    shown = files.display_path(path)
    if shown.startswith("-"):
        return f"./{shown}"
    return shown


def problem_word(problem: Problem) -> str:
    """Returns the PROBLEM of a command: a package's path, or else a name."""
    if isinstance(problem.origin, PackageOrigin):
        return path_word(problem.origin.path)
    return problem.name


def _judge_words() -> list[str]:
    """Returns the shortest words that start this same judge."""
    if sys.argv[0].endswith("__main__.py"):
        return [files.display_path(sys.executable), "-m", "harness"]
    script = os.path.abspath(sys.argv[0])
    if files.find_command("judge") == script:
        return ["judge"]
    if "/" in files.display_path(script):  # a bare name would be looked up in PATH
        return [files.display_path(script)]
    return [script]


def _verdict_options(options: Options) -> list[str]:
    values = [
        ("--config", options.config),
        ("--seed", options.seed),
        ("--time-limit", options.time_limit),
        ("--memory-limit", options.memory_limit),
        *(("--allow-read", path) for path in options.allow_read),
        *(("--pass-env", variable) for variable in options.pass_env),
        ("--language", options.language or None),
        ("--python", options.python or None),
        ("--flags", shlex.join(options.flags) or None),
    ]
    words = []
    for option, value in values:
        if value is not None:
            words += option_words(option, str(value))
    if not options.sandbox:
        words.append("--no-sandbox")
    if options.pty:
        words.append("--pty")
    if options.debug:
        words.append("--debug")
    return words


def _quote(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # The terminal would show an escape, so write one that the shell reads back. The
    # added double quote makes repr escape any single ones.
    literal = repr(os.fsencode(word) + b'"')
    escaped = literal.removeprefix("b'").removesuffix("\"'")
    return f"$'{escaped}'"
