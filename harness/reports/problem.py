"""What `judge list` and `judge show` print: groups, cases, generators, statements."""

import ast
import math
import os
from itertools import islice
from typing import TextIO

from harness import files
from harness.judging.evaluate import CaseFiles
from harness.model.problem import PackageOrigin, Problem
from harness.model.programs import Source
from harness.model.task_types import BatchTask, CommunicationTask, RunTwiceTask
from harness.model.test_set import (
    Case,
    CaseRef,
    GeneratedData,
    Group,
    InlineData,
    Points,
)
from harness.records import NamedTuple
from harness.reports import terminal, wording
from harness.reports.console import WIDTH, Console
from harness.text import clip, number, plural

# On a terminal, where more would push the rest off the screen.
_MAX_LINES = 40
_MAX_COLUMNS = 400


# Groups and cases


def print_groups(console: Console, problem: Problem) -> None:
    """Prints a line for the problem, and one for each of its groups."""
    facts = f"  ({wording.problem_facts(problem)})"
    title = "" if problem.title == problem.name else f": {problem.title}"
    console.line((problem.name, "bold"), title, (facts, "dim"))
    for group in problem.tests.groups():
        if group.name:
            console.line("  ", group.name, "  ", (_group_facts(problem, group), "dim"))


def print_cases(console: Console, problem: Problem) -> None:
    """Lists a problem's cases by group, each with the reason that it exists."""
    terminal.print_heading(console, problem)
    for rule in _rules_for_solutions(problem):
        console.paragraph(f"A solution {rule}.", "  ")

    first_mentions = set(problem.tests.distinct_refs())
    for group in problem.tests.groups():
        cases = _own_cases(group)
        if not cases:
            continue
        if group.includes:  # the included cases are listed in their own groups
            cases = [case for case in cases if case in first_mentions]
        console.line()
        console.line((group.name, "bold"), "  ", (_group_facts(problem, group), "dim"))
        name_width = max((len(case.name) for case in cases), default=0)
        for case in cases:
            why = clip(case.why, max(20, WIDTH - name_width - 4))
            console.line("  ", case.name.ljust(name_width), "  ", (why, "dim"))


def _own_cases(group: Group) -> list[CaseRef]:
    return [member for member in group.members if isinstance(member, CaseRef)]


def _group_facts(problem: Problem, group: Group) -> str:
    rules = group.scoring
    points = rules.maximum if isinstance(rules, Points) else rules.highest
    facts = plural(len(list(group.refs())), "case")
    if problem.scoring.scored and points is not None and points < math.inf:
        facts = f"{number(points)} points, {facts}"
        adds_up = isinstance(rules, Points) and rules.mode == "sum"
        if points and adds_up and _own_cases(group):
            facts += ", scored per case"
    if group.includes:
        facts += f"; includes {', '.join(group.includes)}"
    if isinstance(rules, Points) and rules.requires:
        facts += f"; needs {', '.join(rules.requires)}"
    return f"({facts})"


def _rules_for_solutions(problem: Problem) -> list[str]:
    """Returns what sets a solution apart from a program on its standard streams."""
    rules = []
    languages = {grader.language for grader in problem.overlay.graders if grader.entry}
    if languages:
        listed = ", ".join(sorted(languages))
        rules.append(f"is called by a grader, which exists for {listed}")

    task_type = problem.task_type
    if isinstance(task_type, BatchTask | RunTwiceTask) and any(task_type.files):
        input_file, output_file = task_type.files
        rules.append(
            f"reads {input_file or 'standard input'} "
            f"and writes {output_file or 'standard output'}"
        )
    if isinstance(task_type, CommunicationTask):
        rule = "talks to the manager over two FIFOs"
        if task_type.standard_streams:
            rule = "talks to the manager on its standard streams"
        if task_type.processes > 1:
            rule = f"runs as {task_type.processes} processes, and each {rule}"
        rules.append(rule)
    return rules


# A statement, or one case


def print_case(
    console: Console, problem: Problem, case: Case, case_files: CaseFiles
) -> None:
    """Prints where a case comes from, its input and its answer."""
    console.line((f"{problem.name}: case {case.name}", "bold"))
    for line in case_facts(problem, case):
        console.line(line)
    _print_file(console, "Input", case_files.input)
    if has_answer(case_files):
        _print_file(console, "Answer", case_files.answer)
    console.line()


def case_facts(problem: Problem, case: Case) -> list[str]:
    """Returns a line each on a case's groups, its purpose and its origin."""
    refs = [ref for ref in problem.tests.refs() if ref.case == case.name]
    groups = [ref.group for ref in refs if ref.group]
    reasons = [ref.why for ref in refs if ref.why]
    lines = []
    if groups:
        title = "Groups" if len(refs) > 1 else "Group"
        lines.append(f"{title}: {', '.join(groups)}")
    if reasons:
        lines.append(f"Why: {reasons[0]}")
    lines.append(f"Origin: {_origin_text(case)}")
    return lines


def has_answer(case_files: CaseFiles) -> bool:
    """Whether a case has an answer file to show."""
    return case_files.has_answer and case_files.answer != os.devnull


def _origin_text(case: Case) -> str:
    if isinstance(case.input, InlineData):
        if case.origin:
            return f"written out at {case.origin}"
        return "written out in the package"
    if isinstance(case.input, GeneratedData):
        text = f"generated by {case.input}"
    else:
        text = files.display_path(case.input.path)
    if text.endswith(case.origin):
        return text
    return f"{text} ({case.origin})"


def _print_file(console: Console, title: str, path: str) -> None:
    size = plural(os.path.getsize(path), "byte")
    console.line()
    console.line((f"{title}:", "bold"), (f" ({size})", "dim"))
    with open(path, encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        if console.out.isatty():
            _print_start_of(console, file)
            return
        while lines := file.readlines(files.CHUNK):
            console.line("".join(lines).removesuffix("\n"))


def _print_start_of(console: Console, file: TextIO) -> None:
    lines = [line.removesuffix("\n") for line in islice(file, _MAX_LINES + 1)]
    shown = [clip(line, _MAX_COLUMNS) for line in lines[:_MAX_LINES]]
    for line in shown:
        console.line(line)
    if shown != lines:
        console.line(("... cut short; --out DIR writes it whole", "dim"))


# Generators


class _GeneratorHelp(NamedTuple):
    """What the source of a Python generator says of it."""

    summary: str = ""  # the first paragraph of its docstring
    arguments: tuple[str, ...] = ()  # each as name=default


def print_generators(console: Console, problem: Problem) -> None:
    """Lists the generators, with their arguments as far as sources and calls tell."""
    if problem.tools.generators:
        console.line()
        console.line(("Generators", "bold"))
    for name, source in problem.tools.generators:
        _print_generator(console, problem, name, source)


def _print_generator(
    console: Console, problem: Problem, name: str, source: Source
) -> None:
    calls = [
        case.input
        for case in problem.tests.cases.values()
        if isinstance(case.input, GeneratedData) and case.input.generator == name
    ]
    facts = files.display_path(source.path)
    # A full package has its inputs as files, and keeps their calls only for `stress`.
    if calls or not isinstance(problem.origin, PackageOrigin):
        facts += f", {plural(len(calls), 'case')}"
    if not calls:
        calls = [
            call
            for call in problem.tools.stress
            if call.generator == name and "{seed}" not in call.args
        ]

    summary, arguments = _read_generator_help(source.path)
    console.line("  ", name, (f"  ({facts})", "dim"))
    if summary:
        console.paragraph(summary, "    ", "dim")
    if arguments:
        console.paragraph(f"arguments: {' '.join(arguments)}", "    ")
        examples = calls[:1]
    else:
        examples = _first_middle_and_last(list(dict.fromkeys(calls)))
    for call in examples:
        console.line("    ", clip(f"called as: {call}", 2 * WIDTH))


def _first_middle_and_last(calls: list[GeneratedData]) -> list[GeneratedData]:
    if len(calls) <= 3:
        return calls
    return [calls[0], calls[len(calls) // 2], calls[-1]]


def _read_generator_help(path: str) -> _GeneratorHelp:
    if not path.endswith(".py") or not os.path.isfile(path):
        return _GeneratorHelp()
    try:
        module = ast.parse(files.read(path))
    except (SyntaxError, ValueError):  # that is reported when it is built
        return _GeneratorHelp()

    first_paragraph = (ast.get_docstring(module) or "").partition("\n\n")[0]
    summary = " ".join(first_paragraph.split())
    function = _function_given_to_kit(module)
    if function is None:
        return _GeneratorHelp(summary)
    arguments = _parameters_of(function)[1:]  # the first is the kit's rng
    return _GeneratorHelp(summary, tuple(arguments))


def _function_given_to_kit(module: ast.Module) -> ast.FunctionDef | None:
    """Finds the `f` of a call `generate(f)`."""
    names = set()
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and node.args:
            called = ast.unparse(node.func).rpartition(".")[2]
            if called == "generate":
                names.add(ast.unparse(node.args[0]))
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and node.name in names:
            return node
    return None


def _parameters_of(function: ast.FunctionDef) -> list[str]:
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args]
    no_defaults = [None] * (len(positional) - len(signature.defaults))
    parameters = [*positional, *signature.kwonlyargs]
    defaults = [*no_defaults, *signature.defaults, *signature.kw_defaults]
    return [
        f"{parameter.arg}={_default_text(default)}"
        for parameter, default in zip(parameters, defaults, strict=True)
    ]


def _default_text(default: ast.expr | None) -> str:
    if default is None:
        return "(required)"
    if isinstance(default, ast.Constant):
        return str(default.value)
    return ast.unparse(default)
