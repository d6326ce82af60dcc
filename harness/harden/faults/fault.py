"""What a fault is, and the parts of a program that are worth one."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from harness.harden.faults.syntax import (
    Node,
    SourceEdit,
    ancestors,
    applied,
    field,
    parts,
    text,
)
from harness.text import decode

LOOPS = (
    "for_statement",
    "while_statement",
    "do_statement",
    "for_range_loop",
    "enhanced_for_statement",
)
FUNCTIONS = (
    "function_definition",
    "method_declaration",
    "constructor_declaration",
    "lambda_expression",
    "lambda",
)
CALLS = ("call", "call_expression", "method_invocation")
TERNARIES = ("conditional_expression", "ternary_expression")
_INERT = (
    *(
        "import_statement",
        "import_from_statement",
        "future_import_statement",
        "import_declaration",
        "type",
    ),
    *(
        "assert_statement",
        "static_assert_declaration",
        "annotation",
        "ERROR",
        "preproc_include",
        "attribute_specifier",
    ),
)
_TABLES = (
    "initializer_list",
    "array_initializer",
    "list",
    "tuple",
    "set",
    "dictionary",
)
_LONGEST_TABLE = 64
# No right program depends on these, so a fault in one could never be told.
_INCIDENTAL = re.compile(
    rb"(?s)(std::)?(assert\b|cerr\b|clog\b|ios\w*::sync_with|c(in|out)\.(tie|sync_with|exceptions)|fprintf\s*\(\s*stderr)"
    rb"|System\.err\.|sys\.stderr\.|print\(.*file=sys\.stderr|[\w.]+\.reserve\(|[rRuU]?[\"']"
)
# A check that the input could be read, and a choice between two blanks.
_IDLE_CHOICE = re.compile(
    rb"""if\s*\(\s*scanf\([^;|]*\)\s*(!=|<)\s*\d+\s*\)\s*return\s*[\w-]*;|[^?]*\?(\s*['"]( |\\n)['"]\s*:?){2}"""
)


class FaultKind(StrEnum):
    BOUND = "off by one"
    COMPARISON = "wrong comparison"
    TIE = "wrong tie-break"
    OPERATOR = "wrong operator"
    CONSTANT = "wrong constant"
    STATEMENT = "dropped statement"
    BRANCH = "dropped branch"
    CONDITION = "dropped condition"
    RESET = "missed reset"
    SWAP = "swapped indices"
    NARROW = "narrower number"
    ARRAY = "smaller array"
    LOOP = "capped loop"
    DEPTH = "capped depth"
    FLUSH = "dropped flush"


class Fault(NamedTuple):
    """One mistake in one file."""

    kind: FaultKind
    edits: tuple[SourceEdit, ...]
    shown: tuple[
        SourceEdit, ...
    ] = ()  # in a diff, where the edits themselves say little

    @property
    def span(self) -> tuple[int, int]:
        return min(edit.start for edit in self.edits), max(
            edit.end for edit in self.edits
        )


class FaultDiff(NamedTuple):
    """The first line that a fault changes."""

    line: int
    before: str
    after: str


def fault(kind: FaultKind, *edits: SourceEdit) -> Fault:
    return Fault(kind, edits)


def diff_of(source: bytes, made: Fault) -> FaultDiff:
    made = made._replace(edits=made.shown or made.edits)
    start = source.rfind(b"\n", 0, made.span[0]) + 1
    end = source.find(b"\n", made.span[1]) + 1 or None
    before, after = source[start:end], applied(source, made.edits, start, end)
    pairs = zip(before.split(b"\n"), after.split(b"\n"), strict=False)
    skipped, (old, new) = next(
        (each for each in enumerate(pairs) if each[1][0] != each[1][1]), (0, (b"", b""))
    )
    return FaultDiff(
        source.count(b"\n", 0, start) + skipped + 1,
        decode(old).strip(),
        decode(new).strip(),
    )


def live_nodes(root: Node) -> Iterator[Node]:
    """Those that decide what a program does."""
    pending = [root]
    while pending:
        node = pending.pop()
        if not _is_inert(node):
            yield node
            pending += reversed(parts(node))


def _is_inert(node: Node) -> bool:
    if node.type == "expression_statement":
        return bool(_INCIDENTAL.match(text(node)))
    if node.type in ("if_statement", "conditional_expression", "ternary_expression"):
        return bool(_IDLE_CHOICE.fullmatch(text(node)))
    if node.type in _TABLES:  # its entries would crowd out all other faults
        return node.named_child_count > _LONGEST_TABLE
    return node.type in _INERT or (
        node.type == "comparison_operator" and text(node).startswith(b"__name__")
    )


def is_inside(node: Node, types: tuple[str, ...]) -> bool:
    return any(each.type in types for each in ancestors(node))


def repeats(node: Node) -> bool:
    """Whether it may run again: in a loop, or in a function other than main."""
    return any(
        each.type in LOOPS
        or (each.type in FUNCTIONS and function_name(each) != b"main")
        for each in ancestors(node)
    )


def function_name(function: Node) -> bytes:
    while inner := field(function, "name", "declarator"):
        function = inner
    return text(function) if function.type.endswith("identifier") else b""


def callee(call: Node) -> Node | None:
    """The last part of the name that is called."""
    name = field(call, "function", "name")
    while name and (inner := field(name, "attribute", "field", "name")):
        name = inner
    return name


def arguments(call: Node) -> list[Node]:
    given = field(call, "arguments")
    return [given] if given and given.type == "generator_expression" else parts(given)


def condition_of(node: Node) -> Node | None:
    """Without the brackets that the statement needs."""
    if node.type == "conditional_expression" and not field(
        node, "condition"
    ):  # Python's
        return parts(node)[1]
    condition = field(node, "condition")
    if (
        condition
        and node.type not in TERNARIES
        and condition.type in ("condition_clause", "parenthesized_expression")
    ):
        inner = parts(condition)
        return inner[0] if len(inner) == 1 and inner[0].type != "declaration" else None
    return condition
