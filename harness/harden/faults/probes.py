"""The sites at which a program can count its steps, without changing what it does."""

import re

from harness.harden.faults.fault import SourceEdit, wrap_edit
from harness.harden.faults.syntax import (
    BLOCKS,
    FUNCTIONS,
    LOOPS,
    SHORT_CIRCUIT_OPERATORS,
    SIMPLE_STATEMENTS,
    TERNARIES,
    Dialect,
    Node,
    Span,
    ancestors,
    children,
    condition_of,
    field,
    text,
    walk,
)
from harness.records import NamedTuple

_STATEMENTS = (*SIMPLE_STATEMENTS, *LOOPS, *BLOCKS, "if_statement", "switch_statement")
_CONSTEXPR = re.compile(rb"[\w\s]*?\bconste(xpr|val)\b")


class Probes(NamedTuple):
    """The sites whose runs are counted at one node, and the edits that count them."""

    sites: list[Span]
    edits: list[SourceEdit]


def probes_at(node: Node, dialect: Dialect, source: bytes, first_slot: int) -> Probes:
    """The probes of one node. Its sites are counted in the slots from `first_slot`."""
    if dialect is Dialect.PYTHON:
        return _python_probes(node, source, first_slot)
    if dialect is Dialect.JAVA:
        return _compiled_probes(node, b"JudgeRuntime.hit", first_slot)
    return _compiled_probes(node, b"judge_hit", first_slot)


def _compiled_probes(node: Node, hit: bytes, slot: int) -> Probes:
    if is_repeatable_statement(node):
        edit = wrap_edit(node, b"{ %s(%d); " % (hit, slot), b" }")
        return Probes([node.byte_range], [edit])

    operand = _skippable_operand(node)
    if operand:
        edit = wrap_edit(operand, b"(%s(%d) && (" % (hit, slot), b"))")
        return Probes([operand.byte_range], [edit])

    if node.type in TERNARIES and not node.has_error:
        condition = condition_of(node)
        if_true = field(node, "consequence")
        if_false = field(node, "alternative")
        if condition and if_true and if_false:
            counting = b") ? %s(%d) : !%s(%d))" % (hit, slot, hit, slot + 1)
            edit = wrap_edit(condition, b"((", counting)
            return Probes([if_true.byte_range, if_false.byte_range], [edit])
    return Probes([], [])


def _python_probes(node: Node, source: bytes, first_slot: int) -> Probes:
    if node.type in SIMPLE_STATEMENTS:
        edit = wrap_edit(node, b"judge_hit(%d); " % first_slot)
        return Probes([node.byte_range], [edit])

    if node.type == "if_statement" or node.type in LOOPS:
        indent = source[node.start_byte - node.start_point.column : node.start_byte]
        edit = wrap_edit(node, b"judge_hit(%d)\n%s" % (first_slot, indent))
        return Probes([node.byte_range], [edit])

    probes = Probes([], [])
    for slot, value in enumerate(_skippable_python_values(node), first_slot):
        probes.sites.append(value.byte_range)
        probes.edits.append(wrap_edit(value, b"(judge_hit(%d) or (" % slot, b"))"))
    return probes


def _skippable_python_values(node: Node) -> list[Node]:
    """The parts of a node that are not evaluated every time that it is."""
    if node.type == "conditional_expression":
        return children(node)[::2]
    if node.type == "elif_clause":
        value = field(node, "condition")
    else:
        value = _skippable_operand(node)
    if value:
        return [value]
    return []


def _skippable_operand(node: Node) -> Node | None:
    """The right operand, if the node is an "and" or an "or"."""
    if text(field(node, "operator")) in SHORT_CIRCUIT_OPERATORS and not node.has_error:
        return field(node, "right")
    return None


def is_evaluated_early(node: Node, dialect: Dialect) -> bool:
    """Whether a compiler may need a node's value, which bars calls of the runtime."""
    if dialect is Dialect.PYTHON:
        return False
    enclosing = [node, *ancestors(node)]
    if not any(outer.type in FUNCTIONS for outer in enclosing):
        return True
    return any(_needs_constants(outer) for outer in enclosing)


def _needs_constants(node: Node) -> bool:
    if node.type in ("function_definition", "declaration"):
        return bool(_CONSTEXPR.match(text(node)))
    return node.type in ("array_declarator", "template_argument_list")


def is_repeatable_statement(node: Node) -> bool:
    """Whether a statement of C, C++ or Java can be put in braces, and written twice."""
    parent = node.parent
    if node.type not in _STATEMENTS or not parent:
        return False
    if parent.type in ("labeled_statement", "switch_statement", "switch_rule"):
        return False
    if parent.type in LOOPS and field(parent, "body") != node:
        return False
    # A macro that stands for the head of a loop is an error to the grammar, and only
    # braces are sure to hold all of it.
    if node.has_error and (node.type not in BLOCKS or node.children[-1].is_missing):
        return False
    return not any(_is_jump_target(inner, node) for inner in walk(node))


def _is_jump_target(node: Node, statement: Node) -> bool:
    """Whether it is a label, or the case of a switch that is outside the statement."""
    if node.type == "labeled_statement":
        return True
    if node.type != "case_statement":
        return False
    for ancestor in ancestors(node):
        if ancestor.type == "switch_statement":
            return ancestor.start_byte < statement.start_byte
    return False
