"""Finds the command that a command line names, and parses its arguments."""

import os
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any, NoReturn

from harness import __version__
from harness.cli.commands import COMMANDS, Command
from harness.errors import UsageError, suggest

_DESCRIPTION = (
    "A local judge for programming-contest problems. Alone, it does 'judge run'."
)
_EPILOG = """\
examples:
  judge test sol.cpp
  judge stress sol.py --gen gen.py --brute brute.py
  judge run
  judge check colorgraph ./a.out

exit status: 0 all is well, 1 a solution failed, 2 bad usage or input,
             3 a fault of the jury or the harness, 130 interrupted"""


class _Parser(ArgumentParser):
    """Raises UsageError where argparse would exit."""

    def __init__(self, **settings: Any) -> None:
        formatter = partial(RawDescriptionHelpFormatter, width=80)
        # With abbreviations, every new option could break someone's command.
        super().__init__(**settings, allow_abbrev=False, formatter_class=formatter)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see '{self.prog} --help')")

    def refuse_unknown(self, words: list[str]) -> NoReturn:
        if words[0].startswith("--"):
            option = words[0].split()[0]
            hint = suggest(option, self._option_string_actions)
            self.error(f"unknown option {option}; {hint}")
        self.error(f"unrecognized arguments: {' '.join(words)}")


def parse(argv: list[str]) -> tuple[Command, Namespace]:
    """Returns the command and its arguments. Help and completion exit from here."""
    if "_ARGCOMPLETE" in os.environ:
        _complete()
    if argv and argv[0] in ("-h", "--help", "--version"):
        _top_level_parser().parse_args(argv[:1])

    if argv and not argv[0].startswith("-"):
        name, *words = argv
    else:
        name = "run"
        words = argv
    if name not in COMMANDS:
        raise UsageError(f"unknown command '{name}'; {suggest(name, COMMANDS)}")

    parser = _Parser(prog=f"judge {name}")
    _declare(parser, COMMANDS[name])
    return COMMANDS[name], _parse_arguments(parser, words)


def _parse_arguments(parser: _Parser, words: list[str]) -> Namespace:
    own_words = words
    solution_command = []
    if "--" in words:
        if parser.get_default("command") is None:
            parser.error("this command takes no solution after --")
        separator = words.index("--")
        own_words = words[:separator]
        solution_command = words[separator + 1 :]

    arguments, unknown = parser.parse_known_intermixed_args(_join_flags(own_words))
    if unknown:
        parser.refuse_unknown(unknown)
    if solution_command:
        arguments.command = solution_command
    return arguments


def _join_flags(words: list[str]) -> list[str]:
    """Joins `--flags -DLOCAL` into one word, or argparse would see two options."""
    joined = []
    remaining = iter(words)
    for word in remaining:
        if word == "--flags":
            joined.append(f"--flags={next(remaining, '')}")
        else:
            joined.append(word)
    return joined


def _declare(parser: ArgumentParser, command: Command) -> None:
    """Gives a parser the command's help and arguments."""
    module = command.load()
    parser.description = f"{command.summary[0].upper()}{command.summary[1:]}."
    parser.epilog = _examples_text(module.EXAMPLES)
    module.add_arguments(parser)


def _examples_text(examples: Iterable[str]) -> str:
    lines = [f"  judge {example}" for example in examples]
    return "\n".join(["examples:", *lines])


def _top_level_parser(with_arguments_of: Collection[str] = ()) -> ArgumentParser:
    """Returns the parser that lists every command."""
    parser = _Parser(prog="judge", description=_DESCRIPTION, epilog=_EPILOG)
    version = f"adversarial-judge {__version__}"
    parser.add_argument("--version", action="version", version=version)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.summary)
        if name in with_arguments_of:
            _declare(subparser, command)
    return parser


def _complete() -> None:
    from harness.cli.tab_completion import complete  # noqa: PLC0415  # only for a Tab

    # Importing every command would make each press of Tab slow.
    typed_line = os.environ.get("COMP_LINE", "")
    typed_commands = [name for name in COMMANDS if name in typed_line]
    complete(_top_level_parser(with_arguments_of=typed_commands))
