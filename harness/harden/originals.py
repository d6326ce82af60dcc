"""The accepted solutions, and the files of theirs that are mutated."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from harness import files
from harness.build import languages
from harness.build.snapshot import SnapshotFile, as_compiled, contents, stamp
from harness.errors import JudgeError, UsageError, suggest
from harness.harden.faults.common import common_faults
from harness.harden.faults.fault import Fault, live_nodes
from harness.harden.faults.gauges import (
    gauges_at,
    is_evaluated_early,
    is_unit,
    probes_at,
)
from harness.harden.faults.languages import python_faults, typed_faults
from harness.harden.faults.syntax import (
    Dialect,
    Node,
    SourceEdit,
    applied,
    parse,
    parts,
    text,
)
from harness.harden.runs import Runnable
from harness.judging.options import matching
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Program, Source
from harness.model.verdict import Verdict

# One source file, parsed: its faults, and the copies of it that are run.

Span = tuple[int, int]
AIDS = os.path.join(os.path.dirname(__file__), "instrumentation")
_SCHEMA_MARK = rb"/\*mutant (\d+)\*/"


class ParsedSource:
    """A probed copy reports one number for each site, which is how often it ran, and then one for each gauge."""

    def __init__(self, source: bytes, dialect: Dialect) -> None:
        self.source, self.dialect = source, dialect
        self._root = parse(source, dialect)
        self._nodes = list(live_nodes(self._root))
        running = [
            node for node in self._nodes if not is_evaluated_early(node, dialect)
        ]
        self.gauges = [gauge for node in running for gauge in gauges_at(node, dialect)]
        self.sites: list[Span] = []
        self._probes: list[SourceEdit] = []
        for node in running:
            spans, edits = probes_at(node, dialect, source, len(self.sites))
            self.sites += spans
            self._probes += edits
        self._units = [
            node.byte_range
            for node in running
            if dialect is not Dialect.PYTHON and is_unit(node)
        ]

    def faults(self) -> list[Fault]:
        """Those that need no gauge. No two put the same text in the same place."""
        every = (each for node in self._nodes for each in self._faults_at(node))
        found = {
            (each.span, applied(self.source, each.edits, *each.span)): each
            for each in every
        }
        return [
            each
            for ((start, end), new), each in found.items()
            if new != self.source[start:end]
        ]

    def _faults_at(self, node: Node) -> Iterator[Fault]:
        yield from common_faults(node, self.dialect)
        yield from (
            python_faults(node)
            if self.dialect is Dialect.PYTHON
            else typed_faults(node, self.dialect)
        )

    def site_of(self, fault: Fault) -> int | None:
        """The site that must run for a fault to matter."""
        site = _innermost(self.sites, fault.span)
        return None if site is None else self.sites.index(site)

    def unit_of(self, fault: Fault) -> Span | None:
        """The statement that a schema repeats for a fault. With none, the fault needs a build of its own."""
        return _innermost(self._units, fault.span)

    def mutated(self, fault: Fault) -> bytes:
        edits = fault.edits
        needs_aids = any(
            re.search(rb"(?i)judge_?[a-z]", edit.before + edit.after) for edit in edits
        )
        return self._with_aids(edits) if needs_aids else applied(self.source, edits)

    def probed(self) -> bytes:
        measuring = (
            gauge.filled(slot).edits
            for slot, gauge in enumerate(self.gauges, len(self.sites))
        )
        edits = [*self._probes, *(edit for each in measuring for edit in each)]
        return self._with_aids(edits, slots=len(self.sites) + len(self.gauges))

    def schema(self, faults: Sequence[Fault]) -> bytes:
        """A program that has the fault whose number, from 1, is in JUDGE_MUTANT.

        Each fault gets a copy of the whole statement that holds it, so types and scopes are as in a mutant of its own.
        """
        chosen = b"JudgeAid.mutant" if self.dialect is Dialect.JAVA else b"judge_mutant"
        copies: dict[Span, bytes] = {}
        for number, fault in enumerate(faults, 1):
            unit = self.unit_of(fault)
            assert unit
            copy = applied(self.source, fault.edits, *unit)
            branch = b"\n/*mutant %d*/ if (%s == %d) { %s\n} else" % (
                number,
                chosen,
                number,
                copy,
            )
            copies[unit] = copies.get(unit, b"") + branch
        return self._with_aids(
            SourceEdit(*unit, b"{%s\n/*mutant 0*/ { " % each, b" } }")
            for unit, each in copies.items()
        )

    def _with_aids(self, edits: Iterable[SourceEdit], slots: int = 0) -> bytes:
        if self.dialect is Dialect.JAVA:
            return applied(self.source, edits) + _aid("Aid.java").replace(
                b"JUDGE_SLOTS", b"%d" % slots
            )
        if self.dialect is Dialect.PYTHON:
            aids = (
                _aid("probing.py.txt").replace(b"JUDGE_SLOTS", b"%d" % slots)
                if slots
                else _aid("capping.py.txt")
            )
            start = self._start_of_python_code()
        else:
            aids = b"\n#define JUDGE_SLOTS %d\n" % slots * bool(slots) + _aid("aid.h")
            start = self._end_of_system_includes()
        return self.source[:start] + aids + applied(self.source, edits, start)

    def _end_of_system_includes(self) -> int:
        """A precompiled header serves only a source that starts with it."""
        own = (
            node
            for node in parts(self._root)
            if not re.match(rb"#\s*include\s*<", text(node))
        )
        return next(own).start_byte

    def _start_of_python_code(self) -> int:
        """After the lines that must come first: #!, a coding, a docstring, and imports from __future__."""
        statements = parts(self._root)
        futures = [
            place
            for place, node in enumerate(statements, 1)
            if node.type == "future_import_statement"
        ]
        first = statements[max(futures, default=0)]
        return first.start_byte - first.start_point.column


def blamed(schema: bytes, name: str, message: str) -> set[int]:
    """The numbers of the faults in whose copies a compiler found errors."""
    stem = re.escape(os.path.splitext(name)[1])
    lines = {
        int(line)
        for line in re.findall(
            rf"{stem}:(\d+):(?:\d+:)?\s+(?:error|required from here)", message
        )
    }
    found, number = set(), 0
    for line, written in enumerate(schema.split(b"\n"), 1):
        if mark := re.match(_SCHEMA_MARK, written):
            number = int(mark[1])
        if number and line in lines:
            found.add(number)
    return found


def _innermost(spans: Iterable[Span], inner: Span) -> Span | None:
    holding = (span for span in spans if span[0] <= inner[0] and inner[1] <= span[1])
    return min(holding, key=lambda span: span[1] - span[0], default=None)


@cache
def _aid(name: str) -> bytes:
    return files.read(f"{AIDS}/{name}")


_DIALECTS = {
    "python3": Dialect.PYTHON,
    "pypy3": Dialect.PYTHON,
    **{str(each): each for each in Dialect},
}
MOST_SOURCE_BYTES = 256 * 1024


@dataclass(eq=False)
class OriginalSolution:
    """An accepted solution, built."""

    name: str
    source: Source
    built: Program
    program: Program  # as it is run
    subjects: list["MutatedFile"] = field(default_factory=list)


@dataclass(eq=False)
class MutatedFile:
    """One file of an original."""

    original: OriginalSolution
    name: str  # within the original
    path: str
    listing: ParsedSource
    probe: Runnable | None = None

    def holding(self, data: bytes) -> Source:
        return self.original.source._replace(changed=((self.name, data),))


def accepted_of(problem: Problem) -> list[Submission]:
    """The reference first, since it is the one that is mutated if there is time for only one."""
    found = [each for each in problem.submissions if _is_accepted(each)]
    reference = problem.tools.reference
    if reference and all(each.source.path != reference.path for each in found):
        found.append(
            Submission(
                os.path.basename(reference.path),
                reference._replace(overlay=problem.overlay),
            )
        )
    return sorted(
        found, key=lambda each: not reference or each.source.path != reference.path
    )


def _is_accepted(submission: Submission) -> bool:
    expectation = submission.expectation
    if not expectation or expectation.partial:
        return False
    only_accepted = frozenset([Verdict.AC])
    rules = (
        rule.permitted
        for rule in expectation.requirements
        if not (rule.scope or rule.group)
    )
    return only_accepted in (expectation.verdicts, *rules)


def load_originals(
    session: Session, problem: Problem, patterns: Sequence[str], notes: list[str]
) -> list[OriginalSolution]:
    """All that build here. Only those that the patterns match get subjects."""
    accepted = accepted_of(problem)
    if not accepted:
        raise UsageError(
            f"{problem.name} has no accepted solution, to mutate and to tell what is right"
        )
    names = [each.name for each in accepted]
    for pattern in (pattern for pattern in patterns if not matching(names, (pattern,))):
        raise UsageError(
            f"--solution {pattern} matches no accepted solution; {suggest(pattern, names)}"
        )
    chosen, originals = matching(names, tuple(patterns)), []
    for submission, built in zip(
        accepted, session.build(each.source for each in accepted), strict=True
    ):
        if isinstance(built, BuildFailure):
            reason = built.message if built.unavailable else "it does not build"
            notes.append(f"{submission.name} is left out: {reason}")
            continue
        originals.append(
            original := OriginalSolution(
                submission.name, submission.source, built, session.as_solution(built)
            )
        )
        if submission.name in chosen:
            try:
                original.subjects = _subjects(session, original)
            except _NotMutable as reason:
                notes.append(f"{submission.name} is not mutated: {reason}")
    if not originals:
        raise JudgeError(
            "\n".join([f"no accepted solution of {problem.name} can be run", *notes])
        )
    return originals


class _NotMutable(Exception):
    pass


def _subjects(session: Session, original: OriginalSolution) -> list[MutatedFile]:
    source, known = original.source, session.languages
    if not original.built.origin.snapshot:
        raise _NotMutable("it is no source code")
    paths = contents(source.path)
    endings = languages.extensions(known)
    parts = {
        name: SnapshotFile(path, files.read(path), stamp(path))
        for name, path in paths.items()
    }
    own = {
        name: as_compiled(part, name, endings, source.constants)
        for name, part in parts.items()
    }
    try:
        language = (
            languages.named(source.language, known)
            if source.language
            else languages.detect(own, known)
        )
    except UsageError:
        raise _NotMutable("its language is not known") from None
    if language.name not in _DIALECTS:
        raise _NotMutable(
            f"it is in {language.name}, and only Python 3, C, C++ and Java are"
        )
    names = [
        name
        for name in own
        if len(own) == 1 or name.endswith(languages.endings(language))
    ]
    if any(len(own[name]) > MOST_SOURCE_BYTES for name in names):
        raise _NotMutable(f"it has a file of more than {MOST_SOURCE_BYTES // 1024} KB")
    listings = {
        name: ParsedSource(
            own[name].removeprefix(b"\xef\xbb\xbf"), _DIALECTS[language.name]
        )
        for name in names
    }
    return [
        MutatedFile(original, name, paths[name], listing)
        for name, listing in listings.items()
        if listing.sites
    ]
