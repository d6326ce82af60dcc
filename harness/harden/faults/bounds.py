"""Hidden bounds: the quantities that a program might wrongly take to be small.

These are the turns of a loop, the depth of a recursion, the length of an array and
the width of a number. Each is an edit with a gap for a number. In a mutant the gap
holds a cap, which the runtime enforces. In a probe it holds the number of a slot, in
which the runtime records how far an input takes the quantity.
"""

from collections.abc import Iterator

from harness.harden.faults.fault import Fault, FaultKind, SourceEdit, wrap_edit
from harness.harden.faults.syntax import (
    CALLS,
    LOOPS,
    Dialect,
    Node,
    ancestors,
    arguments,
    callee,
    children,
    condition_of,
    field,
    function_name,
    parent_type,
    text,
    walk,
)
from harness.records import NamedTuple

_GAP = b"@"
_INTEGER_WIDTHS = (8, 16, 32, 64)
_STANDARD_CAPS = (1, 2, 4, 8, 16, 64)
_DESCRIPTIONS = {
    FaultKind.LOOP: "{} turns of the loop",
    FaultKind.DEPTH: "a recursion {} deep",
    FaultKind.ARRAY: "{} items",
    FaultKind.NARROW: "a number of {} bits",
}


class HiddenBound(NamedTuple):
    """One quantity in a source, as a fault whose edits have a gap, `@`."""

    kind: FaultKind
    edits: tuple[SourceEdit, ...]
    shown: tuple[SourceEdit, ...] = ()

    def filled(self, cap_or_slot: int) -> Fault:
        """The fault with a number in the gap."""
        digits = b"%d" % cap_or_slot

        def fill(edit: SourceEdit) -> SourceEdit:
            return edit._replace(
                before=edit.before.replace(_GAP, digits),
                after=edit.after.replace(_GAP, digits),
            )

        edits = tuple(map(fill, self.edits))
        return Fault(self.kind, edits, shown=tuple(map(fill, self.shown)))

    def cap_below(self, reading: int) -> int:
        """The highest cap that this reading exceeds, or 0."""
        if self.kind is FaultKind.NARROW:
            return max(
                (width for width in _INTEGER_WIDTHS if width < reading), default=0
            )
        return max(0, reading - 1)

    @property
    def standard_caps(self) -> tuple[int, ...]:
        """The caps that are worth a mutant, however far the cases go.

        A search may run long on them, and yet always find its answer early.
        """
        if self.kind in (FaultKind.LOOP, FaultKind.DEPTH):
            return _STANDARD_CAPS
        return ()

    def describe(self, cap: int) -> str:
        """What a cap leaves room for, in words."""
        return _DESCRIPTIONS[self.kind].format(cap)


def bounds_at(node: Node, dialect: Dialect) -> Iterator[HiddenBound]:
    """The hidden bounds of one node."""
    if node.has_error:
        return
    if dialect is Dialect.PYTHON:
        yield from _python_bounds(node)
        return
    body = field(node, "body")
    if body and node.type in LOOPS:
        yield from _loop_turns(node, body, dialect)
    elif body and node.type in ("function_definition", "method_declaration"):
        yield from _recursion_depth(node, body, dialect)


def _loop_turns(loop: Node, body: Node, dialect: Dialect) -> Iterator[HiddenBound]:
    """The turns of a loop in C, C++ or Java."""
    # Braces would part a loop from its label.
    if parent_type(loop) == "labeled_statement":
        return
    exceeds = b"judge_exceeds"
    if dialect is Dialect.JAVA:
        exceeds = b"JudgeRuntime.exceeds"
        # After an endless loop Java allows no return, and after one that may break
        # it needs one.
        is_for_each = field(loop, "value") is not None
        if not is_for_each and text(condition_of(loop)) in (b"", b"true"):
            return
    edits = (
        wrap_edit(loop, b"{ long turns@ = 0; ", b" }"),
        wrap_edit(body, b"{ if (%s(@, ++turns@)) break; " % exceeds, b" }"),
    )
    remark = wrap_edit(loop, b"/* stops after turn @ */ ")
    yield HiddenBound(FaultKind.LOOP, edits, shown=(remark,))


def _recursion_depth(
    function: Node, body: Node, dialect: Dialect
) -> Iterator[HiddenBound]:
    """The depth of a function in C, C++ or Java that calls itself."""
    name = function_name(function)
    called = (text(callee(node)) for node in walk(body) if node.type in CALLS)
    if not name or name not in called:
        return
    if dialect is Dialect.JAVA:
        edit = wrap_edit(
            body,
            b"{ JudgeRuntime.enter(@); try ",
            b" finally { JudgeRuntime.leave(); } }",
        )
    else:
        edit = wrap_edit(body, b"{ JUDGE_DEPTH(@); ", b" }")
    remark = wrap_edit(function, b"/* crashes past depth @ */ ")
    yield HiddenBound(FaultKind.DEPTH, (edit,), shown=(remark,))


def _python_bounds(node: Node) -> Iterator[HiddenBound]:
    match node.type:
        case "for_statement" | "for_in_clause":
            yield from _python_for_turns(node)
        case "while_statement":
            yield from _python_while_turns(node)
        case "list_splat":
            yield _passed_through(FaultKind.ARRAY, b"judge_first", children(node)[0])
        case "call":
            yield from _python_call_bounds(node)
        case "binary_operator" if _may_overflow(node):
            yield _passed_through(FaultKind.NARROW, b"judge_bits", node)
        case "augmented_assignment":
            yield from _python_accumulator_width(node)


def _passed_through(kind: FaultKind, function: bytes, node: Node) -> HiddenBound:
    """The bound that passes a node's value through a function of the runtime."""
    return HiddenBound(kind, (wrap_edit(node, b"%s(@, " % function, b")"),))


def _python_for_turns(loop: Node) -> Iterator[HiddenBound]:
    items = field(loop, "right")
    if (
        items
        and items.type != "expression_list"
        and not text(loop).startswith(b"async")
    ):
        yield _passed_through(FaultKind.LOOP, b"judge_first", items)


def _python_while_turns(loop: Node) -> Iterator[HiddenBound]:
    condition = field(loop, "condition")
    # In a lambda, := would bind another name.
    if condition and b":=" not in text(condition):
        head = SourceEdit(
            start=loop.start_byte,
            end=condition.end_byte,
            before=b"for _turn in judge_while(@, lambda:",
            after=b")",
            dropped=len("while"),
        )
        yield HiddenBound(FaultKind.LOOP, (head,))


def _python_call_bounds(call: Node) -> Iterator[HiddenBound]:
    function = field(call, "function")
    if function is None:
        return
    name = text(callee(call))
    container = field(function, "object")
    args = arguments(call)
    if name in (b"append", b"add") and container:
        yield _passed_through(FaultKind.ARRAY, b"judge_room", container)
    elif name == b"join" and len(args) == 1 and args[0].type != "generator_expression":
        yield _passed_through(FaultKind.ARRAY, b"judge_first", args[0])
    elif name in (b"sum", b"int", b"pow"):
        yield _passed_through(FaultKind.NARROW, b"judge_bits", call)
    elif _is_inside_function(call, name):
        yield _passed_through(FaultKind.DEPTH, b"judge_depth", function)


def _is_inside_function(node: Node, name: bytes) -> bool:
    return any(
        ancestor.type == "function_definition" and function_name(ancestor) == name
        for ancestor in ancestors(node)
    )


def _may_overflow(operation: Node) -> bool:
    operator = text(field(operation, "operator"))
    if operator == b"+":
        return text(field(operation, "right")) != b"1"
    return operator in (b"*", b"<<", b"**")


def _python_accumulator_width(assignment: Node) -> Iterator[HiddenBound]:
    target = field(assignment, "left")
    if not target or text(field(assignment, "operator")) not in (b"+=", b"*="):
        return
    # The target is evaluated again, so it must have no side effects.
    if not any(node.type == "call" for node in walk(target)):
        narrowing = b"; %s = judge_bits(@, %s)" % (text(target), text(target))
        yield HiddenBound(FaultKind.NARROW, (wrap_edit(assignment, b"", narrowing),))
