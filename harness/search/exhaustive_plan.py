"""Where an exhaustive search starts: cases, and each call that a template allows."""

import re
from collections.abc import Iterable, Iterator, Sequence

from harness.errors import UsageError
from harness.formats.settings import Node
from harness.formats.workspace.test_set import generator_call
from harness.judging.options import Options, nothing_selected, select_tests
from harness.model.problem import FolderOrigin, PackageOrigin, Problem
from harness.model.test_set import CaseRef, GeneratedData, seeded_call
from harness.records import NamedTuple
from harness.search.exhaustive_runs import can_branch

_INTEGER_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)")
_OTHER_RANGE = re.compile(r"-?[\d.e-]*\d\.\.-?[\d.][\d.e-]*")


class ExhaustivePlan(NamedTuple):
    """What is to be searched."""

    templates: tuple[GeneratedData, ...]  # calls, which may have ranges and choices
    cases: tuple[CaseRef, ...]


def plan_search(
    problem: Problem, options: Options, calls: Sequence[str]
) -> ExhaustivePlan:
    """Takes the calls of --generate and the cases of --case.

    With neither, it takes the calls under `exhaustive:` or of --gen, or else all cases.
    """
    templates = tuple(_read_call(problem, call) for call in calls)
    if not templates and not options.cases:
        templates = problem.tools.exhaustive
        if isinstance(problem.origin, FolderOrigin):
            templates = problem.tools.stress
    for template in templates:
        _require_countable(template)
    if templates and not options.cases:
        return ExhaustivePlan(templates, cases=())

    if not can_branch(problem.task_type):
        how = "--generate 'CALL', or list calls under 'exhaustive:' in tests.yaml"
        if isinstance(problem.origin, FolderOrigin):
            how = "--gen"
        raise UsageError(
            f"a case of {problem.name} has no secrets to try; "
            f"name a small generator call with {how}"
        )
    cases = tuple(select_tests(problem, options).distinct_refs())
    if not cases:
        raise nothing_selected([problem], options)
    return ExhaustivePlan(templates, cases)


def _read_call(problem: Problem, text: str) -> GeneratedData:
    if isinstance(problem.origin, FolderOrigin):
        raise UsageError("for loose files, give the call to --gen, and not --generate")
    word_for_word = "{seed}" in text or isinstance(problem.origin, PackageOrigin)
    node = Node.of_option("--generate", text)
    return generator_call(node, dict(problem.tools.generators), word_for_word)


def _require_countable(template: GeneratedData) -> None:
    for argument in template.args:
        for value in argument.rpartition("=")[2].split("|"):
            if _OTHER_RANGE.fullmatch(value) and not _INTEGER_RANGE.fullmatch(value):
                raise UsageError(
                    f"'{template}' cannot be searched exhaustively: {value} is a range "
                    "of floats; list the values, as in p=0.1|0.5"
                )


def every_call(template: GeneratedData) -> Iterator[GeneratedData]:
    """Yields the template's calls, with the low ends of its ranges first."""
    for args in _every_combination(template.args):
        yield template._replace(args=args)


def with_seed(call: GeneratedData, seed: int) -> GeneratedData:
    """Gives a call the seed that it expects, although its draws are made for it."""
    args = tuple(argument.replace("{seed}", str(seed)) for argument in call.args)
    return seeded_call(call._replace(args=args), seed)


def _every_combination(arguments: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """`itertools.product` would list a range of a billion numbers before it starts."""
    if not arguments:
        yield ()
        return
    for word in _every_value(arguments[0]):
        for rest in _every_combination(arguments[1:]):
            # The empty choice of `-sorted|` leaves the word out.
            is_left_out = arguments[0] and not word
            yield rest if is_left_out else (word, *rest)


def _every_value(argument: str) -> Iterator[str]:
    name, equals, choices = argument.rpartition("=")
    for choice in choices.split("|"):
        values: Iterable[object] = [choice]
        bounds = _INTEGER_RANGE.fullmatch(choice)
        if bounds:
            low, high = sorted(map(int, bounds.groups()))
            values = range(low, high + 1)
        for value in values:
            yield f"{name}{equals}{value}"
