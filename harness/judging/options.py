"""What the user asked for, and the progress that the user sees."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from harness.errors import UsageError, suggest
from harness.files import is_within
from harness.model.problem import Problem
from harness.model.programs import Words
from harness.model.tests import CaseRef, TestSet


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
    pty: bool = False
    record: bool = False  # keep the dialogues of accepted cases too, and more of each


class Progress:
    """Shows nothing; the terminal has a subclass."""

    def stage(self, text: str) -> None:
        pass

    def status(self, text: str) -> None:
        pass

    def clear(self) -> None:
        pass

    def note(self, text: str) -> None:
        pass


def matches(name: str, patterns: Words) -> bool:
    """A pattern may give a whole name or its last part, literally or as a glob."""
    names = (name, name.rpartition("/")[2])
    return not patterns or any(n == pattern or fnmatchcase(n, pattern) for pattern in patterns for n in names)


def select(problem: Problem, options: Options) -> TestSet:
    def wanted(case: CaseRef) -> bool:
        in_group = matches(case.group, options.groups) or any(is_within(case.group, g) for g in options.groups)
        return in_group and matches(case.name, options.cases)

    return problem.tests.keeping(wanted)


def nothing_selected(problems: list[Problem], options: Options) -> UsageError:
    groups = dict.fromkeys(g.name for problem in problems for g in problem.tests.groups() if g.name)
    cases = [case.name for problem in problems for case in problem.tests.refs()]
    for option, patterns, names in (("--group", options.groups, groups), ("--case", options.cases, cases)):
        if patterns and not any(matches(name, patterns) for name in names):
            return UsageError(
                f"nothing to judge: {option} {patterns[0]} matches nothing; {suggest(patterns[0], names)}"
            )
    reason = "no case matches the selection" if cases else "there are no cases"
    return UsageError("\n".join([f"nothing to judge: {reason}", *(note for p in problems for note in p.notes)]))
