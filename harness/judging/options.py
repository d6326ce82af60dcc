"""What the user asked for, and the progress that the user sees."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from os.path import basename
from typing import NamedTuple

from harness.errors import UsageError, suggest
from harness.files import is_within
from harness.model.problem import Problem
from harness.model.programs import Words
from harness.model.test_set import CaseRef, TestSet


class Options(NamedTuple):
    """The options that commands share."""

    config: str | None = None
    jobs: int | None = None
    groups: Words = ()
    cases: Words = ()
    seed: int | None = None
    fail_fast: bool = False
    time_limit: float | None = None
    memory_limit: int | None = None
    sandbox: bool = True
    allow_read: Words = ()
    pass_env: Words = ()  # NAME or NAME=VALUE, for jury programs
    pty: bool = False
    record: bool = False  # keep the dialogues of accepted cases too, and more of each
    debug: bool = False  # these three are for the solutions that the user names
    flags: Words = ()
    language: str = ""
    show: bool = False  # keep what accepted cases printed too
    keep: str = ""  # a folder for each case's whole files
    one_input: str = ""  # a file to be tried in place of the cases
    leaves_aids: bool = False  # what would speed up the next build is made after the session, in the background
    only_looks: bool = (
        False  # the command judges nothing, so a problem may lack its secret cases
    )
    cluster: str = ""  # the address of a Dask scheduler, or "local"


class Progress:
    """Shows nothing; the terminal has a subclass."""

    def stage(self, text: str) -> None:
        pass

    def status(self, text: str) -> None:
        pass

    def if_slow(self, text: str) -> None:
        """A status that is shown only if it lasts."""

    def clear(self) -> None:
        pass

    def note(self, text: str) -> None:
        pass


def matching(names: Collection[str], patterns: Words) -> set[str]:
    """A pattern is a whole name if there is one like it, else a last part, else a glob for either."""
    found = set() if patterns else set(names)
    for pattern in patterns:
        found |= (
            {name for name in names if name == pattern}
            or {name for name in names if basename(name) == pattern}
            or {
                name
                for name in names
                if fnmatchcase(name, pattern) or fnmatchcase(basename(name), pattern)
            }
        )
    return found


def select(problem: Problem, options: Options) -> TestSet:
    groups = matching(
        [group.name for group in problem.tests.root.groups()], options.groups
    )
    cases = matching([case.name for case in problem.tests.refs()], options.cases)

    def wanted(case: CaseRef) -> bool:
        return case.name in cases and (
            case.group in groups
            or any(is_within(case.group, g) for g in options.groups)
        )

    return problem.tests.keeping(wanted)


def require_secret_cases(problem: Problem, options: Options) -> Problem:
    """Passing the samples is not solving the problem. A user who asks for no more than those gets a note."""
    if not problem.missing_cases or not problem.tests.cases:
        return problem
    if (
        options.only_looks
        or options.one_input
        or _selects_only_samples(problem, options)
    ):
        return problem._replace(notes=(*problem.notes, problem.missing_cases))
    samples = [
        ref.group for ref in problem.tests.refs() if problem.tests.is_sample(ref)
    ]
    other_way = (
        f". 'judge check' and 'judge run' take --group {samples[0]} for the samples alone"
        if samples
        else ""
    )
    raise UsageError(
        f"{problem.name} cannot be judged: {problem.missing_cases}{other_way}"
    )


def _selects_only_samples(problem: Problem, options: Options) -> bool:
    """A pattern such as `*` asks for the missing cases too."""
    if not (_leaves_out_secret(options.groups) or _leaves_out_secret(options.cases)):
        return False
    return all(map(problem.tests.is_sample, select(problem, options).refs()))


def _leaves_out_secret(patterns: Words) -> bool:
    tops = [pattern.partition("/")[0] for pattern in patterns]
    return bool(tops) and not any(fnmatchcase("secret", top) for top in tops)


def nothing_selected(problems: list[Problem], options: Options) -> UsageError:
    groups = dict.fromkeys(
        g.name for problem in problems for g in problem.tests.groups() if g.name
    )
    cases = [case.name for problem in problems for case in problem.tests.refs()]
    for option, patterns, names in (
        ("--group", options.groups, groups),
        ("--case", options.cases, cases),
    ):
        if patterns and not matching(names, patterns):
            return UsageError(
                f"nothing to judge: {option} {patterns[0]} matches nothing; {suggest(patterns[0], names)}"
            )
    reason = "no case matches the selection" if cases else "there are no cases"
    reason = "; ".join(
        [
            reason,
            *(problem.missing_cases for problem in problems if problem.missing_cases),
        ]
    )
    return UsageError(
        "\n".join(
            [
                f"nothing to judge: {reason}",
                *(note for p in problems for note in p.notes),
            ]
        )
    )
