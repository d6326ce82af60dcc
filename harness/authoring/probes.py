"""Feeds a problem's checker, interactor or manager outputs that cannot be right."""

import os
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from harness import files
from harness.judging.assembly import assemble
from harness.judging.case import CaseFiles, CaseJob
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Program, Source
from harness.model.protocol import Batch, Managed, OutputOnly, Protocol, RunTwice, TwoSteps
from harness.model.results import CaseResult
from harness.model.tests import Case
from harness.model.verdict import Verdict

_CASES_PROBED = 20
_PRINTS = 'cat "$1"'
# Which of its two FIFOs a process writes to depends on the task.
_WRITES_TO_FIFOS = 'cat "$3" 1<>"$1" & cat "$3" 1<>"$2"; wait'


def probe_jury(
    session: Session, problem: Problem, ready: Mapping[str, CaseFiles], accepted: Program | None
) -> tuple[int, list[str]]:
    """The number of outputs tried, and what went wrong with them."""
    protocol = _on_standard_streams(problem.protocol)
    cases = list(problem.tests.cases.values())
    cases = cases[:: max(1, len(cases) // _CASES_PROBED)]
    jury = assemble(session, problem._replace(protocol=protocol))._replace(pty=False)
    script = _WRITES_TO_FIFOS if isinstance(protocol, Managed) and not protocol.standard_streams else _PRINTS
    os.makedirs(folder := f"{session.folder}/probes", exist_ok=True)
    printer = session.jury_program(Source("", command=("sh", "-c", script, "sh")), reads=(folder,))
    labels: list[tuple[str, str]] = []
    jobs: list[CaseJob] = []
    for case, right in zip(cases, _right_outputs(session, problem, cases, ready, accepted), strict=True):
        for kind, output in _wrong_outputs(right, Random(case.name)):
            files.write(path := f"{folder}/{len(jobs)}", output)
            labels.append((kind, f"{kind} output on case {case.name}"))
            jobs.append(CaseJob.of(jury, printer, case._replace(solution_args=(path,)), ready[case.name]))
    faults = []
    for (kind, label), result in zip(labels, session.executor.map(jobs), strict=True):
        if _is_too_kind(problem, kind, result):
            faults.append(f"it accepts {label}")
        elif result.verdict is Verdict.JE:
            # The same traceback, for output after output, would bury the rest.
            said = result.evidence.jury_stderr if result.evidence else ""
            shown = said if not any("\n" in fault for fault in faults) else said.rpartition("\n")[2]
            faults.append(f"given {label}, {result.message}" + (":\n" if "\n" in shown else ": ") * bool(said) + shown)
    return len(jobs), faults


def _is_too_kind(problem: Problem, kind: str, result: CaseResult) -> bool:
    """To accept for no points is to reject, and an output that is right up to its last token may earn a part."""
    if result.score == 0 and not problem.scoring.minimise:
        return False
    return result.share == 1 if kind in ("cut", "garbled") else result.share > 0


def _on_standard_streams(protocol: Protocol) -> Protocol:
    """An output that is not where it should be would be rejected before the checker saw it."""
    if isinstance(protocol, TwoSteps | OutputOnly):
        return Batch(protocol.checkers, protocol.compare)
    return protocol._replace(files=("", "")) if isinstance(protocol, Batch | RunTwice) else protocol


def _right_outputs(
    session: Session, problem: Problem, cases: Sequence[Case], ready: Mapping[str, CaseFiles], accepted: Program | None
) -> list[bytes]:
    protocol = problem.protocol
    if isinstance(protocol, Batch | TwoSteps | OutputOnly):
        return [files.read(ready[case.name].answer, 8 * files.MB) if protocol.passes == 1 else b"" for case in cases]
    if accepted is None or (isinstance(protocol, Managed) and protocol.processes > 1):
        return [b""] * len(cases)
    jury, solution = assemble(session, problem)._replace(record=True), session.as_solution(accepted)
    results = session.executor.map(CaseJob.of(jury, solution, case, ready[case.name]) for case in cases)
    return [r.evidence.transcripts[0].solution_start if r.evidence and r.evidence.transcripts else b"" for r in results]


def _wrong_outputs(right: bytes, rng: Random) -> Iterator[tuple[str, bytes]]:
    tokens = right.split()
    if tokens:
        yield "empty", b""
    if len(tokens) > 1:
        yield "cut", right.rstrip()[: -len(tokens[-1])]
        yield "garbled", b" ".join(tokens[:-1]) + b" \xff\x00?\n"
    yield "junk", rng.randbytes(200)
    yield "a huge number as", b"-" + b"9" * 5000 + b"\n"
