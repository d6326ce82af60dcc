"""Generates a testing tool for teams from an interactor that uses the kit.

The tool is `tool_template/driver.py`, followed by the sources of the
interactor, of its modules and of the kit. The driver writes those out and runs them.
"""

import ast
import json
import os
import re
import sys
from collections.abc import Container, Iterable, Iterator, Mapping
from importlib.util import decode_source
from itertools import pairwise

from harness import files
from harness.build import scan
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import KIT, SnapshotFile, as_compiled, stamp, with_helpers
from harness.errors import UsageError
from harness.model.problem import Problem
from harness.model.programs import Source, Strings
from harness.model.task_types import InteractiveTask, JuryProgram
from harness.records import NamedTuple

_TEMPLATES = os.path.join(os.path.dirname(__file__), "tool_template")
_HEADING = "# ======== FILE {} ========\n"
_FUTURE_IMPORT = r"(?m)^from __future__ import [\w, ]+(#.*)?\n+"
_LEAST_PATIENCE_S = 10
_PATIENCE_IN_TIME_LIMITS = 5


def generate_tool(problem: Problem) -> bytes:
    """Returns the tool's source. Raises UsageError if the interactor cannot be one."""
    interactor = _kit_interactor(problem)
    sources = _own_sources(problem, interactor.source)
    main_file = next(iter(sources))
    names = _names_used_by(sources.values())
    sources["harness/__init__.py"] = '"""Holds the kit."""'
    if "secret" in names:
        sources["harness/__init__.py"] = _read_python(f"{_TEMPLATES}/fixed_secret.py")
    sources["harness/kit.py"] = _needed_part(
        _read_python(KIT), _names_used_by(sources.values())
    )
    _require_self_contained(problem, sources)

    # The constants that the code does not name are not for teams.
    constants = {
        name: value for name, value in interactor.source.constants if name in names
    }
    patience_s = _PATIENCE_IN_TIME_LIMITS * problem.limits.time_s
    settings = {
        "INTERACTOR": main_file,
        "INTERACTOR_ARGS": [*interactor.args, *_sample_arguments(problem)],
        "CONSTANTS": json.dumps(constants),
        "PATIENCE_S": max(_LEAST_PATIENCE_S, round(patience_s)),
    }
    parts = [_driver(settings)]
    for name, text in sources.items():
        # Only the top of a file may have such an import. The driver puts it back.
        body = re.sub(_FUTURE_IMPORT, "", text).removeprefix("\n")
        parts.append(_HEADING.format(name) + body.rstrip() + "\n")
    return "\n\n".join(parts).encode()


def module_path(path: str) -> str:
    """Returns a Python file's path from the folder that holds its top package."""
    folder, name = os.path.split(path)
    while os.path.isfile(f"{folder}/__init__.py"):
        folder, package = os.path.split(folder)
        name = f"{package}/{name}"
    return name


def _kit_interactor(problem: Problem) -> JuryProgram:
    task_type = problem.task_type
    if not isinstance(task_type, InteractiveTask) or task_type.passes > 1:
        raise _refusal(problem, "a solution runs more than once on each case")
    if task_type.checkers:
        raise _refusal(problem, "a checker has the last word, and not the interactor")
    return task_type.interactor


def _own_sources(problem: Problem, source: Source) -> dict[str, str]:
    """Returns the interactor's text and then its modules', by their relative paths."""
    paths = []
    if os.path.isfile(source.path) and scan.is_python(source.path):
        policy = ReadPolicy(for_jury=True)
        paths = with_helpers(source.path, policy, source.helper_folder)
    modules = [path for path in paths if not os.path.samefile(path, KIT)]
    if modules == paths:
        name = os.path.basename(source.path)
        raise _refusal(problem, f"{name} is no Python file that uses the kit")

    folder = os.path.dirname(modules[0])
    sources = {}
    for path in filter(scan.is_python, modules):
        name = module_path(path)
        if files.is_within(path, folder):
            name = os.path.relpath(path, folder)
        try:
            saved = SnapshotFile(path, files.read(path), stamp(path))
            text = decode_source(as_compiled(saved, name, (".py",), source.constants))
            ast.parse(text)
        except (SyntaxError, ValueError) as error:
            raise _refusal(problem, f"{name} is no valid Python: {error}") from None
        sources[name] = text
    return sources


def _read_python(path: str) -> str:
    return decode_source(files.read(path))


def _sample_arguments(problem: Problem) -> Strings:
    """A group may give the interactor arguments. Teams get those of the samples."""
    tests = problem.tests
    refs = [ref for ref in tests.refs() if tests.is_sample(ref)] or tests.refs()
    if not refs:
        return ()
    return tests.cases[refs[0].case].checker_args


def _require_self_contained(problem: Problem, sources: Mapping[str, str]) -> None:
    own_modules = {name.partition("/")[0].removesuffix(".py") for name in sources}
    for name, text in sources.items():
        for module in _imported_modules(text):
            if module not in own_modules and module not in sys.stdlib_module_names:
                raise _refusal(
                    problem, f"{name} imports {module}, which teams may not have"
                )


def _imported_modules(text: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name.partition(".")[0]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _driver(settings: Mapping[str, object]) -> str:
    """Returns the driver, with new values for the variables at its top."""
    lines = []
    for line in _read_python(f"{_TEMPLATES}/driver.py").splitlines(keepends=True):
        target = line.partition(" = ")[0]
        name = target.partition(":")[0]
        if name in settings:
            lines.append(f"{target} = {settings[name]!r}\n")
        else:
            lines.append(line)
    return "".join(lines)


def _refusal(problem: Problem, cause: str) -> UsageError:
    return UsageError(
        f"{problem.name}: no testing tool can be generated, since {cause}. "
        "Write one, and give its path as 'testing_tool:' in config.yaml"
    )


# Cutting the kit down to what the interactor uses.


class _Definition(NamedTuple):
    """A function, class, method or variable that is left out unless it is named."""

    name: str
    node: ast.stmt
    lines: range  # their indices, with the comments and the blank lines above it


def _needed_part(module: str, wanted: set[str]) -> str:
    """Returns a module without the definitions that these names do not lead to."""
    if "*" in wanted:
        return module

    tree = ast.parse(module)
    classes = {node.name for node in tree.body if isinstance(node, ast.ClassDef)}
    unused = list(_definitions_in(tree.body, classes))
    while True:
        skipped = {definition.node for definition in unused}
        wanted = wanted | _names_in(tree, skipped)
        still_unused = [found for found in unused if found.name not in wanted]
        if still_unused == unused:
            break
        unused = still_unused

    dropped = {index for definition in unused for index in definition.lines}
    dropped.update(range(tree.body[0].end_lineno or 0))  # the module's docstring
    kept = ['"""The part of the jury\'s kit that the interactor uses."""\n']
    for index, line in enumerate(module.splitlines(keepends=True)):
        if index not in dropped:
            kept.append(line)
    return "".join(kept)


def _definitions_in(body: list[ast.stmt], classes: set[str]) -> Iterator[_Definition]:
    """The first statement of a body always stays, so that none is left empty."""
    for previous, node in pairwise(body):
        lines = range(previous.end_lineno or 0, node.end_lineno or 0)
        match node:
            case ast.FunctionDef(name=name) if not name.startswith("__"):
                yield _Definition(name, node, lines)
            case ast.Assign(targets=[ast.Name(id=name)]) if node.col_offset == 0:
                yield _Definition(name, node, lines)
            case ast.ClassDef(name=name):
                yield _Definition(name, node, lines)
                # A base from elsewhere may call a method that nothing here names.
                if all(ast.unparse(base) in classes for base in node.bases):
                    yield from _definitions_in(node.body, classes)


def _names_used_by(sources: Iterable[str]) -> set[str]:
    names: set[str] = set()
    for text in sources:
        names |= _names_in(ast.parse(text), skipped=())
    return names


def _names_in(node: ast.AST, skipped: Container[ast.AST]) -> set[str]:
    """Returns what the code may use: variables, attributes, imports and strings."""
    names = set()
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
            names.add(name)
        case ast.Constant(value=str(text)) if text.isidentifier():
            names.add(text)
    for child in ast.iter_child_nodes(node):
        if child not in skipped:
            names |= _names_in(child, skipped)
    return names
