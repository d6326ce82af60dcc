"""What a fault is: a kind of mistake, and the edits that put it into a source."""

from collections.abc import Iterable
from enum import StrEnum

from harness.harden.faults.syntax import Node, Span, text
from harness.records import NamedTuple
from harness.text import decode


class FaultKind(StrEnum):
    """A kind of mistake, in the words of the reports."""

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


class SourceEdit(NamedTuple):
    """Puts text before and after a span, and leaves out its first `dropped` bytes.

    Edits nest as their spans do.
    """

    start: int
    end: int
    before: bytes = b""
    after: bytes = b""
    dropped: int = 0


class Fault(NamedTuple):
    """One mistake in one file."""

    kind: FaultKind
    edits: tuple[SourceEdit, ...]
    # What a diff shows, if the edits themselves would say little to a reader.
    shown: tuple[SourceEdit, ...] = ()

    @property
    def span(self) -> Span:
        """The part of the source that its edits touch."""
        start = min(edit.start for edit in self.edits)
        end = max(edit.end for edit in self.edits)
        return start, end


class FaultDiff(NamedTuple):
    """The first line that a fault changes."""

    line: int
    before: str
    after: str


def replace_edit(node: Node, new: bytes) -> SourceEdit:
    """The edit that puts other text in a node's place."""
    length = node.end_byte - node.start_byte
    return SourceEdit(node.start_byte, node.end_byte, before=new, dropped=length)


def wrap_edit(node: Node, before: bytes, after: bytes = b"") -> SourceEdit:
    """The edit that puts text around a node."""
    return SourceEdit(node.start_byte, node.end_byte, before, after)


def replacing(kind: FaultKind, node: Node, new: bytes) -> Fault:
    """The fault that puts other text in a node's place."""
    return Fault(kind, (replace_edit(node, new),))


def wrapping(kind: FaultKind, node: Node, before: bytes, after: bytes = b"") -> Fault:
    """The fault that puts text around a node."""
    return Fault(kind, (wrap_edit(node, before, after),))


def swapping(first: Node, second: Node) -> Fault:
    """The fault in which two nodes change places."""
    edits = (replace_edit(first, text(second)), replace_edit(second, text(first)))
    return Fault(FaultKind.SWAP, edits)


class _Insertion(NamedTuple):
    """One end of an edit. Insertions sort into the order in which they are written."""

    position: int
    opens: bool  # at one position, edits close before others open
    nesting: tuple[int, int]  # an outer edit opens first, and closes last
    text: bytes
    dropped: int


def apply_edits(
    source: bytes, edits: Iterable[SourceEdit], start: int = 0, end: int | None = None
) -> bytes:
    """The edited text of `source[start:end]`.

    Of two edits with the same span, the earlier is the outer.
    """
    insertions = []
    for order, edit in enumerate(edits):
        insertions += [
            _Insertion(edit.start, True, (-edit.end, order), edit.before, edit.dropped),
            _Insertion(edit.end, False, (-edit.start, -order), edit.after, 0),
        ]
    pieces = []
    copied_up_to = start
    for insertion in sorted(insertions):
        pieces += [source[copied_up_to : insertion.position], insertion.text]
        copied_up_to = max(copied_up_to, insertion.position + insertion.dropped)
    pieces.append(source[copied_up_to:end])
    return b"".join(pieces)


def diff_of(source: bytes, fault: Fault) -> FaultDiff:
    """The first line that a fault changes, before and after."""
    if fault.shown:
        fault = fault._replace(edits=fault.shown)
    fault_start, fault_end = fault.span
    start = source.rfind(b"\n", 0, fault_start) + 1
    end = source.find(b"\n", fault_end) + 1 or len(source)
    old_lines = source[start:end].split(b"\n")
    new_lines = apply_edits(source, fault.edits, start, end).split(b"\n")
    first_line = source.count(b"\n", 0, start) + 1
    pairs = zip(old_lines, new_lines, strict=False)
    for line, (old, new) in enumerate(pairs, first_line):
        if old != new:
            return FaultDiff(line, decode(old).strip(), decode(new).strip())
    return FaultDiff(first_line, "", "")
