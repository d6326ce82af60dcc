"""Faults that look alike in every language."""

import re
from collections.abc import Iterator
from itertools import pairwise

from harness.harden.faults.fault import Fault, FaultKind, replacing, swapping, wrapping
from harness.harden.faults.syntax import (
    CALLS,
    LOOPS,
    SHORT_CIRCUIT_OPERATORS,
    SIMPLE_STATEMENTS,
    TERNARIES,
    Dialect,
    Node,
    ancestors,
    arguments,
    callee,
    children,
    condition_of,
    field,
    is_inside,
    may_run_again,
    parent_type,
    text,
    walk,
)

_BINARY = ("binary_expression", "binary_operator", "boolean_operator")
_ASSIGNING = ("assignment_expression", "augmented_assignment", "update_expression")
_UNARY = ("not_operator", "unary_expression", "unary_operator")
_BRANCHES = ("if_statement", "elif_clause", *TERNARIES)
_SUBSCRIPTS = ("subscript", "subscript_expression", "array_access")
_NUMBERS = ("integer", "number_literal", "decimal_integer_literal")
_STRINGS = ("string_content", "string_fragment")
_SWAPPABLE_ARGUMENTS = ("identifier", *_SUBSCRIPTS, *_BINARY)

_OTHER_STRICTNESS = {b"<": b"<=", b"<=": b"<", b">": b">=", b">=": b">"}
_OTHER_COMPARISONS = {
    b"<": [b">", b"!="],
    b"<=": [b"=="],
    b">": [b"<", b"!="],
    b">=": [b"=="],
    b"==": [b"<=", b">="],
    b"!=": [b"<", b">"],
}
_OTHER_OPERATORS = {
    b"+": [b"-"],
    b"-": [b"+"],
    b"*": [b"+"],
    b"/": [b"%"],
    b"//": [b"/"],
    b"|": [b"^"],
    b"^": [b"|"],
    b"&": [b"|"],
    b"<<": [b">>"],
    b">>": [b"<<"],
    b"&&": [b"||"],
    b"||": [b"&&"],
    b"and": [b"or"],
    b"or": [b"and"],
    b"++": [b"--"],
    b"--": [b"++"],
    b"+=": [b"=", b"-="],
    b"-=": [b"+="],
    b"*=": [b"="],
    b"|=": [b"=", b"^="],
    b"^=": [b"|="],
    b"&=": [b"=", b"^="],
}
# Functions that are mistaken for each other.
_CONFUSED_PAIRS = [
    (FaultKind.COMPARISON, b"min", b"max"),
    (FaultKind.COMPARISON, b"any", b"all"),
    (FaultKind.BOUND, b"lower_bound", b"upper_bound"),
    (FaultKind.BOUND, b"bisect_left", b"bisect_right"),
    (FaultKind.BOUND, b"floor", b"ceil"),
    (FaultKind.BOUND, b"ceiling", b"higher"),
    (FaultKind.TIE, b"min_element", b"max_element"),
    (FaultKind.TIE, b"front", b"back"),
    (FaultKind.TIE, b"indexOf", b"lastIndexOf"),
    (FaultKind.TIE, b"pollFirst", b"pollLast"),
    (FaultKind.TIE, b"peekFirst", b"peekLast"),
]
_OTHER_FUNCTION = {
    **{first: (kind, second) for kind, first, second in _CONFUSED_PAIRS},
    **{second: (kind, first) for kind, first, second in _CONFUSED_PAIRS},
    b"popleft": (FaultKind.TIE, b"pop"),
    b"stable_sort": (FaultKind.TIE, b"sort"),
    b"appendleft": (FaultKind.TIE, b"append"),
}
_SYMMETRIC_FUNCTIONS = (b"swap", b"gcd", b"__gcd")
_FALSE_AND_TRUE = {
    Dialect.PYTHON: (b"False", b"True"),
    Dialect.C: (b"0", b"1"),
    Dialect.CPP: (b"false", b"true"),
    Dialect.JAVA: (b"false", b"true"),
}

# There, << and >> are no shifts.
_STREAM = re.compile(rb"(std::)?(c?out|c?in|f(in|out)|[io]?ss?)\s*(<<|>>)")
_RESET = re.compile(
    rb"""
    .*\b(memset|fill|clear|assign|reset|init)\w*\s*\(
    | .*[^=!<>+*|&^-]=\s*(-?[01]|[fF]alse|\{\});?$
    """,
    re.DOTALL | re.VERBOSE,
)
# As in `return puts(s) < 0`, which is only there to end main with 0.
_PRINT_STATUS = re.compile(rb"(puts|printf)\([^;]*\)\s*<\s*0")
_FLUSH = re.compile(rb"[\w.:]*(flush|setv?buf)\s*\(|(std::)?cout\s*<<\s*(std::)?flush")
_INTEGER = re.compile(rb"(?P<digits>-?(?:0|[1-9]\d{0,17}))(?P<suffix>[uUlL]*)")
_WORDS = re.compile(rb"[A-Za-z][A-Za-z .!]+")


def common_faults(node: Node, dialect: Dialect) -> Iterator[Fault]:
    """The faults that can be put into one node, whatever the language."""
    if _is_left_alone(node):
        return
    if node.type == "comparison_operator":
        for operator in node.children_by_field_name("operators"):
            yield from _comparison_faults(node, operator)
    elif node.type in _BINARY or node.type in _ASSIGNING:
        yield from _operator_faults(node)
    elif node.type in _BRANCHES:
        yield from _branch_faults(node, dialect)
    elif node.type in SIMPLE_STATEMENTS:
        yield from _statement_faults(node, dialect)
    elif node.type in _SUBSCRIPTS:
        yield from _index_faults(node)
    elif node.type in CALLS:
        yield from _call_faults(node)
    else:
        yield from _value_faults(node, dialect)


def _is_left_alone(node: Node) -> bool:
    # The head of a branch or a loop may be sound even if its body is not.
    if node.has_error and node.type not in ("if_statement", *LOOPS):
        return True
    if node.type in CALLS:
        return False
    return any(_PRINT_STATUS.fullmatch(text(part)) for part in (node, node.parent))


def _comparison_faults(node: Node, operator: Node) -> Iterator[Fault]:
    symbol = text(operator)
    if _is_loop_condition(node):
        if symbol in _OTHER_STRICTNESS:
            yield replacing(FaultKind.BOUND, operator, _OTHER_STRICTNESS[symbol])
        if symbol == b"<":
            yield wrapping(FaultKind.BOUND, children(node)[-1], b"(", b") - 1")
        elif symbol == b">":
            yield wrapping(FaultKind.BOUND, children(node)[-1], b"(", b") + 1")
        return
    if symbol in _OTHER_STRICTNESS:
        yield replacing(FaultKind.TIE, operator, _OTHER_STRICTNESS[symbol])
    for other in _OTHER_COMPARISONS.get(symbol, []):
        yield replacing(FaultKind.COMPARISON, operator, other)


def _is_loop_condition(node: Node) -> bool:
    return any(
        loop.type in LOOPS and condition_of(loop) == node for loop in ancestors(node)
    )


def _operator_faults(node: Node) -> Iterator[Fault]:
    operator = next((child for child in node.children if not child.is_named), None)
    left = text(field(node, "left"))
    right = text(field(node, "right"))
    has_string = left.endswith(b'"') or right.startswith(b'"')
    if not operator or has_string or _STREAM.match(text(node)):
        return
    yield from _comparison_faults(node, operator)
    symbol = text(operator)
    for other in _OTHER_OPERATORS.get(symbol, []):
        yield replacing(FaultKind.OPERATOR, operator, other)
    if symbol in SHORT_CIRCUIT_OPERATORS:
        yield replacing(FaultKind.CONDITION, node, left)
        yield replacing(FaultKind.CONDITION, node, right)
    elif symbol in (b"%", b"&"):
        yield replacing(FaultKind.OPERATOR, node, left)


def _branch_faults(node: Node, dialect: Dialect) -> Iterator[Fault]:
    condition = condition_of(node)
    if not condition or condition.has_error or text(condition).startswith(b"__name__"):
        return
    never, always = _FALSE_AND_TRUE[dialect]
    yield replacing(FaultKind.BRANCH, condition, never)
    yield replacing(FaultKind.CONDITION, condition, always)


def _statement_faults(node: Node, dialect: Dialect) -> Iterator[Fault]:
    nothing = b"pass" if dialect is Dialect.PYTHON else b";"
    if node.type == "return_statement":
        if is_inside(node, ("if_statement", *LOOPS)):
            yield replacing(FaultKind.BRANCH, node, nothing)
    elif node.type == "expression_statement":
        if children(node):
            yield replacing(_kind_of_dropping(node), node, nothing)
    else:
        yield replacing(FaultKind.STATEMENT, node, nothing)
        if is_inside(node, LOOPS):
            other = b"break" if node.type == "continue_statement" else b"continue"
            yield replacing(FaultKind.STATEMENT, node.children[0], other)


def _kind_of_dropping(statement: Node) -> FaultKind:
    if _FLUSH.match(text(statement)):
        return FaultKind.FLUSH
    if _RESET.match(text(statement)) and may_run_again(statement):
        return FaultKind.RESET
    return FaultKind.STATEMENT


def _index_faults(subscript: Node) -> Iterator[Fault]:
    """Turns `a[i][j]` into `a[j][i]`, and one loop's counter into another's."""
    index = _index_of(subscript)
    if not index:
        return
    earlier_index = _index_of(children(subscript)[0])
    if earlier_index and text(earlier_index) != text(index):
        yield swapping(earlier_index, index)
    counters = _loop_counters_around(subscript)
    if text(index) in counters:
        for counter in counters[:2]:
            if counter != text(index):
                yield replacing(FaultKind.SWAP, index, counter)


def _index_of(node: Node) -> Node | None:
    if node.type not in _SUBSCRIPTS:
        return None
    index = field(node, "subscript", "index", "indices")
    if index and index.type == "subscript_argument_list":
        return next(iter(children(index)), None)
    return index


def _loop_counters_around(node: Node) -> list[bytes]:
    """The first name in the head of each enclosing loop, the innermost first."""
    counters: list[bytes] = []
    for loop in ancestors(node):
        if loop.type not in LOOPS:
            continue
        head = field(loop, "left", "initializer", "init", "declarator", "name")
        if head:
            names = [text(part) for part in walk(head) if part.type == "identifier"]
            counters += filter(None, names[:1])
    return counters


def _call_faults(call: Node) -> Iterator[Fault]:
    name_node = callee(call)
    name = text(name_node)
    args = arguments(call)
    if name_node and name in _OTHER_FUNCTION:
        kind, other = _OTHER_FUNCTION[name]
        yield replacing(kind, name_node, other)
    elif name in (b"abs", b"llabs", b"fabs") and len(args) == 1:
        yield replacing(FaultKind.OPERATOR, call, b"(%s)" % text(args[0]))

    has_two_values = len(args) == 2 and args[1].type != "keyword_argument"
    if name in (b"min", b"max") and has_two_values:
        for kept in args:
            yield replacing(FaultKind.CONDITION, call, b"(%s)" % text(kept))
    elif name not in _SYMMETRIC_FUNCTIONS:
        for first, second in pairwise(args):
            look_alike = (
                first.type == second.type and first.type in _SWAPPABLE_ARGUMENTS
            )
            if look_alike and text(first) != text(second):
                yield swapping(first, second)


def _value_faults(node: Node, dialect: Dialect) -> Iterator[Fault]:
    """Changes a literal, or drops a negation."""
    written = text(node)
    if node.type in ("true", "false"):
        yield _negated_boolean(node, dialect)
    elif node.type in _NUMBERS:
        yield from _number_faults(node)
    elif node.type in _STRINGS and _WORDS.fullmatch(written):
        yield replacing(FaultKind.CONSTANT, node, written[:1].swapcase() + written[1:])
    elif node.type in _UNARY and written.startswith((b"not", b"!", b"-", b"~")):
        yield replacing(FaultKind.OPERATOR, node, text(children(node)[-1]))


def _negated_boolean(node: Node, dialect: Dialect) -> Fault:
    opposite = b"false" if node.type == "true" else b"true"
    if dialect is Dialect.PYTHON:
        opposite = opposite.title()
    if text(node.parent).startswith(b"flush"):
        return replacing(FaultKind.FLUSH, node, opposite)
    return replacing(FaultKind.CONSTANT, node, opposite)


def _number_faults(node: Node) -> Iterator[Fault]:
    integer = _INTEGER.fullmatch(text(node))
    # The size of an array has faults of its own.
    if not integer or parent_type(node) in ("array_declarator", "dimensions_expr"):
        return
    value = int(integer["digits"])
    suffix = integer["suffix"]
    for neighbour in (value - 1, value + 1):
        literal = b"%d%s" % (neighbour, suffix)
        if neighbour < 0:
            literal = b"(%s)" % literal
        yield replacing(FaultKind.BOUND, node, literal)
    if value >= 100:
        # An infinity, or a limit, that is too low.
        yield replacing(FaultKind.CONSTANT, node, b"%d%s" % (value // 100, suffix))
