"""Faults of C, C++ and Java programs."""

import re
from collections.abc import Iterator

from harness.harden.faults.fault import (
    LOOPS,
    Fault,
    FaultKind,
    arguments,
    callee,
    fault,
    is_inside,
    repeats,
)
from harness.harden.faults.syntax import (
    Dialect,
    Node,
    SourceEdit,
    ancestors,
    around,
    field,
    parts,
    replacing,
    text,
)

_TYPES = (
    "primitive_type",
    "sized_type_specifier",
    "type_identifier",
    "integral_type",
    "floating_point_type",
)
_DECLARATIONS = ("declaration", "local_variable_declaration", "field_declaration")
_WIDE = rb"(unsigned\s+)?long(\s+long)?(\s+int)?|u?int64_t|u?ll|LL|[iu]64|lint"
_NARROWER = (
    (_WIDE, b"int"),
    (rb"__int128(_t)?", b"long long"),
    (rb"long\s+double", b"double"),
    (rb"double", b"float"),
)


def typed_faults(node: Node, dialect: Dialect) -> Iterator[Fault]:
    if node.has_error:
        return
    if node.type in _TYPES:
        yield from _narrower(node, dialect)
    elif node.type in ("array_declarator", "dimensions_expr"):
        size = (
            field(node, "size") if node.type == "array_declarator" else parts(node)[0]
        )
        yield from _smaller(size) if size else ()
    elif node.type == "preproc_def" and (value := field(node, "value")):
        yield from _macros(value)
    elif node.type in _DECLARATIONS and repeats(node):
        yield from _resets(node, dialect)
    elif node.type in ("number_literal", "decimal_integer_literal") and re.fullmatch(
        rb"\d{1,9}[uU]?[lL]+", text(node)
    ):
        yield fault(FaultKind.NARROW, replacing(node, text(node).rstrip(b"uUlL")))
    elif node.type == "cast_expression" and re.fullmatch(
        _WIDE + rb"|double", text(field(node, "type"))
    ):
        yield fault(FaultKind.NARROW, replacing(node, text(field(node, "value"))))
    elif node.type in ("identifier", "qualified_identifier") and text(node) in (
        b"endl",
        b"std::endl",
    ):
        if node.parent and node.parent.type == "binary_expression":
            yield fault(FaultKind.FLUSH, replacing(node, b"'\\n'"))
    elif node.type == "field_identifier" and text(node) in (b"first", b"second"):
        yield fault(
            FaultKind.SWAP,
            replacing(node, b"first" if text(node) == b"second" else b"second"),
        )
    elif node.type == "comma_expression":
        yield from (
            fault(FaultKind.STATEMENT, replacing(node, text(kept)))
            for kept in parts(node)[: 1 + _is_statement(node)]
        )
    elif (
        node.type == "while_statement"
        and dialect is not Dialect.JAVA
        and not re.search(rb"break|continue", text(node))
    ):
        yield fault(FaultKind.LOOP, replacing(node.children[0], b"if"))


def _is_statement(node: Node) -> bool:
    return bool(node.parent and node.parent.type == "expression_statement")


def _narrower(node: Node, dialect: Dialect) -> Iterator[Fault]:
    parent = node.parent
    if (
        not parent
        or parent.type == "sized_type_specifier"
        or field(parent, "declarator") == node
    ):
        return
    for wide, narrow in _NARROWER:
        if re.fullmatch(wide, text(node)):
            yield fault(FaultKind.NARROW, replacing(node, narrow))
    # Java would refuse nearly every store to a short, and a short loop counter is seldom wrong.
    if text(node) == b"int" and dialect is not Dialect.JAVA and _holds_data(parent):
        yield from (
            fault(FaultKind.NARROW, replacing(node, narrow))
            for narrow in (b"short", b"signed char")
        )


def _holds_data(declaration: Node) -> bool:
    """Whether it declares an array, or a variable that is added to."""
    if (
        declaration.type not in _DECLARATIONS
        or not declaration.parent
        or declaration.parent.type == "for_statement"
    ):
        return False
    names = re.findall(rb"(\w+)\s*(\[?)[^,]*", text(declaration).partition(b"int")[2])
    scope = text(declaration.parent)
    return any(
        bracket or re.search(rb"\b%s\s*[+*]=" % name, scope) for name, bracket in names
    )


def _smaller(size: Node) -> Iterator[Fault]:
    if text(size).isdigit():
        sizes = dict.fromkeys(
            (int(text(size)) - 1, int(text(size)) // 2, int(text(size)) // 10)
        )
        yield from (
            fault(FaultKind.ARRAY, replacing(size, b"%d" % smaller))
            for smaller in sizes
            if smaller > 0
        )
    else:
        yield from (
            fault(FaultKind.ARRAY, around(size, b"(", less))
            for less in (b") - 1", b") / 2")
        )


def _macros(value: Node) -> Iterator[Fault]:
    """The grammar leaves a macro's body as text."""
    if known := re.match(rb"(?:(%s)|([1-9]\d+))(?=\s*($|/[/*]))" % _WIDE, text(value)):
        new = b"int" if known[1] else b"%d" % (int(known[0]) // 2)
        start, length = value.start_byte, len(known[0])
        yield fault(
            FaultKind.NARROW if known[1] else FaultKind.ARRAY,
            SourceEdit(start, start + length, new, dropped=length),
        )


def _resets(declaration: Node, dialect: Dialect) -> Iterator[Fault]:
    """A variable keeps what the last turn, or the last call, left in it."""
    if next(ancestors(declaration)).type not in ("compound_statement", "block"):
        return
    if dialect is Dialect.JAVA:
        for value in (field(each, "value") for each in parts(declaration)):
            if value and text(value).startswith(b"new "):
                yield fault(FaultKind.RESET, around(value, b"JudgeAid.kept(", b")"))
    elif not re.match(rb"static|const", text(declaration)):
        is_container = dialect is Dialect.CPP and b"<" in text(
            field(declaration, "type")
        )
        if is_container or re.search(
            rb"=\s*(-?\d+|false|true|\{0?\})\s*;", text(declaration)
        ):
            yield fault(FaultKind.RESET, around(declaration, b"static "))


# Faults of Python programs.

_EMPTY = re.compile(
    rb"(?s)\[\]|\{\}|(set|list|dict|deque|Counter)\(\)|defaultdict\(.*|\[+[\w-]+\] *\*.*"
)
_START = re.compile(rb"-?\d+|True|False|None|''|\"\"|(math\.)?inf|float\(.inf.\)")


def python_faults(node: Node) -> Iterator[Fault]:
    if node.has_error:
        return
    if node.type == "call":
        yield from _calls(node)
    elif node.type in ("for_statement", "for_in_clause") and (
        items := field(node, "right")
    ):
        if items.type != "expression_list":
            yield fault(FaultKind.BOUND, around(items, b"list(", b")[:-1]"))
            yield fault(FaultKind.BOUND, around(items, b"list(", b")[1:]"))
            yield fault(FaultKind.TIE, around(items, b"list(", b")[::-1]"))
    elif node.type == "if_clause":
        yield fault(FaultKind.CONDITION, replacing(parts(node)[0], b"True"))
    elif node.type == "slice":
        for bound in (bound for bound in parts(node) if bound.type != "integer"):
            yield from (
                fault(FaultKind.BOUND, around(bound, b"", step))
                for step in (b" - 1", b" + 1")
            )
    elif node.type == "assignment":
        yield from _resets_python(node)
    elif node.type == "binary_operator":
        yield from _arithmetic(node)
    elif (
        node.type in ("tuple", "pattern_list", "expression_list")
        and len(pair := parts(node)) == 2
    ):
        yield fault(
            FaultKind.SWAP,
            replacing(pair[0], text(pair[1])),
            replacing(pair[1], text(pair[0])),
        )
    elif node.type == "keyword_argument" and text(field(node, "name")) == b"key":
        yield fault(FaultKind.TIE, replacing(node, b"key=None"))


def _calls(call: Node) -> Iterator[Fault]:
    name, given = text(callee(call)), arguments(call)
    if not given or given[0].type in ("keyword_argument", "list_splat"):
        return
    if name == b"range":
        yield fault(
            FaultKind.BOUND, around(given[min(1, len(given) - 1)], b"", b" + 1")
        )
    elif name in (b"sorted", b"reversed", b"set"):
        yield fault(FaultKind.STATEMENT, replacing(call, b"list(%s)" % text(given[0])))
    elif name in (b"min", b"max") and text(given[-1]).startswith(b"key="):
        yield fault(FaultKind.TIE, around(given[0], b"list(", b")[::-1]"))
    elif name == b"index" and len(given) == 1 and (method := field(call, "function")):
        items, sought = text(field(method, "object")), text(given[0])
        yield fault(
            FaultKind.TIE,
            replacing(
                call, b"(len(%s) - 1 - %s[::-1].index(%s))" % (items, items, sought)
            ),
        )
    elif (
        name in (b"list", b"dict", b"deepcopy")
        and len(given) == 1
        and given[0].type == "identifier"
    ):
        yield fault(
            FaultKind.RESET, replacing(call, text(given[0]))
        )  # the original is changed, and not a copy


def _resets_python(assignment: Node) -> Iterator[Fault]:
    """The name keeps what the last turn, or the last call, left in it."""
    name, value = field(assignment, "left"), field(assignment, "right")
    if not (name and value and name.type == "identifier" and repeats(assignment)):
        return
    if _EMPTY.fullmatch(text(value)) or value.type in ("list", "dictionary", "set"):
        yield fault(FaultKind.RESET, around(value, b"judge_kept(", b")"))
    elif _START.fullmatch(text(value)) and is_inside(assignment, LOOPS):
        yield fault(
            FaultKind.RESET, around(value, b'locals().get("%s", ' % text(name), b")")
        )


def _arithmetic(node: Node) -> Iterator[Fault]:
    left, operator, right = (
        field(node, name) for name in ("left", "operator", "right")
    )
    if text(operator) == b"*" and left and right and left.type == "list":
        yield fault(FaultKind.ARRAY, around(right, b"(", b" - 1)"))
    elif (
        text(operator) == b"//"
    ):  # through a float, which rounds towards zero and has 53 bits
        yield fault(
            FaultKind.NARROW,
            replacing(node, b"int(%s / %s)" % (text(left), text(right))),
        )
