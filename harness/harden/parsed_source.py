"""One source file, parsed: its faults, and the copies of it that are run.

- A *mutant* has one fault.
- A *schema* has many, of which a variable of the environment switches one on. So
  many mutants share one compilation.
- A *probe* has none, and reports what an input reaches.

The copies call the small runtimes in `instrumentation/`.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from harness import files
from harness.harden.faults.bounds import HiddenBound, bounds_at
from harness.harden.faults.common import common_faults
from harness.harden.faults.compiled import compiled_faults
from harness.harden.faults.fault import Fault, SourceEdit, apply_edits
from harness.harden.faults.probes import (
    is_evaluated_early,
    is_repeatable_statement,
    probes_at,
)
from harness.harden.faults.python import python_faults
from harness.harden.faults.syntax import (
    Dialect,
    Node,
    Span,
    children,
    parse,
    relevant_nodes,
    text,
)

INSTRUMENTATION = os.path.join(os.path.dirname(__file__), "instrumentation")
_RUNTIME_NAME = re.compile(rb"judge_?[a-z]", re.IGNORECASE)
_SCHEMA_BRANCH = b"\n/*mutant %d*/ if (%s == %d) { %s\n} else"
_SCHEMA_MARK = re.compile(rb"/\*mutant (\d+)\*/")
_SYSTEM_INCLUDE = re.compile(rb"#\s*include\s*<")


class ParsedSource:
    """A source with its sites, whose runs a probe counts, and its hidden bounds.

    A probe reports one number for each site, and then one for each bound.
    """

    def __init__(self, source: bytes, dialect: Dialect) -> None:
        self.source = source
        self.dialect = dialect
        self.sites: list[Span] = []
        self.bounds: list[HiddenBound] = []
        self._root = parse(source, dialect)
        self._nodes = list(relevant_nodes(self._root))
        self._counting_edits: list[SourceEdit] = []
        self._repeatable_statements: list[Span] = []
        for node in self._nodes:
            if is_evaluated_early(node, dialect):
                continue
            self.bounds += bounds_at(node, dialect)
            probes = probes_at(node, dialect, source, first_slot=len(self.sites))
            self.sites += probes.sites
            self._counting_edits += probes.edits
            if dialect is not Dialect.PYTHON and is_repeatable_statement(node):
                self._repeatable_statements.append(node.byte_range)

    @property
    def slot_count(self) -> int:
        """How many numbers its probe reports."""
        return len(self.sites) + len(self.bounds)

    def faults(self) -> list[Fault]:
        """All its faults but the caps. No two put the same text in the same place."""
        distinct: dict[tuple[Span, bytes], Fault] = {}
        for node in self._nodes:
            for fault in self._faults_at(node):
                start, end = fault.span
                new_text = apply_edits(self.source, fault.edits, start, end)
                if new_text != self.source[start:end]:
                    distinct[fault.span, new_text] = fault
        return list(distinct.values())

    def site_of(self, fault: Fault) -> int | None:
        """The number of the site that must run for a fault to matter, if any."""
        site = _innermost(self.sites, fault.span)
        if site is None:
            return None
        return self.sites.index(site)

    def statement_of(self, fault: Fault) -> Span | None:
        """The statement that a schema repeats for a fault.

        If there is none, the fault needs a build of its own.
        """
        return _innermost(self._repeatable_statements, fault.span)

    def mutant_text(self, fault: Fault) -> bytes:
        """The source with one fault."""
        for edit in fault.edits:
            if _RUNTIME_NAME.search(edit.before + edit.after):
                return self._with_runtime(fault.edits)
        return apply_edits(self.source, fault.edits)

    def probe_text(self) -> bytes:
        """The source that writes what it has reached to the file `.reach`."""
        edits = list(self._counting_edits)
        for slot, bound in enumerate(self.bounds, len(self.sites)):
            edits += bound.filled(slot).edits
        return self._with_runtime(edits, self.slot_count)

    def schema_text(self, faults: Sequence[Fault]) -> bytes:
        """The source that has the fault whose number, from 1, is in JUDGE_MUTANT.

        Each fault gets a copy of the whole statement that holds it, so types and
        scopes are as they would be in a mutant of its own.
        """
        chosen = b"judge_mutant"
        if self.dialect is Dialect.JAVA:
            chosen = b"JudgeRuntime.mutant"
        branches: dict[Span, list[bytes]] = {}
        for number, fault in enumerate(faults, 1):
            statement = self.statement_of(fault)
            assert statement
            faulty_copy = apply_edits(self.source, fault.edits, *statement)
            branch = _SCHEMA_BRANCH % (number, chosen, number, faulty_copy)
            branches.setdefault(statement, []).append(branch)
        edits = []
        for (start, end), chain in branches.items():
            # The original statement is the last `else`.
            before = b"{%s\n/*mutant 0*/ { " % b"".join(chain)
            edits.append(SourceEdit(start, end, before, after=b" } }"))
        return self._with_runtime(edits)

    def _faults_at(self, node: Node) -> Iterator[Fault]:
        yield from common_faults(node, self.dialect)
        if self.dialect is Dialect.PYTHON:
            yield from python_faults(node)
        else:
            yield from compiled_faults(node, self.dialect)

    def _with_runtime(self, edits: Iterable[SourceEdit], slot_count: int = 0) -> bytes:
        """The edited source with the runtime of a probe, or without slots, a mutant."""
        runtime = _runtime_for(self.dialect, slot_count)
        if self.dialect is Dialect.JAVA:
            return apply_edits(self.source, edits) + runtime
        if self.dialect is Dialect.PYTHON:
            start = self._start_of_python_code()
        else:
            start = self._end_of_system_includes()
        return self.source[:start] + runtime + apply_edits(self.source, edits, start)

    def _end_of_system_includes(self) -> int:
        # A precompiled header serves only a source that starts with it.
        return next(
            node.start_byte
            for node in children(self._root)
            if not _SYSTEM_INCLUDE.match(text(node))
        )

    def _start_of_python_code(self) -> int:
        """The first line after those that must lead: #!, a coding, future imports."""
        statements = children(self._root)
        first = statements[0]
        for position, statement in enumerate(statements):
            if statement.type == "future_import_statement":
                first = statements[position + 1]
        return first.start_byte - first.start_point.column


def faults_with_errors(schema: bytes, file_name: str, message: str) -> set[int]:
    """The numbers of a schema's faults in whose copies the compiler found errors."""
    extension = re.escape(os.path.splitext(file_name)[1])
    error = rf"{extension}:(\d+):(?:\d+:)?\s+(?:error|required from here)"
    error_lines = set(map(int, re.findall(error, message)))
    numbers = set()
    current = 0
    for line_number, line in enumerate(schema.split(b"\n"), 1):
        mark = _SCHEMA_MARK.match(line)
        if mark:
            current = int(mark[1])
        if current and line_number in error_lines:
            numbers.add(current)
    return numbers


def _innermost(spans: Iterable[Span], inner: Span) -> Span | None:
    """The shortest of the spans that hold another."""
    inner_start, inner_end = inner
    holding = [
        (start, end)
        for start, end in spans
        if start <= inner_start and inner_end <= end
    ]
    return min(holding, key=lambda span: span[1] - span[0], default=None)


@cache
def _runtime_for(dialect: Dialect, slot_count: int) -> bytes:
    digits = b"%d" % slot_count
    if dialect is Dialect.JAVA:
        return _read_runtime("JudgeRuntime.java").replace(b"JUDGE_SLOTS", digits)
    if dialect is Dialect.PYTHON and slot_count:
        return _read_runtime("probe_runtime.py.txt").replace(b"JUDGE_SLOTS", digits)
    if dialect is Dialect.PYTHON:
        return _read_runtime("mutant_runtime.py.txt")
    if slot_count:
        return b"\n#define JUDGE_SLOTS %s\n" % digits + _read_runtime("runtime.h")
    return _read_runtime("runtime.h")


def _read_runtime(name: str) -> bytes:
    return files.read(f"{INSTRUMENTATION}/{name}")
