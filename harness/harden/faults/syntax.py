"""Sources as syntax trees, and edits of their text."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from harness.errors import UsageError

if TYPE_CHECKING:
    from tree_sitter import Node as Node
else:
    Node = object


class Dialect(StrEnum):
    """A language that can be mutated, by the name of its grammar."""

    PYTHON = "python"
    C = "c"
    CPP = "cpp"
    JAVA = "java"


class SourceEdit(NamedTuple):
    """Puts text around a span, and leaves out its first `dropped` bytes. Edits nest as their spans do."""

    start: int
    end: int
    before: bytes = b""
    after: bytes = b""
    dropped: int = 0


def parse(source: bytes, dialect: Dialect) -> Node:
    try:
        from tree_sitter import Language, Parser

        grammar = import_module(f"tree_sitter_{dialect}")
    except ImportError as error:
        package = str(error.name).replace("_", "-")
        raise UsageError(
            f"harden needs the parser {package}; install the parsers with: pip install 'adversarial-judge[harden]'"
        ) from None
    return Parser(Language(grammar.language())).parse(source).root_node


def text(node: Node | None) -> bytes:
    return (node and node.text) or b""


def field(node: Node, *names: str) -> Node | None:
    """The first of these that it has; the grammars name the same part differently."""
    return next(filter(None, map(node.child_by_field_name, names)), None)


def parts(node: Node | None) -> list[Node]:
    return (
        [child for child in node.named_children if not child.is_extra] if node else []
    )


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(parts(node))


def replacing(node: Node, new: bytes) -> SourceEdit:
    return SourceEdit(
        node.start_byte,
        node.end_byte,
        before=new,
        dropped=node.end_byte - node.start_byte,
    )


def around(node: Node, before: bytes, after: bytes = b"") -> SourceEdit:
    return SourceEdit(node.start_byte, node.end_byte, before, after)


def applied(
    source: bytes, edits: Iterable[SourceEdit], start: int = 0, end: int | None = None
) -> bytes:
    """The edited text of a span. Of two edits with the same span, the earlier is the outer."""
    marks = []
    for order, edit in enumerate(edits):
        marks.append((edit.start, 1, -edit.end, order, edit.before, edit.dropped))
        marks.append((edit.end, 0, -edit.start, -order, edit.after, 0))
    pieces, place = [], start
    for position, *_, added, dropped in sorted(marks):
        pieces += [source[place:position], added]
        place = max(place, position + dropped)
    return b"".join([*pieces, source[place:end]])
