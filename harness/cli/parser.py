"""Parses the command line."""

import argparse
import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from harness import __version__, files
from harness.cli.arguments import ARGUMENTS
from harness.cli.commands import COMMANDS, Command
from harness.errors import JudgeError, UsageError, suggest
from harness.judging.options import Options

_EXIT_STATUSES = """
exit status: 0 all is well, 1 a solution failed, 2 bad usage or input,
             3 a fault of the jury or the harness, 130 interrupted"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Abbreviations would turn every new option into a break.
        formatter = partial(argparse.RawDescriptionHelpFormatter, width=80)
        super().__init__(**settings, allow_abbrev=False, formatter_class=formatter)

    def error(self, message: str) -> NoReturn:
        unknown = message.partition("unrecognized arguments: ")[2].split()
        if unknown and unknown[0].startswith("--"):
            message = f"unknown option {unknown[0]}; {suggest(unknown[0], self._option_string_actions)}"
        raise UsageError(f"{message} (see '{self.prog} --help')")


def parse(argv: list[str]) -> tuple[Command, argparse.Namespace]:
    if "_ARGCOMPLETE" in os.environ:
        from argcomplete import autocomplete

        autocomplete(_whole_parser())
    if argv[:1] in (["-h"], ["--help"], ["--version"]):
        _whole_parser().parse_args(argv[:1])
    name, *rest = argv if argv and not argv[0].startswith("-") else ["run", *argv]
    if name not in COMMANDS:
        raise UsageError(f"unknown command '{name}'; {suggest(name, COMMANDS)}")
    command, split = COMMANDS[name], rest.index("--") if "--" in rest else len(rest)
    parser = _Parser(prog=f"judge {name}", **_texts(command))
    _add_arguments(parser, command)
    if rest[split:] and not any(
        key.startswith("solutions") for key in command.arguments
    ):
        parser.error("this command takes no solution after --")
    arguments = parser.parse_intermixed_args(_with_flags_joined(rest[:split]))
    arguments.command = rest[split + 1 :]
    arguments.problem_is_optional = "problem optional" in command.arguments
    return command, arguments


def _with_flags_joined(words: list[str]) -> list[str]:
    """argparse would take the value of `--flags -DLOCAL` for an option."""
    remaining = iter(words)
    return [
        f"--flags={next(remaining, '')}" if word == "--flags" else word
        for word in remaining
    ]


def _examples(examples: Iterable[str]) -> str:
    return "examples:" + "".join(f"\n  judge {example}" for example in examples)


def _texts(command: Command) -> dict[str, Any]:
    return {
        "description": f"{command.summary[0].upper()}{command.summary[1:]}.",
        "epilog": _examples(command.examples),
    }


def _add_arguments(parser: argparse.ArgumentParser, command: Command) -> None:
    for key in command.arguments:
        action = parser.add_argument(key.partition(" ")[0], **ARGUMENTS[key])
        if key.startswith("problem"):
            vars(action)["completer"] = _problem_names


def _whole_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="judge",
        description="A local judge for programming-contest problems. Alone, it does 'judge run'.",
        epilog=_examples(
            COMMANDS[name].examples[0] for name in ("test", "stress", "run", "check")
        )
        + "\n"
        + _EXIT_STATUSES,
    )
    parser.add_argument(
        "--version", action="version", version=f"adversarial-judge {__version__}"
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, command in COMMANDS.items():
        _add_arguments(
            commands.add_parser(name, help=command.summary, **_texts(command)), command
        )
    return parser


def _problem_names(
    prefix: str, parsed_args: argparse.Namespace, **_: object
) -> list[str]:
    from argcomplete.completers import FilesCompleter

    from harness.judging.session import Session

    if "/" in prefix or prefix.startswith("."):
        return list(FilesCompleter()(prefix))
    with (
        suppress(UsageError, JudgeError, OSError),
        Session(options_of(parsed_args)) as session,
    ):
        return list(session.workspace.problems)
    return []


def options_of(arguments: argparse.Namespace) -> Options:
    given = vars(arguments).get
    return Options(
        config=given("config"),
        jobs=given("jobs"),
        groups=tuple(given("group", ())),
        cases=tuple(given("case", ())),
        seed=given("seed"),
        fail_fast=given("fail_fast", False),
        time_limit=given("time_limit"),
        memory_limit=given("memory_limit"),
        sandbox=not given("no_sandbox"),
        allow_read=tuple(given("allow_read", ())),
        pass_env=tuple(given("pass_env", ())),
        pty=given("pty", False),
        record=bool(given("transcripts") or given("keep")),
        debug=given("debug", False),
        flags=tuple(word for flags in given("flags", ()) for word in flags),
        language=given("language") or "",
        leaves_aids=True,
        cluster=given("cluster") or "",
        one_input=given("one_input") or "",
        show=given("show", False),
        keep=os.path.abspath(keep) if (keep := given("keep")) else "",
    )


def command_line(options: Options, *words: str, command: Iterable[str] = ()) -> str:
    """A command to paste, with the options that affect a verdict."""
    values = [
        ("--config", options.config),
        ("--seed", options.seed),
        ("--time-limit", options.time_limit),
    ]
    values += [
        ("--memory-limit", options.memory_limit),
        *(("--allow-read", path) for path in options.allow_read),
    ]
    values += [("--pass-env", name) for name in options.pass_env]
    values += [
        ("--language", options.language or None),
        ("--flags", shlex.join(options.flags) or None),
    ]
    flags = [
        word
        for flag, value in values
        if value is not None
        for word in option_words(flag, str(value))
    ]
    flags += (
        ["--no-sandbox"] * (not options.sandbox)
        + ["--pty"] * options.pty
        + ["--debug"] * options.debug
    )
    tail = list(command)
    return " ".join(
        map(_quoted, [*_own_name(), *words, *flags, *(["--", *tail] if tail else [])])
    )


def _quoted(word: str) -> str:
    """What the terminal would show as an escape is written as one that the shell reads back."""
    if word.isprintable():
        return shlex.quote(word)
    return (
        "$'" + repr(os.fsencode(word) + b'"')[2:-2] + "'"
    )  # with a double quote in it, repr escapes single ones


def option_words(flag: str, value: str) -> list[str]:
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def path_word(path: str) -> str:
    shown = files.shown(path)
    return f"./{shown}" if shown.startswith("-") else shown


def _own_name() -> list[str]:
    if sys.argv[0].endswith("__main__.py"):
        return [files.shown(sys.executable), "-m", "harness"]
    own = os.path.abspath(sys.argv[0])
    return (
        ["judge"]
        if shutil.which("judge") == own
        else [files.shown(own) if "/" in files.shown(own) else own]
    )
