"""Faults of C, C++ and Java programs."""

import re
from collections.abc import Iterator

from harness.harden.faults.fault import (
    Fault,
    FaultKind,
    SourceEdit,
    replacing,
    wrapping,
)
from harness.harden.faults.syntax import (
    BLOCKS,
    Dialect,
    Node,
    children,
    field,
    may_run_again,
    parent_type,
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
# With the aliases that contestants use.
_WIDE_INTEGER = rb"(unsigned\s+)?long(\s+long)?(\s+int)?|u?int64_t|u?ll|LL|[iu]64|lint"
_NARROWER_TYPES = {
    _WIDE_INTEGER: b"int",
    rb"__int128(_t)?": b"long long",
    rb"long\s+double": b"double",
    rb"double": b"float",
}
_LONG_LITERAL = re.compile(rb"\d{1,9}[uU]?[lL]+")
# A type or a size, with no more than a comment after it.
_MACRO_BODY = re.compile(rb"(?:(?P<type>%s)|[1-9]\d+)(?=\s*($|/[/*]))" % _WIDE_INTEGER)
_DECLARED_NAME = re.compile(rb"(\w+)\s*(\[?)[^,]*")  # and the bracket of an array
_STARTING_VALUE = re.compile(rb"=\s*(-?\d+|false|true|\{0?\})\s*;")
_OTHER_MEMBER = {b"first": b"second", b"second": b"first"}


def compiled_faults(node: Node, dialect: Dialect) -> Iterator[Fault]:
    """The faults that can be put into one node of C, C++ or Java."""
    if node.has_error:
        return
    if node.type in _TYPES:
        yield from _narrower_types(node, dialect)
    elif node.type == "array_declarator":
        yield from _smaller_arrays(field(node, "size"))
    elif node.type == "dimensions_expr":
        yield from _smaller_arrays(children(node)[0])
    elif node.type == "preproc_def":
        yield from _macro_faults(node)
    elif node.type in _DECLARATIONS:
        yield from _missed_resets(node, dialect)
    elif node.type == "while_statement":
        yield from _single_turn(node, dialect)
    else:
        yield from _expression_faults(node)


def _expression_faults(node: Node) -> Iterator[Fault]:
    match node.type:
        case "number_literal" | "decimal_integer_literal":
            if _LONG_LITERAL.fullmatch(text(node)):
                yield replacing(FaultKind.NARROW, node, text(node).rstrip(b"uUlL"))
        case "cast_expression":
            if re.fullmatch(_WIDE_INTEGER + rb"|double", text(field(node, "type"))):
                yield replacing(FaultKind.NARROW, node, text(field(node, "value")))
        case "identifier" | "qualified_identifier":
            is_endl = text(node) in (b"endl", b"std::endl")
            if is_endl and parent_type(node) == "binary_expression":
                yield replacing(FaultKind.FLUSH, node, b"'\\n'")
        case "field_identifier" if text(node) in _OTHER_MEMBER:
            yield replacing(FaultKind.SWAP, node, _OTHER_MEMBER[text(node)])
        case "comma_expression":
            yield from _dropped_operands(node)


def _dropped_operands(comma: Node) -> Iterator[Fault]:
    """Keeps the first operand of a comma, and in a statement also just the second."""
    operands = children(comma)
    if parent_type(comma) != "expression_statement":
        operands = operands[:1]
    for kept in operands:
        yield replacing(FaultKind.STATEMENT, comma, text(kept))


def _single_turn(loop: Node, dialect: Dialect) -> Iterator[Fault]:
    """Turns `while` into `if`."""
    if dialect is not Dialect.JAVA and not re.search(rb"break|continue", text(loop)):
        yield replacing(FaultKind.LOOP, loop.children[0], b"if")


def _narrower_types(node: Node, dialect: Dialect) -> Iterator[Fault]:
    parent = node.parent
    if not parent or parent.type == "sized_type_specifier":
        return
    if field(parent, "declarator") == node:  # the name that a typedef defines
        return
    for wide, narrow in _NARROWER_TYPES.items():
        if re.fullmatch(wide, text(node)):
            yield replacing(FaultKind.NARROW, node, narrow)
    # Java would refuse nearly every store to a short, and a short loop counter is
    # seldom wrong.
    if text(node) == b"int" and dialect is not Dialect.JAVA and _holds_data(parent):
        yield replacing(FaultKind.NARROW, node, b"short")
        yield replacing(FaultKind.NARROW, node, b"signed char")


def _holds_data(declaration: Node) -> bool:
    """Whether it declares an array, or a variable that is added to or multiplied."""
    scope = declaration.parent
    if (
        declaration.type not in _DECLARATIONS
        or not scope
        or scope.type == "for_statement"
    ):
        return False
    declarators = text(declaration).partition(b"int")[2]
    for name, bracket in _DECLARED_NAME.findall(declarators):
        if bracket or re.search(rb"\b%s\s*[+*]=" % name, text(scope)):
            return True
    return False


def _smaller_arrays(size: Node | None) -> Iterator[Fault]:
    if size is None:
        return
    if not text(size).isdigit():
        yield wrapping(FaultKind.ARRAY, size, b"(", b") - 1")
        yield wrapping(FaultKind.ARRAY, size, b"(", b") / 2")
        return
    length = int(text(size))
    for smaller in dict.fromkeys((length - 1, length // 2, length // 10)):
        if smaller > 0:
            yield replacing(FaultKind.ARRAY, size, b"%d" % smaller)


def _macro_faults(definition: Node) -> Iterator[Fault]:
    """Narrows a macro for a type, or halves one for a size."""
    # The grammar leaves a macro's body as text.
    body = field(definition, "value")
    known = _MACRO_BODY.match(text(body))
    if not (body and known):
        return
    length = len(known[0])
    edit = SourceEdit(body.start_byte, body.start_byte + length, dropped=length)
    if known["type"]:
        yield Fault(FaultKind.NARROW, (edit._replace(before=b"int"),))
    else:
        half = int(known[0]) // 2
        yield Fault(FaultKind.ARRAY, (edit._replace(before=b"%d" % half),))


def _missed_resets(declaration: Node, dialect: Dialect) -> Iterator[Fault]:
    """Makes a variable keep what the last turn, or the last call, left in it."""
    if parent_type(declaration) not in BLOCKS or not may_run_again(declaration):
        return
    if dialect is Dialect.JAVA:
        for declarator in children(declaration):
            value = field(declarator, "value")
            if value and text(value).startswith(b"new "):
                yield wrapping(FaultKind.RESET, value, b"JudgeRuntime.kept(", b")")
    elif not text(declaration).startswith((b"static", b"const")):
        is_container = dialect is Dialect.CPP and b"<" in text(
            field(declaration, "type")
        )
        if is_container or _STARTING_VALUE.search(text(declaration)):
            yield wrapping(FaultKind.RESET, declaration, b"static ")
