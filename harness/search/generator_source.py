"""What the text of a Python generator tells about its draws.

These are guesses. A wrong one costs time or variety, and never makes an input invalid.
"""

import ast
import os
import re
import warnings
from collections.abc import Iterator, Mapping

from harness import files
from harness.build.snapshot import KIT
from harness.model.programs import Program, Strings
from harness.records import NamedTuple

_PYTHON_3 = re.compile(r"(python|pypy)(3[\d.]*)?")
_COLLECTIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)
_INTEGER_DRAWS = ("randint", "randrange")


class PythonGenerator(NamedTuple):
    """A generator that can be steered. A line is given as `FILE:NUMBER`."""

    modules: Strings  # the names of its helpers
    size_names: frozenset[str]  # of the values that say how many of something to draw
    size_lines: Strings  # where such a value is drawn
    retry_lines: Strings  # in loops that may go on until a draw suits them
    constants: tuple[int | str, ...]  # the seeds that are written out in it
    folder: str = ""  # in which its main file really lies


def python_generators(programs: Mapping[str, Program]) -> dict[str, PythonGenerator]:
    """Those of the generators that can be steered, by name."""
    generators = {}
    for name, program in programs.items():
        if _is_python_script(program):
            trees = _parse_files(program)
            # With a subclass of Random, its author decides what a draw can be.
            if trees and not any(map(_subclasses_random, trees.values())):
                folder = os.path.dirname(os.path.realpath(program.argv[1]))
                generators[name] = describe_generator(trees)._replace(folder=folder)
    return generators


def describe_generator(trees: Mapping[str, ast.AST]) -> PythonGenerator:
    """Describes a generator from its files, by their names. The main one is first."""
    nodes = [(name, node) for name, tree in trees.items() for node in ast.walk(tree)]
    assignments = [(name, node) for name, node in nodes if isinstance(node, ast.Assign)]
    size_names: set[str] = set()
    size_lines = []
    for name, node in nodes:
        for count in _counts_in(node):
            size_names.update(_names_in(count))
            if _draws_integer(count) and not _shares_line_with_draws(
                count, trees[name]
            ):
                size_lines.append(f"{name}:{count.lineno}")
    # From the last to the first, since a size is computed from earlier values.
    for name, node in sorted(assignments, key=lambda pair: -pair[1].lineno):
        targets = {word for target in node.targets for word in _names_in(target)}
        if targets & size_names and _is_number(node.value):
            size_names.update(_names_in(node.value))
            size_lines.append(f"{name}:{node.value.lineno}")

    retry_lines = [
        f"{name}:{line}" for name, node in nodes for line in _retried_lines(node)
    ]
    return PythonGenerator(
        modules=tuple(os.path.splitext(name)[0] for name in list(trees)[1:]),
        size_names=frozenset(size_names),
        size_lines=tuple(size_lines),
        retry_lines=tuple(dict.fromkeys(retry_lines)),
        constants=tuple(_constant_seeds([node for _, node in nodes])),
    )


def _is_python_script(program: Program) -> bool:
    if len(program.argv) != 2:
        return False
    interpreter, script = program.argv
    is_python = _PYTHON_3.fullmatch(os.path.basename(interpreter))
    return bool(is_python) and script.endswith((".py", ".py3"))


def _parse_files(program: Program) -> dict[str, ast.AST]:
    """The script and its helpers, or nothing if one of them is not Python 3."""
    paths = [program.argv[1], *program.python_files]
    paths += [path for _, path in program.files if path.endswith(".py")]
    trees: dict[str, ast.AST] = {}
    for path in dict.fromkeys(paths):
        is_copy_of_kit = os.path.basename(path) == "harness_kit.py"
        if is_copy_of_kit or os.path.realpath(path) == os.path.realpath(KIT):
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                trees.setdefault(os.path.basename(path), ast.parse(files.read(path)))
        except (SyntaxError, ValueError, OSError):
            return {}
    return trees


def _subclasses_random(tree: ast.AST) -> bool:
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    return any(_last_name(base) == "Random" for node in classes for base in node.bases)


def _last_name(node: ast.AST) -> str:
    """`b` for `a.b`, `b` and `a.b(c)`."""
    match node:
        case ast.Call(func=function):
            return _last_name(function)
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""


def _counts_in(node: ast.AST) -> list[ast.expr]:
    """The parts of a node that say how many items to make."""
    match node:
        case (
            ast.For(iter=ast.Call() as call)
            | ast.comprehension(iter=ast.Call() as call)
        ) if _last_name(call) == "range":
            return call.args[:2]
        case ast.Call(args=[ast.Call() as call]) if _last_name(call) == "range":
            return call.args[:2]  # as in `list(range(n))`
        case ast.Call() if _last_name(node) in ("sample", "choices"):
            named = [keyword.value for keyword in node.keywords if keyword.arg == "k"]
            return named or node.args[1:2]
        case ast.BinOp(left=ast.List(), op=ast.Mult()):
            return [node.right]
        case ast.While(test=ast.Compare() as test) if _last_name(test.left) == "len":
            return test.comparators
    return []


def _names_in(node: ast.AST) -> Iterator[str]:
    """Its variables, and the keys and attributes by which it may look up arguments."""
    for inner in ast.walk(node):
        match inner:
            case ast.Name(id=name) | ast.Attribute(attr=name):
                yield name
            case ast.Constant(value=str(text)):
                yield text


def _is_number(value: ast.expr) -> bool:
    """Whether an expression may be a single number, and not a collection."""
    for node in ast.walk(value):
        if isinstance(node, _COLLECTIONS):
            return False
        if _last_name(node) in ("sample", "choices", "len"):
            return False
    return True


def _draws_integer(node: ast.AST) -> bool:
    return any(_last_name(inner) in _INTEGER_DRAWS for inner in ast.walk(node))


def _shares_line_with_draws(count: ast.expr, tree: ast.AST) -> bool:
    draws = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and node.lineno == count.lineno
        and _last_name(node) in (*_INTEGER_DRAWS, "choice", "choices", "sample")
    ]
    return len(draws) > 1


def _retried_lines(node: ast.AST) -> range:
    """The lines of a `while` loop, or of a `for` loop that may be left early."""
    if not isinstance(node, ast.While | ast.For):
        return range(0)
    ends_early = any(
        isinstance(inner, ast.Break | ast.Return) for inner in ast.walk(node)
    )
    if isinstance(node, ast.For) and not ends_early:
        return range(0)
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _constant_seeds(nodes: list[ast.AST]) -> Iterator[int | str]:
    """The seeds of `Random(7)`, and of `seed(NAME)` after `NAME = 7`."""
    named: dict[str, list[ast.expr]] = {}
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]):
                named.setdefault(name, []).append(node.value)
    for node in nodes:
        if not isinstance(node, ast.Call) or _last_name(node) not in ("Random", "seed"):
            continue
        for argument in node.args[:1]:
            match named.get(_last_name(argument), [argument]):
                case [ast.Constant(value=int(seed) | str(seed))]:
                    yield seed
