"""The accepted solutions, and the files of theirs that are mutated."""

import codecs
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness import files
from harness.build import languages
from harness.build.snapshot import SnapshotFile, as_compiled, contents, stamp
from harness.errors import JudgeError, UsageError, suggest
from harness.harden.faults.fault import FaultKind
from harness.harden.faults.syntax import Dialect
from harness.harden.parsed_source import ParsedSource
from harness.harden.runs import Runnable
from harness.judging.options import matching
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Program, Source

_DIALECT_BY_LANGUAGE = {
    "python": Dialect.PYTHON,
    "python3": Dialect.PYTHON,
    "pypy3": Dialect.PYTHON,
    "c": Dialect.C,
    "cpp": Dialect.CPP,
    "java": Dialect.JAVA,
}
_COUNTED_BY_BOUND = {
    FaultKind.LOOP: "number of turns of the loop",
    FaultKind.DEPTH: "depth of the recursion",
    FaultKind.ARRAY: "number of items",
    FaultKind.NARROW: "number of bits",
}
_MAX_SOURCE_KB = 256


@dataclass(eq=False)
class OriginalSolution:
    """An accepted solution, built."""

    name: str
    source: Source
    built: Program
    program: Program  # the same, confined as a solution is
    mutated_files: list["MutatedFile"] = field(default_factory=list)


@dataclass(eq=False)
class MutatedFile:
    """A file of an accepted solution, into which faults are put."""

    original: OriginalSolution
    name: str  # within the solution
    path: str
    parsed: ParsedSource
    probe: Runnable | None = None

    def describe_bound(self, position: int) -> str:
        """What one of its hidden bounds counts, and where."""
        bound = self.parsed.bounds[position]
        line = self.parsed.source.count(b"\n", 0, bound.edits[0].start) + 1
        place = f"{os.path.basename(self.path)}:{line}"
        return f"{_COUNTED_BY_BOUND[bound.kind]} at {place}"

    def solution_with(self, text: bytes) -> Source:
        """The source of the whole solution, with other text in this file."""
        return self.original.source._replace(replaced_files=((self.name, text),))


class _NotMutable(Exception):
    """A solution cannot be mutated. The message says why."""


def load_originals(
    session: Session, problem: Problem, patterns: Sequence[str], notes: list[str]
) -> list[OriginalSolution]:
    """Builds the accepted solutions, and parses those that the patterns match.

    What is left out, and why, is added to `notes`.
    """
    accepted = _accepted_solutions(problem)
    chosen_names = _matching_names(accepted, patterns)
    programs = session.programs.build(submission.source for submission in accepted)
    originals = []
    for submission, built in zip(accepted, programs, strict=True):
        if isinstance(built, BuildFailure):
            reason = built.message if built.unavailable else "it does not build"
            notes.append(f"{submission.name} is left out: {reason}")
            continue
        original = OriginalSolution(
            submission.name,
            submission.source,
            built,
            session.programs.as_solution(built),
        )
        originals.append(original)
        if submission.name in chosen_names:
            try:
                original.mutated_files = _parse_files(session, original)
            except _NotMutable as error:
                notes.append(f"{submission.name} is not mutated: {error}")
    if not originals:
        headline = f"no accepted solution of {problem.name} can be run"
        raise JudgeError("\n".join([headline, *notes]))
    return originals


def _accepted_solutions(problem: Problem) -> list[Submission]:
    """The reference comes first, to be the one that is mutated if time is short."""
    accepted = problem.accepted_submissions
    reference = problem.tools.reference
    if reference is None:
        if not accepted:
            raise UsageError(
                f"{problem.name} has no accepted solution, "
                "to mutate and to tell what is right"
            )
        return accepted
    if all(submission.source.path != reference.path for submission in accepted):
        source = reference._replace(overlay=problem.overlay)
        return [Submission(os.path.basename(reference.path), source), *accepted]
    return sorted(accepted, key=lambda other: other.source.path != reference.path)


def _matching_names(
    accepted: Sequence[Submission], patterns: Sequence[str]
) -> set[str]:
    names = [submission.name for submission in accepted]
    for pattern in patterns:
        if not matching(names, (pattern,)):
            raise UsageError(
                f"--solution {pattern} matches no accepted solution; "
                f"{suggest(pattern, names)}"
            )
    return set(matching(names, tuple(patterns)))


def _parse_files(session: Session, original: OriginalSolution) -> list[MutatedFile]:
    """Those of a solution's source files that hold any code that runs."""
    if not original.built.origin.snapshot:
        raise _NotMutable("it is no source code")
    paths = contents(original.source.path)
    texts = _texts_as_compiled(session, original.source, paths)
    dialect, extensions = _dialect_of(session, original.source, texts)
    if len(texts) > 1:
        texts = {
            name: text for name, text in texts.items() if name.endswith(extensions)
        }
    if any(len(text) > _MAX_SOURCE_KB * 1024 for text in texts.values()):
        raise _NotMutable(f"it has a file of more than {_MAX_SOURCE_KB} KB")

    mutated_files = []
    for name, text in texts.items():
        parsed = ParsedSource(text.removeprefix(codecs.BOM_UTF8), dialect)
        if parsed.sites:
            mutated_files.append(MutatedFile(original, name, paths[name], parsed))
    return mutated_files


def _texts_as_compiled(
    session: Session, source: Source, paths: dict[str, str]
) -> dict[str, bytes]:
    extensions = languages.extensions(session.config.languages)
    texts = {}
    for name, path in paths.items():
        saved = SnapshotFile(path, files.read(path), stamp(path))
        texts[name] = as_compiled(saved, name, extensions, source.constants)
    return texts


def _dialect_of(
    session: Session, source: Source, texts: dict[str, bytes]
) -> tuple[Dialect, tuple[str, ...]]:
    """A solution's dialect, and the extensions of the files that are written in it."""
    try:
        if source.language:
            language = languages.named(source.language, session.config.languages)
        else:
            language = languages.detect(texts, session.config.languages)
    except UsageError:
        raise _NotMutable("its language is not known") from None
    if language.name not in _DIALECT_BY_LANGUAGE:
        raise _NotMutable(
            f"it is in {language.name}, and only Python 3, C, C++ and Java are"
        )
    return _DIALECT_BY_LANGUAGE[language.name], languages.source_extensions(language)
