"""Quantities that a program might wrongly take to be small: the turns of a loop, a depth, a length, a number's width.

A gauge is an edit with a gap for a number. With a cap in the gap it is a fault. With a slot in the gap, and the
probing aids in place of the usual ones, it records how far an input takes the quantity.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.harden.faults.fault import (
    CALLS,
    FUNCTIONS,
    LOOPS,
    TERNARIES,
    Fault,
    FaultKind,
    arguments,
    callee,
    condition_of,
    function_name,
)
from harness.harden.faults.syntax import (
    Dialect,
    Node,
    SourceEdit,
    ancestors,
    around,
    field,
    parts,
    text,
    walk,
)

_GAP = b"@"
_WIDTHS = (8, 16, 32, 64)
_RUNGS = (1, 2, 4, 8, 16, 64)
_UNITS = {
    FaultKind.LOOP: "{} turns of the loop",
    FaultKind.DEPTH: "a recursion {} deep",
    FaultKind.ARRAY: "{} items",
    FaultKind.NARROW: "a number of {} bits",
}


class HiddenBound(NamedTuple):
    kind: FaultKind
    edits: tuple[SourceEdit, ...]
    shown: tuple[SourceEdit, ...] = ()

    def filled(self, number: int) -> Fault:
        def fill(edit: SourceEdit) -> SourceEdit:
            value = b"%d" % number
            return edit._replace(
                before=edit.before.replace(_GAP, value),
                after=edit.after.replace(_GAP, value),
            )

        return Fault(
            self.kind, tuple(map(fill, self.edits)), tuple(map(fill, self.shown))
        )

    def cap_below(self, reach: int) -> int:
        """The highest cap that such a reach passes, or 0."""
        if self.kind is FaultKind.NARROW:
            return max((width for width in _WIDTHS if width < reach), default=0)
        return max(0, reach - 1)

    @property
    def ladder(self) -> tuple[int, ...]:
        """Caps that are worth a mutant whatever the cases reach: a search may run long, and always find early."""
        return _RUNGS if self.kind in (FaultKind.LOOP, FaultKind.DEPTH) else ()

    def amount(self, number: int) -> str:
        return _UNITS[self.kind].format(number)


def gauges_at(node: Node, dialect: Dialect) -> Iterator[HiddenBound]:
    if not node.has_error:
        yield from (
            _of_python(node) if dialect is Dialect.PYTHON else _of_typed(node, dialect)
        )


def _calling(kind: FaultKind, aid: bytes, node: Node) -> HiddenBound:
    return HiddenBound(kind, (around(node, b"%s(@, " % aid, b")"),))


def _of_python(node: Node) -> Iterator[HiddenBound]:
    if node.type in ("for_statement", "for_in_clause") and (
        items := field(node, "right")
    ):
        if items.type != "expression_list" and not text(node).startswith(b"async"):
            yield _calling(FaultKind.LOOP, b"judge_first", items)
    elif node.type == "while_statement" and (condition := field(node, "condition")):
        if b":=" not in text(condition):  # in a lambda it would bind another name
            header = SourceEdit(
                node.start_byte,
                condition.end_byte,
                b"for _turn in judge_while(@, lambda:",
                b")",
                len("while"),
            )
            yield HiddenBound(FaultKind.LOOP, (header,))
    elif node.type == "list_splat":
        yield _calling(FaultKind.ARRAY, b"judge_first", parts(node)[0])
    elif node.type == "call" and (function := field(node, "function")):
        name = text(callee(node))
        if name in (b"append", b"add") and (container := field(function, "object")):
            yield _calling(FaultKind.ARRAY, b"judge_room", container)
        elif (
            name == b"join"
            and len(arguments(node)) == 1
            and arguments(node)[0].type != "generator_expression"
        ):
            yield _calling(FaultKind.ARRAY, b"judge_first", arguments(node)[0])
        elif name in (b"sum", b"int", b"pow"):
            yield _calling(FaultKind.NARROW, b"judge_bits", node)
        elif any(
            each.type == "function_definition" and function_name(each) == name
            for each in ancestors(node)
        ):
            yield _calling(FaultKind.DEPTH, b"judge_depth", function)
    elif node.type == "binary_operator" and text(field(node, "operator")) in (
        b"+",
        b"*",
        b"<<",
        b"**",
    ):
        if text(field(node, "operator")) != b"+" or text(field(node, "right")) != b"1":
            yield _calling(FaultKind.NARROW, b"judge_bits", node)
    elif node.type == "augmented_assignment" and text(field(node, "operator")) in (
        b"+=",
        b"*=",
    ):
        target = field(node, "left")
        if target and not any(each.type == "call" for each in walk(target)):
            yield HiddenBound(
                FaultKind.NARROW,
                (
                    around(
                        node,
                        b"",
                        b"; %s = judge_bits(@, %s)" % (text(target), text(target)),
                    ),
                ),
            )


def _of_typed(node: Node, dialect: Dialect) -> Iterator[HiddenBound]:
    body = field(node, "body")
    if (
        body
        and node.type in LOOPS
        and next(ancestors(node)).type != "labeled_statement"
    ):
        # After an endless loop Java wants no return, and after one that may break it does.
        if (
            dialect is not Dialect.JAVA
            or field(node, "value")
            or text(condition_of(node)) not in (b"", b"true")
        ):
            past = b"JudgeAid.past" if dialect is Dialect.JAVA else b"judge_past"
            check = b"{ if (%s(@, ++turns@)) break; " % past
            counting = (
                around(node, b"{ long turns@ = 0; ", b" }"),
                around(body, check, b" }"),
            )
            yield HiddenBound(
                FaultKind.LOOP, counting, (around(node, b"/* stops after turn @ */ "),)
            )
    elif body and node.type in ("function_definition", "method_declaration"):
        name = function_name(node)
        if name and any(
            each.type in CALLS and text(callee(each)) == name for each in walk(body)
        ):
            in_java = around(
                body, b"{ JudgeAid.deeper(@); try ", b" finally { JudgeAid.back(); } }"
            )
            counting_depth = (
                in_java
                if dialect is Dialect.JAVA
                else around(body, b"{ JUDGE_DEPTH(@); ", b" }")
            )
            yield HiddenBound(
                FaultKind.DEPTH,
                (counting_depth,),
                (around(node, b"/* crashes past depth @ */ "),),
            )


# The places at which a program can be made to count its steps, without changing what it does.

_BLOCKS = ("compound_statement", "block")
_SIMPLE = (
    "expression_statement",
    "return_statement",
    "break_statement",
    "continue_statement",
)
_STATEMENTS = (*_SIMPLE, *LOOPS, *_BLOCKS, "if_statement", "switch_statement")
_LAZY = (b"&&", b"||", b"and", b"or")

Probes = tuple[list[tuple[int, int]], list[SourceEdit]]


def is_evaluated_early(node: Node, dialect: Dialect) -> bool:
    """Whether a compiler may need its value, so that it cannot ask anything of the running program."""
    if dialect is Dialect.PYTHON:
        return False
    enclosing = [node, *ancestors(node)]
    return not any(each.type in FUNCTIONS for each in enclosing) or any(
        each.type in ("array_declarator", "template_argument_list")
        or (
            each.type in ("function_definition", "declaration")
            and re.match(rb"[\w\s]*?\bconste(xpr|val)\b", text(each))
        )
        for each in enclosing
    )


def is_unit(node: Node) -> bool:
    """Whether a statement of C, C++ or Java can be put in braces, and written twice."""
    if (
        node.type not in _STATEMENTS
        or not node.parent
        or node.parent.type in ("labeled_statement", "switch_statement")
    ):
        return False
    # A macro that stands for the head of a loop is an error to the grammar, and only braces are sure to hold it.
    if node.has_error and (node.type not in _BLOCKS or node.children[-1].is_missing):
        return False
    if node.parent.type == "switch_rule" or (
        node.parent.type in LOOPS and field(node.parent, "body") != node
    ):
        return False
    return not any(
        each.type == "labeled_statement" or _is_open_case(each, node)
        for each in walk(node)
    )


def _is_open_case(node: Node, within: Node) -> bool:
    switches = (each for each in ancestors(node) if each.type == "switch_statement")
    return (
        node.type == "case_statement"
        and next(switches, within).start_byte < within.start_byte
    )


def probes_at(node: Node, dialect: Dialect, source: bytes, slot: int) -> Probes:
    """The spans whose runs are counted at a node, from this slot on, and the edits that count them."""
    lazy = (
        field(node, "right")
        if text(field(node, "operator")) in _LAZY and not node.has_error
        else None
    )
    if dialect is Dialect.PYTHON:
        return _of_python_probes(node, lazy, source, slot)
    hit = b"JudgeAid.hit" if dialect is Dialect.JAVA else b"judge_hit"
    if is_unit(node):
        return [node.byte_range], [around(node, b"{ %s(%d); " % (hit, slot), b" }")]
    if lazy:
        return [lazy.byte_range], [around(lazy, b"(%s(%d) && (" % (hit, slot), b"))")]
    arms = [
        arm for name in ("consequence", "alternative") if (arm := field(node, name))
    ]
    if (
        node.type in TERNARIES
        and not node.has_error
        and len(arms) == 2
        and (condition := condition_of(node))
    ):
        choice = b") ? %s(%d) : !%s(%d))" % (hit, slot, hit, slot + 1)
        return [arm.byte_range for arm in arms], [around(condition, b"((", choice)]
    return [], []


def _of_python_probes(
    node: Node, lazy: Node | None, source: bytes, slot: int
) -> Probes:
    if node.type in _SIMPLE:
        return [node.byte_range], [around(node, b"judge_hit(%d); " % slot)]
    if node.type in ("if_statement", *LOOPS):
        indent = source[node.start_byte - node.start_point.column : node.start_byte]
        return [node.byte_range], [around(node, b"judge_hit(%d)\n%s" % (slot, indent))]
    if node.type == "conditional_expression":
        values = parts(node)[::2]
    else:
        values = list(
            filter(
                None, [field(node, "condition") if node.type == "elif_clause" else lazy]
            )
        )
    edits = [
        around(value, b"(judge_hit(%d) or (" % each, b"))")
        for each, value in enumerate(values, slot)
    ]
    return [value.byte_range for value in values], edits
