"""What the user asked for: the options, and the cases that they select."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from os.path import basename

from harness.errors import UsageError, suggest
from harness.files import is_within
from harness.model.problem import Problem
from harness.model.programs import Strings
from harness.model.test_set import CaseRef, TestSet
from harness.records import NamedTuple

MAX_REPEAT = 1_000_000


class Options(NamedTuple):
    """The options that commands share."""

    config: str | None = None
    jobs: int | None = None
    groups: Strings = ()
    cases: Strings = ()
    seed: int | None = None
    fail_fast: bool = False
    repeat: int | None = None  # how many times each case runs
    time_limit: float | None = None
    memory_limit: int | None = None
    sandbox: bool = True
    allow_read: Strings = ()
    pass_env: Strings = ()  # NAME or NAME=VALUE, for jury programs
    python: str = ""  # the interpreter or virtual environment for Python solutions
    pty: bool = False
    record: bool = False  # keep the dialogues of accepted cases too, and more of each
    # These three are for the solutions that the user names.
    debug: bool = False
    flags: Strings = ()
    language: str = ""
    show: bool = False  # keep what accepted cases printed too
    keep: str = ""  # a folder for each case's whole files
    one_input: str = ""  # a file to be tried in place of the cases
    # What would speed up the next build is made after the session, in the background.
    precompiles_in_background: bool = False
    # The command judges nothing, so a problem may lack its secret cases.
    inspects_only: bool = False
    cluster: str = ""  # the address of a Dask scheduler, or "local"


class Progress:
    """Receives news of a command's progress, and shows none of it.

    The terminal has a subclass that does.
    """

    def stage(self, text: str) -> None:
        """Announces a new stage of the work."""

    def status(self, text: str) -> None:
        """Replaces the status line."""

    def if_slow(self, text: str) -> None:
        """Sets a status that is shown only if it lasts."""

    def clear(self) -> None:
        """Removes the status line."""

    def note(self, text: str) -> None:
        """Shows a remark that stays on the screen."""


def select_tests(problem: Problem, options: Options) -> TestSet:
    """The part of a problem's test set that --group and --case select."""
    tests = problem.tests
    groups = matching([group.name for group in tests.root.groups()], options.groups)
    cases = matching([ref.name for ref in tests.refs()], options.cases)

    def is_selected(ref: CaseRef) -> bool:
        if ref.name not in cases:
            return False
        if ref.group in groups:
            return True
        return any(is_within(ref.group, parent) for parent in options.groups)

    return tests.filtered(is_selected)


def matching(names: Collection[str], patterns: Strings) -> set[str]:
    """The names that any of the patterns matches. With no patterns, all of them."""
    if not patterns:
        return set(names)
    found: set[str] = set()
    for pattern in patterns:
        found |= _matching_one(names, pattern)
    return found


def _matching_one(names: Collection[str], pattern: str) -> set[str]:
    """A pattern is a whole name, else a name's last part, else a glob for either."""
    if pattern in names:
        return {pattern}
    by_last_part = {name for name in names if basename(name) == pattern}
    if by_last_part:
        return by_last_part
    return {
        name
        for name in names
        if fnmatchcase(name, pattern) or fnmatchcase(basename(name), pattern)
    }


def require_secret_cases(problem: Problem, options: Options) -> Problem:
    """Refuses a problem whose secret cases are missing.

    Passing the samples is not solving the problem. A user who asks for no more than
    the samples gets the problem, with a note.
    """
    if not problem.missing_cases or not problem.tests.cases:
        return problem
    if (
        options.inspects_only
        or options.one_input
        or _selects_only_samples(problem, options)
    ):
        return problem._replace(notes=(*problem.notes, problem.missing_cases))

    message = f"{problem.name} cannot be judged: {problem.missing_cases}"
    samples = [ref for ref in problem.tests.refs() if problem.tests.is_sample(ref)]
    if samples:
        message += (
            f". 'judge check' and 'judge run' take --group {samples[0].group} "
            "for the samples alone"
        )
    raise UsageError(message)


def _selects_only_samples(problem: Problem, options: Options) -> bool:
    # A pattern such as `*` asks for the missing cases too.
    if not (_leaves_out_secret(options.groups) or _leaves_out_secret(options.cases)):
        return False
    return all(map(problem.tests.is_sample, select_tests(problem, options).refs()))


def _leaves_out_secret(patterns: Strings) -> bool:
    if not patterns:
        return False
    first_parts = [pattern.partition("/")[0] for pattern in patterns]
    return not any(fnmatchcase("secret", part) for part in first_parts)


def nothing_selected(problems: list[Problem], options: Options) -> UsageError:
    """The error that says why none of the problems has a case to judge."""
    groups: list[str] = []
    cases: list[str] = []
    for problem in problems:
        groups += [group.name for group in problem.tests.groups() if group.name]
        cases += [ref.name for ref in problem.tests.refs()]
    if options.groups and not matching(groups, options.groups):
        return _matches_nothing("--group", options.groups[0], groups)
    if options.cases and not matching(cases, options.cases):
        return _matches_nothing("--case", options.cases[0], cases)

    reasons = ["no case matches the selection" if cases else "there are no cases"]
    reasons += [problem.missing_cases for problem in problems if problem.missing_cases]
    lines = [f"nothing to judge: {'; '.join(reasons)}"]
    for problem in problems:
        lines += problem.notes
    return UsageError("\n".join(lines))


def _matches_nothing(option: str, pattern: str, names: list[str]) -> UsageError:
    hint = suggest(pattern, names)
    return UsageError(f"nothing to judge: {option} {pattern} matches nothing; {hint}")
