"""Parses sources with tree-sitter, and reads the trees of all four grammars alike."""

import re
from collections.abc import Iterator
from enum import StrEnum
from importlib import import_module
from typing import TYPE_CHECKING

from harness.errors import UsageError

if TYPE_CHECKING:
    from tree_sitter import Node as Node
else:
    Node = object  # tree-sitter is an extra

Span = tuple[int, int]  # the start and end, in bytes

# The types of nodes, in any of the grammars.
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
BLOCKS = ("compound_statement", "block")
SIMPLE_STATEMENTS = (
    "expression_statement",
    "return_statement",
    "break_statement",
    "continue_statement",
)
SHORT_CIRCUIT_OPERATORS = (b"&&", b"||", b"and", b"or")

_IRRELEVANT_TYPES = (
    "import_statement",
    "import_from_statement",
    "future_import_statement",
    "import_declaration",
    "preproc_include",
    "type",
    "annotation",
    "attribute_specifier",
    "assert_statement",
    "static_assert_declaration",
    "ERROR",
)
_TABLES = (
    "initializer_list",
    "array_initializer",
    "list",
    "tuple",
    "set",
    "dictionary",
)
_MAX_TABLE_ENTRIES = 64
# No correct program depends on these, so a fault in one could never show.
_IRRELEVANT_STATEMENT = re.compile(
    rb"""
    (std::)? (
        assert\b
        | cerr\b | clog\b | fprintf\s*\(\s*stderr
        | ios\w*::sync_with | c(in|out)\.(tie|sync_with|exceptions)
    )
    | System\.err\. | sys\.stderr\. | print\(.*file=sys\.stderr
    | [\w.]+\.reserve\(
    | [rRuU]?["']  # a docstring
    """,
    re.DOTALL | re.VERBOSE,
)
_IRRELEVANT_CHOICE = re.compile(
    rb"""
    # A check that the input could be read.
    if\s*\(\s*scanf\([^;|]*\)\s*(!=|<)\s*\d+\s*\)\s*return\s*[\w-]*;
    # A choice between a space and a line end.
    | [^?]*\?(\s*['"]([ ]|\\n)['"]\s*:?){2}
    """,
    re.VERBOSE,
)


class Dialect(StrEnum):
    """A language that can be mutated, by the name of its grammar."""

    PYTHON = "python"
    C = "c"
    CPP = "cpp"
    JAVA = "java"


def parse(source: bytes, dialect: Dialect) -> Node:
    """The root of a source's syntax tree."""
    try:
        from tree_sitter import Language, Parser  # noqa: PLC0415 (an extra)

        grammar = import_module(f"tree_sitter_{dialect}")
    except ImportError as error:
        package = str(error.name).replace("_", "-")
        raise UsageError(
            f"harden needs the parser {package}; "
            "install the parsers with: pip install 'adversarial-judge[harden]'"
        ) from None
    return Parser(Language(grammar.language())).parse(source).root_node


def text(node: Node | None) -> bytes:
    """The source text of a node. A missing node has none."""
    if node is None:
        return b""
    return node.text or b""


def field(node: Node, *names: str) -> Node | None:
    """The first of these fields that a node has, since the grammars' names differ."""
    for name in names:
        child = node.child_by_field_name(name)
        if child:
            return child
    return None


def children(node: Node | None) -> list[Node]:
    """A node's children, without punctuation, keywords and comments."""
    if node is None:
        return []
    return [child for child in node.named_children if not child.is_extra]


def parent_type(node: Node) -> str:
    """The type of a node's parent, or "" for the root."""
    if node.parent is None:
        return ""
    return node.parent.type


def ancestors(node: Node) -> Iterator[Node]:
    """The nodes around a node, the innermost first."""
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def walk(root: Node) -> Iterator[Node]:
    """A node and all that it holds, in the order of the text."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(children(node))


def relevant_nodes(root: Node) -> Iterator[Node]:
    """Like `walk`, but only the nodes that decide what a program does."""
    pending = [root]
    while pending:
        node = pending.pop()
        if not _is_irrelevant(node):
            yield node
            pending += reversed(children(node))


def _is_irrelevant(node: Node) -> bool:
    if node.type == "expression_statement":
        return bool(_IRRELEVANT_STATEMENT.match(text(node)))
    if node.type == "if_statement" or node.type in TERNARIES:
        return bool(_IRRELEVANT_CHOICE.fullmatch(text(node)))
    if node.type in _TABLES:
        # The entries of a long table would crowd out all other faults.
        return node.named_child_count > _MAX_TABLE_ENTRIES
    if node.type == "comparison_operator":
        return text(node).startswith(b"__name__")
    return node.type in _IRRELEVANT_TYPES


def is_inside(node: Node, types: tuple[str, ...]) -> bool:
    """Whether a node of one of these types encloses it."""
    return any(ancestor.type in types for ancestor in ancestors(node))


def may_run_again(node: Node) -> bool:
    """Whether a node is in a loop, or in a function other than main."""
    for ancestor in ancestors(node):
        if ancestor.type in LOOPS:
            return True
        if ancestor.type in FUNCTIONS and function_name(ancestor) != b"main":
            return True
    return False


def function_name(function: Node) -> bytes:
    """The name in a function's definition, or nothing for a lambda."""
    name = _innermost_field(function, "name", "declarator")
    if name.type.endswith("identifier"):
        return text(name)
    return b""


def callee(call: Node) -> Node | None:
    """The last part of the name that is called: `sort` in `std::sort(...)`."""
    function = field(call, "function", "name")
    if function is None:
        return None
    return _innermost_field(function, "attribute", "field", "name")


def _innermost_field(node: Node, *names: str) -> Node:
    while inner := field(node, *names):
        node = inner
    return node


def arguments(call: Node) -> list[Node]:
    """The arguments of a call."""
    argument_list = field(call, "arguments")
    if argument_list and argument_list.type == "generator_expression":
        return [argument_list]
    return children(argument_list)


def condition_of(node: Node) -> Node | None:
    """The condition of a branch or a loop, without the brackets that a statement needs.

    None if there is none, or if it declares a variable.
    """
    condition = field(node, "condition")
    if condition is None:
        # Python's `a if condition else b` has no fields.
        if node.type == "conditional_expression":
            return children(node)[1]
        return None
    is_bracketed = condition.type in ("condition_clause", "parenthesized_expression")
    if node.type in TERNARIES or not is_bracketed:
        return condition
    inner = children(condition)
    if len(inner) == 1 and inner[0].type != "declaration":
        return inner[0]
    return None
