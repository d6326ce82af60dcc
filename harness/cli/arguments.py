"""The arguments that several commands share, and the `Options` that they make."""

import os
import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial

from harness.judging.options import MAX_REPEAT, Options
from harness.model.limits import MAX_CASES
from harness.model.task_types import CONVENTION_NAMES

PROBLEM_HELP = (
    "a name, a unique prefix of one, "
    "or the path of a Kattis, Polygon, TPS, CMS or Hydro package"
)


def options_from(arguments: Namespace) -> Options:
    """Collects the shared options. One that the command lacks gets its default."""
    given = vars(arguments)
    compiler_flags = [flag for flags in given.get("flags", ()) for flag in flags]
    keep_folder = given.get("keep")
    return Options(
        config=given.get("config"),
        jobs=given.get("jobs"),
        groups=tuple(given.get("group", ())),
        cases=tuple(given.get("case", ())),
        seed=given.get("seed"),
        fail_fast=given.get("fail_fast", False),
        repeat=given.get("repeat"),
        time_limit=given.get("time_limit"),
        memory_limit=given.get("memory_limit"),
        sandbox=not given.get("no_sandbox"),
        allow_read=tuple(given.get("allow_read", ())),
        pass_env=tuple(given.get("pass_env", ())),
        python=given.get("python") or "",
        pty=given.get("pty", False),
        record=bool(given.get("transcripts") or keep_folder),
        debug=given.get("debug", False),
        flags=tuple(compiler_flags),
        language=given.get("language") or "",
        precompiles_in_background=True,
        cluster=given.get("cluster") or "",
        one_input=given.get("one_input") or "",
        show=given.get("show", False),
        keep=os.path.abspath(keep_folder) if keep_folder else "",
    )


# Problems and solutions


def add_problem(parser: ArgumentParser) -> None:
    """Adds one PROBLEM."""
    parser.add_argument("problem", metavar="PROBLEM", help=PROBLEM_HELP)


def add_problems(parser: ArgumentParser) -> None:
    """Adds any number of PROBLEMs. None stands for all of the workspace."""
    parser.add_argument(
        "problems",
        metavar="PROBLEM",
        nargs="*",
        default=[],
        help=f"{PROBLEM_HELP} (default: all)",
    )


def add_problem_or_solution(parser: ArgumentParser) -> None:
    """Adds a PROBLEM that may be left out, so that the word may be a solution."""
    parser.add_argument(
        "problem_or_solution", metavar="PROBLEM", nargs="?", help=PROBLEM_HELP
    )


def add_solutions(
    parser: ArgumentParser,
    help_text: str = "a source file or an executable; or give a command after --",
) -> None:
    """Adds any number of SOLUTIONs, and `command` for the words after `--`."""
    parser.add_argument(
        "solutions", metavar="SOLUTION", nargs="*", default=[], help=help_text
    )
    parser.set_defaults(command=[])


def add_new_folder(parser: ArgumentParser) -> None:
    """Adds the DIR that the command fills."""
    parser.add_argument("folder", metavar="DIR", help="a folder that is new or empty")


# Which cases are judged


def add_selection_options(parser: ArgumentParser) -> None:
    """Adds --group and --case."""
    add_group_option(parser)
    add_repeatable(parser, "--case", "GLOB", "only cases of this name")


def add_group_option(parser: ArgumentParser) -> None:
    """Adds the --group that selects cases."""
    add_repeatable(parser, "--group", "NAME", "only this group")


def add_seed_option(parser: ArgumentParser) -> None:
    """Adds the --seed of generated cases."""
    parser.add_argument(
        "--seed",
        metavar="N",
        type=int,
        help="draw other generated cases and other requests",
    )


def add_fail_fast_option(parser: ArgumentParser) -> None:
    """Adds --fail-fast."""
    parser.add_argument(
        "--fail-fast",
        action="store_true",
        help="leave each solution at its first failure",
    )


def add_repeat_option(parser: ArgumentParser) -> None:
    """Adds --repeat."""
    parser.add_argument(
        "--repeat",
        metavar="N",
        type=partial(_whole_number, maximum=MAX_REPEAT),
        help="run each case N times, count its worst run, and report the failure rate",
    )


def add_one_input_option(parser: ArgumentParser) -> None:
    """Adds the --input that stands in place of the problem's cases."""
    parser.add_argument(
        "--input",
        dest="one_input",
        metavar="FILE",
        help="try only this input, without adding it; - for standard input",
    )


# How programs are built and run


def add_run_options(parser: ArgumentParser) -> None:
    """Adds the options of every command that runs solutions within limits."""
    add_config_option(parser)
    add_jobs_option(parser)
    add_limit_options(parser)
    add_sandbox_options(parser)
    add_python_option(parser)
    parser.add_argument(
        "--pty",
        action="store_true",
        help="give an interactive solution a terminal to write to; "
        "contest judges use pipes",
    )


def add_python_option(parser: ArgumentParser) -> None:
    """Adds --python."""
    parser.add_argument(
        "--python",
        metavar="PATH",
        help="run Python solutions with this interpreter or virtual environment "
        "(default: the judge's own)",
    )


def add_config_option(parser: ArgumentParser) -> None:
    """Adds --config."""
    parser.add_argument(
        "--config",
        metavar="FILE",
        help="the workspace's config.yaml "
        "(default: the nearest one upward, else the bundled one)",
    )


def add_jobs_option(parser: ArgumentParser) -> None:
    """Adds --jobs."""
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=partial(_whole_number, maximum=256),
        help="cases to run at once (default: one for each core)",
    )


def add_limit_options(parser: ArgumentParser) -> None:
    """Adds --time-limit and --memory-limit."""
    parser.add_argument(
        "--time-limit", metavar="SECONDS", type=seconds, help="CPU time for a case"
    )
    parser.add_argument(
        "--memory-limit",
        metavar="MB",
        type=partial(_whole_number, maximum=1 << 20),
        help="memory for a case",
    )


def add_sandbox_options(parser: ArgumentParser) -> None:
    """Adds --no-sandbox, --allow-read and --pass-env."""
    parser.add_argument(
        "--no-sandbox",
        action="store_true",
        help="do not confine solutions, builds or jury programs",
    )
    add_repeatable(
        parser,
        "--allow-read",
        "PATH",
        "let solutions, builds and jury programs read this file or folder",
    )
    add_repeatable(
        parser,
        "--pass-env",
        "NAME",
        "give jury programs this environment variable; NAME=VALUE sets it",
    )


def add_build_options(parser: ArgumentParser) -> None:
    """Adds the options for compiling the solutions that the user names."""
    parser.add_argument(
        "--debug",
        action="store_true",
        help="build with sanitizers and the checked standard library, "
        "and relax the limits",
    )
    parser.add_argument(
        "--flags",
        metavar="FLAGS",
        type=_shell_words,
        action="append",
        default=[],
        help="more flags for the solution's compiler, such as '-DLOCAL'; "
        "may be repeated",
    )
    parser.add_argument(
        "--language",
        metavar="NAME",
        help="the solution's language, where its extension does not tell",
    )


def add_cluster_option(parser: ArgumentParser) -> None:
    """Adds --cluster."""
    parser.add_argument(
        "--cluster",
        metavar="ADDRESS",
        help="judge on the workers of this Dask scheduler; 'local' starts one",
    )


# What is reported


def add_judging_options(parser: ArgumentParser) -> None:
    """Adds the options that `run`, `check` and `test` share."""
    add_selection_options(parser)
    add_seed_option(parser)
    add_fail_fast_option(parser)
    add_repeat_option(parser)
    add_run_options(parser)
    add_json_option(parser)
    add_junit_option(parser)
    add_html_option(parser)
    parser.add_argument(
        "--transcripts", metavar="DIR", help="save every dialogue in this folder"
    )
    add_verbose_option(parser)
    parser.add_argument(
        "--show",
        action="store_true",
        help="show what every case printed, on both streams, even if it passed",
    )
    parser.add_argument(
        "--keep",
        metavar="DIR",
        help="write each case's whole input, output, answer and standard error here",
    )


def add_json_option(parser: ArgumentParser) -> None:
    """Adds --json."""
    parser.add_argument(
        "--json", metavar="FILE", help="write a JSON report; - for standard output"
    )


def add_junit_option(parser: ArgumentParser) -> None:
    """Adds --junit."""
    parser.add_argument("--junit", metavar="FILE", help="write a JUnit XML report")


def add_html_option(parser: ArgumentParser) -> None:
    """Adds --html."""
    parser.add_argument(
        "--html", metavar="FILE", help="write a self-contained HTML report"
    )


def add_verbose_option(parser: ArgumentParser) -> None:
    """Adds --verbose."""
    parser.add_argument(
        "--verbose",
        action="store_true",
        help="list every case, and explain expected failures too",
    )


def add_watch_option(parser: ArgumentParser) -> None:
    """Adds --watch."""
    parser.add_argument(
        "--watch", action="store_true", help="judge again whenever a file is saved"
    )


# A problem that is made of loose files


def add_tests_option(parser: ArgumentParser) -> None:
    """Adds --tests."""
    parser.add_argument(
        "--tests",
        metavar="DIR|ZIP",
        help="the samples (default: those beside the solution, or here)",
    )


def add_jury_options(parser: ArgumentParser) -> None:
    """Adds the options that say how a solution is judged when there is no package."""
    parser.add_argument(
        "--checker",
        metavar="PROGRAM",
        help="judges an output: called with INPUT OUTPUT ANSWER, "
        "it exits with 0 to accept",
    )
    parser.add_argument(
        "--tolerance",
        metavar="X",
        type=_tolerance,
        help="let numbers differ by this much, absolutely or relatively",
    )
    parser.add_argument("--ignore-case", action="store_true", help="let Yes match YES")
    parser.add_argument(
        "--files",
        metavar="FILE",
        nargs=2,
        help="the files that it reads and writes; - for a standard stream",
    )
    parser.add_argument(
        "--brute",
        metavar="PROGRAM",
        help="a right solution, which gives the answers that are missing",
    )
    parser.add_argument(
        "--interactor",
        metavar="PROGRAM",
        help="talks to the solution, and exits with 0 to accept; "
        "'tool.py 0' gives arguments",
    )
    parser.add_argument(
        "--convention",
        metavar="NAME",
        choices=CONVENTION_NAMES,
        help="how to call the interactor or checker: %(choices)s",
    )


def add_validator_option(parser: ArgumentParser) -> None:
    """Adds --validator."""
    parser.add_argument(
        "--validator",
        metavar="PROGRAM",
        help="exits with 0 if the input is valid; "
        "with it, a failing input is shrunk further",
    )


def add_testing_tool_options(parser: ArgumentParser) -> None:
    """Adds --tool and --tool-accepts."""
    parser.add_argument(
        "--tool",
        metavar="PROGRAM",
        help="a testing tool, which starts the solution itself; "
        "{input} is a sample's file",
    )
    add_tool_accepts_option(parser)


def add_tool_accepts_option(parser: ArgumentParser) -> None:
    """Adds --tool-accepts."""
    parser.add_argument(
        "--tool-accepts",
        metavar="REGEX",
        type=_acceptance_pattern,
        help="what the testing tool prints when it accepts, such as '^Success'",
    )


def add_runs_option(parser: ArgumentParser) -> None:
    """Adds --runs."""
    parser.add_argument(
        "--runs",
        metavar="N",
        type=partial(_whole_number, maximum=MAX_CASES),
        help="repeat an interactor that draws its own secrets",
    )


# Finding and adding cases


def add_search_seed_option(parser: ArgumentParser) -> None:
    """Adds the --seed of a search, which leaves the problem's own cases as they are."""
    parser.add_argument(
        "--seed",
        dest="search_seed",
        metavar="N",
        type=int,
        help="repeat an earlier hunt",
    )


def add_new_case_options(parser: ArgumentParser) -> None:
    """Adds the options for a case that goes into tests.yaml."""
    parser.add_argument("--why", metavar="TEXT", help="why the case exists")
    parser.add_argument(
        "--group",
        dest="target_group",
        metavar="NAME",
        help="the group that takes the case (default: one whose constraints it meets)",
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="add the case even if an accepted solution or the jury fails on it",
    )


def add_repeatable(
    parser: ArgumentParser, option: str, metavar: str, help_text: str
) -> None:
    """Adds an option whose values gather in a list."""
    parser.add_argument(
        option,
        metavar=metavar,
        action="append",
        default=[],
        help=f"{help_text}; may be repeated",
    )


# The readers of values


def seconds(text: str) -> float:
    """Reads a duration of up to a day."""
    return _positive(text, float, "number", maximum=86400)


def _whole_number(text: str, maximum: int) -> float:
    return _positive(text, int, "whole number", maximum)


def _positive(text: str, kind: type[float], kind_name: str, maximum: int) -> float:
    message = f"expected a {kind_name} above 0 and up to {maximum}, not '{text}'"
    try:
        value = kind(text)
    except ValueError:
        raise ArgumentTypeError(message) from None
    if not 0 < value <= maximum:
        raise ArgumentTypeError(message)
    return value


def _tolerance(text: str) -> str:
    if text == "0":
        return text
    return str(_positive(text, float, "number", maximum=10**9))


def _shell_words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ArgumentTypeError(f"{str(error).lower()} in {text}") from None


def _acceptance_pattern(text: str) -> str:
    try:
        matches_empty_output = re.search(text, "")
    except re.error as error:
        raise ArgumentTypeError(f"'{text}' is no regular expression: {error}") from None
    if matches_empty_output:
        raise ArgumentTypeError(f"'{text}' matches even when the tool prints nothing")
    return text
