"""Faults of Python programs."""

import re
from collections.abc import Iterator

from harness.harden.faults.fault import Fault, FaultKind, replacing, swapping, wrapping
from harness.harden.faults.syntax import (
    LOOPS,
    Node,
    arguments,
    callee,
    children,
    field,
    is_inside,
    may_run_again,
    text,
)

_COPYING_FUNCTIONS = (b"list", b"dict", b"deepcopy")
_FRESH_CONTAINER = re.compile(
    rb"""
    \[\] | \{\} | (set|list|dict|deque|Counter)\(\) | defaultdict\(.*
    | \[+[\w-]+\][ ]*\*.*  # as in [0] * n
    """,
    re.DOTALL | re.VERBOSE,
)
_STARTING_VALUE = re.compile(
    rb"-?\d+|True|False|None|''|\"\"|(math\.)?inf|float\(.inf.\)"
)


def python_faults(node: Node) -> Iterator[Fault]:
    """The faults that can be put into one node of Python."""
    if node.has_error:
        return
    match node.type:
        case "call":
            yield from _call_faults(node)
        case "for_statement" | "for_in_clause":
            yield from _loop_faults(node)
        case "if_clause":
            yield replacing(FaultKind.CONDITION, children(node)[0], b"True")
        case "slice":
            yield from _slice_faults(node)
        case "assignment":
            yield from _missed_resets(node)
        case "binary_operator":
            yield from _arithmetic_faults(node)
        case "tuple" | "pattern_list" | "expression_list" if len(children(node)) == 2:
            yield swapping(*children(node))
        case "keyword_argument" if text(field(node, "name")) == b"key":
            yield replacing(FaultKind.TIE, node, b"key=None")


def _call_faults(call: Node) -> Iterator[Fault]:
    name = text(callee(call))
    args = arguments(call)
    if not args or args[0].type in ("keyword_argument", "list_splat"):
        return
    first = args[0]
    if name == b"range":
        stop = args[min(1, len(args) - 1)]
        yield wrapping(FaultKind.BOUND, stop, b"", b" + 1")
    elif name in (b"sorted", b"reversed", b"set"):
        yield replacing(FaultKind.STATEMENT, call, b"list(%s)" % text(first))
    elif name in (b"min", b"max") and text(args[-1]).startswith(b"key="):
        yield wrapping(FaultKind.TIE, first, b"list(", b")[::-1]")
    elif name == b"index" and len(args) == 1:
        yield from _last_index(call, first)
    elif name in _COPYING_FUNCTIONS and len(args) == 1 and first.type == "identifier":
        # The original is then changed, in place of a copy.
        yield replacing(FaultKind.RESET, call, text(first))


def _last_index(call: Node, sought: Node) -> Iterator[Fault]:
    """Makes `items.index(x)` find the last occurrence."""
    method = field(call, "function")
    if method:
        items = text(field(method, "object"))
        last = b"(len(%s) - 1 - %s[::-1].index(%s))" % (items, items, text(sought))
        yield replacing(FaultKind.TIE, call, last)


def _loop_faults(loop: Node) -> Iterator[Fault]:
    """Skips the last item or the first, or runs the loop backwards."""
    items = field(loop, "right")
    if items and items.type != "expression_list":
        yield wrapping(FaultKind.BOUND, items, b"list(", b")[:-1]")
        yield wrapping(FaultKind.BOUND, items, b"list(", b")[1:]")
        yield wrapping(FaultKind.TIE, items, b"list(", b")[::-1]")


def _slice_faults(node: Node) -> Iterator[Fault]:
    for bound in children(node):
        # A literal is moved by one anyway, as every number is.
        if bound.type != "integer":
            yield wrapping(FaultKind.BOUND, bound, b"", b" - 1")
            yield wrapping(FaultKind.BOUND, bound, b"", b" + 1")


def _missed_resets(assignment: Node) -> Iterator[Fault]:
    """Makes a name keep what the last turn, or the last call, left in it."""
    name = field(assignment, "left")
    value = field(assignment, "right")
    if not (name and value and name.type == "identifier" and may_run_again(assignment)):
        return
    is_literal_container = value.type in ("list", "dictionary", "set")
    if is_literal_container or _FRESH_CONTAINER.fullmatch(text(value)):
        yield wrapping(FaultKind.RESET, value, b"judge_kept(", b")")
    elif _STARTING_VALUE.fullmatch(text(value)) and is_inside(assignment, LOOPS):
        yield wrapping(
            FaultKind.RESET, value, b'locals().get("%s", ' % text(name), b")"
        )


def _arithmetic_faults(node: Node) -> Iterator[Fault]:
    left = field(node, "left")
    operator = text(field(node, "operator"))
    right = field(node, "right")
    if operator == b"*" and left and right and left.type == "list":
        yield wrapping(FaultKind.ARRAY, right, b"(", b" - 1)")
    elif operator == b"//":
        # A float rounds towards zero, and has only 53 bits.
        through_float = b"int(%s / %s)" % (text(left), text(right))
        yield replacing(FaultKind.NARROW, node, through_float)
