"""Faults that look alike in every language."""

import re
from collections.abc import Iterator
from itertools import pairwise

from harness.harden.faults.fault import (
    CALLS,
    LOOPS,
    TERNARIES,
    Fault,
    FaultKind,
    arguments,
    callee,
    condition_of,
    fault,
    is_inside,
    repeats,
)
from harness.harden.faults.syntax import (
    Dialect,
    Node,
    ancestors,
    around,
    field,
    parts,
    replacing,
    text,
    walk,
)

_BINARY = ("binary_expression", "binary_operator", "boolean_operator")
_ASSIGNING = ("assignment_expression", "augmented_assignment", "update_expression")
_SUBSCRIPTS = ("subscript", "subscript_expression", "array_access")
_NUMBERS = ("integer", "number_literal", "decimal_integer_literal")
_STRINGS = ("string_content", "string_fragment")
_STRICTNESS = {b"<": b"<=", b"<=": b"<", b">": b">=", b">=": b">"}
_COMPARISONS = {
    **{
        b"<": b"> !=",
        b"<=": b"==",
        b">": b"< !=",
        b">=": b"==",
        b"==": b"<= >=",
        b"!=": b"< >",
    },
}
_OPERATORS = {
    **{
        b"+": b"-",
        b"-": b"+",
        b"*": b"+",
        b"/": b"%",
        b"//": b"/",
        b"|": b"^",
        b"^": b"|",
        b"&": b"|",
        b"<<": b">>",
    },
    **{
        b">>": b"<<",
        b"&&": b"||",
        b"||": b"&&",
        b"and": b"or",
        b"or": b"and",
        b"++": b"--",
        b"--": b"++",
    },
    **{
        b"+=": b"= -=",
        b"-=": b"+=",
        b"*=": b"=",
        b"|=": b"= ^=",
        b"^=": b"|=",
        b"&=": b"= ^=",
    },
}
_CONFUSED = {
    name: (kind, other)
    for kind, pairs in (
        (FaultKind.COMPARISON, b"min:max any:all"),
        (
            FaultKind.BOUND,
            b"lower_bound:upper_bound bisect_left:bisect_right floor:ceil ceiling:higher",
        ),
        (
            FaultKind.TIE,
            b"min_element:max_element front:back indexOf:lastIndexOf pollFirst:pollLast peekFirst:peekLast",
        ),
    )
    for pair in pairs.split()
    for name, other in (pair.split(b":"), pair.split(b":")[::-1])
} | {
    b"popleft": (FaultKind.TIE, b"pop"),
    b"stable_sort": (FaultKind.TIE, b"sort"),
    b"appendleft": (FaultKind.TIE, b"append"),
}
_STREAM = re.compile(rb"(std::)?(c?out|c?in|f(in|out)|[io]?ss?)\s*(<<|>>)")
_RESET = re.compile(
    rb"(?s).*(\b(memset|fill|clear|assign|reset|init)\w*\s*\(|[^=!<>+*|&^-]=\s*(-?[01]|[fF]alse|\{\});?$)"
)
_PRINT_STATUS = re.compile(
    rb"(puts|printf)\([^;]*\)\s*<\s*0"
)  # only there to end main with 0
_FLUSH = re.compile(rb"[\w.:]*(flush|setv?buf)\s*\(|(std::)?cout\s*<<\s*(std::)?flush")


def common_faults(node: Node, dialect: Dialect) -> Iterator[Fault]:
    if node.has_error and node.type not in ("if_statement", *LOOPS):
        return
    if node.type not in CALLS and any(
        _PRINT_STATUS.fullmatch(text(each)) for each in (node, node.parent)
    ):
        return
    if node.type == "comparison_operator":
        for operator in node.children_by_field_name("operators"):
            yield from _comparisons(node, operator)
    elif node.type in (*_BINARY, *_ASSIGNING):
        yield from _operators(node)
    elif node.type in ("if_statement", "elif_clause", *TERNARIES):
        yield from _branches(node, dialect)
    elif node.type in (
        "expression_statement",
        "break_statement",
        "continue_statement",
        "return_statement",
    ):
        yield from _statements(node, dialect)
    elif node.type in _SUBSCRIPTS:
        yield from _indices(node)
    elif node.type in CALLS:
        yield from _calls(node)
    elif node.type in (*_NUMBERS, *_STRINGS, "true", "false"):
        yield from _constants(node, dialect)
    elif (
        node.type in ("not_operator", "unary_expression", "unary_operator")
        and text(node)[:1] in b"n!-~"
    ):
        yield fault(FaultKind.OPERATOR, replacing(node, text(parts(node)[-1])))


def _comparisons(node: Node, operator: Node) -> Iterator[Fault]:
    bounds_loop = any(
        each.type in LOOPS and condition_of(each) == node for each in ancestors(node)
    )
    if other := _STRICTNESS.get(text(operator)):
        yield fault(
            FaultKind.BOUND if bounds_loop else FaultKind.TIE,
            replacing(operator, other),
        )
    if bounds_loop and text(operator) in (b"<", b">"):
        yield fault(
            FaultKind.BOUND,
            around(
                parts(node)[-1], b"(", b") - 1" if text(operator) == b"<" else b") + 1"
            ),
        )
    elif not bounds_loop:
        for other in _COMPARISONS.get(text(operator), b"").split():
            yield fault(FaultKind.COMPARISON, replacing(operator, other))


def _operators(node: Node) -> Iterator[Fault]:
    operator = next((child for child in node.children if not child.is_named), None)
    left, right = field(node, "left"), field(node, "right")
    if (
        not operator
        or _STREAM.match(text(node))
        or text(right).startswith(b'"')
        or text(left).endswith(b'"')
    ):
        return
    yield from _comparisons(node, operator)
    for other in _OPERATORS.get(text(operator), b"").split():
        yield fault(FaultKind.OPERATOR, replacing(operator, other))
    if text(operator) in (b"&&", b"||", b"and", b"or"):
        yield from (
            fault(FaultKind.CONDITION, replacing(node, text(kept)))
            for kept in (left, right)
        )
    elif text(operator) in (b"%", b"&"):
        yield fault(FaultKind.OPERATOR, replacing(node, text(left)))


def _branches(node: Node, dialect: Dialect) -> Iterator[Fault]:
    if (
        (condition := condition_of(node))
        and not condition.has_error
        and not text(condition).startswith(b"__name__")
    ):
        never, always = {
            Dialect.PYTHON: (b"False", b"True"),
            Dialect.C: (b"0", b"1"),
        }.get(dialect, (b"false", b"true"))
        yield fault(FaultKind.BRANCH, replacing(condition, never))
        yield fault(FaultKind.CONDITION, replacing(condition, always))


def _statements(node: Node, dialect: Dialect) -> Iterator[Fault]:
    nothing, written = b"pass" if dialect is Dialect.PYTHON else b";", text(node)
    if node.type == "return_statement":
        if is_inside(node, ("if_statement", *LOOPS)):
            yield fault(FaultKind.BRANCH, replacing(node, nothing))
    elif node.type != "expression_statement":
        yield fault(FaultKind.STATEMENT, replacing(node, nothing))
        if is_inside(node, LOOPS):
            yield fault(
                FaultKind.STATEMENT,
                replacing(
                    node.children[0], b"break" if b"cont" in written else b"continue"
                ),
            )
    elif parts(node):
        resets = _RESET.match(written) and repeats(node)
        yield fault(
            FaultKind.FLUSH
            if _FLUSH.match(written)
            else FaultKind.RESET
            if resets
            else FaultKind.STATEMENT,
            replacing(node, nothing),
        )


def _index(node: Node | None) -> Node | None:
    index = (
        field(node, "subscript", "index", "indices")
        if node and node.type in _SUBSCRIPTS
        else None
    )
    return (
        next(iter(parts(index)), None)
        if index and index.type == "subscript_argument_list"
        else index
    )


def _swapped(first: Node, second: Node) -> Iterator[Fault]:
    if text(first) != text(second):
        yield fault(
            FaultKind.SWAP,
            replacing(first, text(second)),
            replacing(second, text(first)),
        )


def _indices(node: Node) -> Iterator[Fault]:
    if not (index := _index(node)):
        return
    if earlier := _index(parts(node)[0]):
        yield from _swapped(earlier, index)
    counters = [
        name
        for loop in ancestors(node)
        if loop.type in LOOPS and (name := _counter(loop))
    ]
    if text(index) in counters:
        yield from (
            fault(FaultKind.SWAP, replacing(index, name))
            for name in counters[:2]
            if name != text(index)
        )


def _counter(loop: Node) -> bytes:
    header = field(loop, "left", "initializer", "init", "declarator", "name")
    return (
        next((text(node) for node in walk(header) if node.type == "identifier"), b"")
        if header
        else b""
    )


def _calls(call: Node) -> Iterator[Fault]:
    name, given = callee(call), arguments(call)
    if name and text(name) in _CONFUSED:
        kind, other = _CONFUSED[text(name)]
        yield fault(kind, replacing(name, other))
    elif text(name) in (b"abs", b"llabs", b"fabs") and len(given) == 1:
        yield fault(FaultKind.OPERATOR, replacing(call, b"(%s)" % text(given[0])))
    if (
        text(name) in (b"min", b"max")
        and len(given) == 2
        and given[1].type != "keyword_argument"
    ):
        yield from (
            fault(FaultKind.CONDITION, replacing(call, b"(%s)" % text(kept)))
            for kept in given
        )
    elif text(name) not in (b"swap", b"gcd", b"__gcd"):
        for first, second in pairwise(given):
            if first.type == second.type and first.type in (
                "identifier",
                *_SUBSCRIPTS,
                *_BINARY,
            ):
                yield from _swapped(first, second)


def _constants(node: Node, dialect: Dialect) -> Iterator[Fault]:
    written = text(node)
    if node.type in ("true", "false"):
        other = b"false" if node.type == "true" else b"true"
        flushes = text(node.parent).startswith(b"flush")
        yield fault(
            FaultKind.FLUSH if flushes else FaultKind.CONSTANT,
            replacing(node, other.title() if dialect is Dialect.PYTHON else other),
        )
    elif node.type in _STRINGS:
        if re.fullmatch(rb"[A-Za-z][A-Za-z .!]+", written):
            yield fault(
                FaultKind.CONSTANT,
                replacing(node, written[:1].swapcase() + written[1:]),
            )
    elif (
        number := re.fullmatch(rb"(-?(?:0|[1-9]\d{0,17}))([uUlL]*)", written)
    ) and not sizes_array(node):
        value = int(number[1])
        for near in (value - 1, value + 1):
            yield fault(
                FaultKind.BOUND,
                replacing(
                    node, (b"%d%s" if near >= 0 else b"(%d%s)") % (near, number[2])
                ),
            )
        if value >= 100:  # an infinity, or a limit, that is too low
            yield fault(
                FaultKind.CONSTANT, replacing(node, b"%d%s" % (value // 100, number[2]))
            )


def sizes_array(node: Node) -> bool:
    return bool(
        node.parent and node.parent.type in ("array_declarator", "dimensions_expr")
    )
