"""Replays the sample dialogues that an author wrote against the real interactor."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from harness import files, kit
from harness.authoring.samples import written_lines
from harness.authoring.verify import dialogue_player
from harness.authoring.verify.findings import Finding
from harness.errors import UsageError
from harness.formats import transcripts
from harness.formats.transcripts import INTERACTOR, NEXT_PASS, TranscriptLine
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury_builder import build_jury
from harness.judging.session import Session
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.programs import Source
from harness.model.results import CaseResult
from harness.model.task_types import InteractiveTask
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.text import plural, quote


def check_dialogues(
    session: Session, problem: Problem, case_files: Mapping[str, CaseFiles]
) -> Iterator[Finding]:
    """Checks that the interactor says what each dialogue has, and then accepts."""
    cases = [case for case in problem.tests.cases.values() if case.interaction]
    is_own = isinstance(problem.origin, WorkspaceOrigin)
    if not isinstance(problem.task_type, InteractiveTask):
        if cases and is_own:
            text = "no interactor can replay these dialogues"
            yield Finding("warning", text, [case.name for case in cases])
        return
    if is_own:
        yield from _check_placement(problem)
    if not cases:
        return

    faults = list(_replay(session, problem, cases, case_files))
    if not faults:
        count = plural(len(cases), "sample dialogue")
        yield Finding("ok", f"the interactor plays and accepts {count}")
        return
    # A package's dialogue need not belong to the input of the same name.
    text = "some sample dialogues are not the interactor's"
    yield Finding("failed" if is_own else "warning", text, faults)


def _check_placement(problem: Problem) -> Iterator[Finding]:
    tests = problem.tests
    samples = {ref.case for ref in tests.refs() if tests.is_sample(ref)}
    written = {name for name, case in tests.cases.items() if case.interaction}
    if samples and samples.isdisjoint(written):
        text = "teams see no sample, since none of these has an 'interaction:'"
        yield Finding("warning", text, sorted(samples))
    if written - samples:
        text = "teams do not see these dialogues, since their cases are no samples"
        yield Finding("warning", text, sorted(written - samples))


def _replay(
    session: Session,
    problem: Problem,
    cases: Sequence[Case],
    case_files: Mapping[str, CaseFiles],
) -> Iterator[str]:
    """Yields what is wrong with each dialogue, if anything."""
    folder = f"{session.folder}/dialogues"
    os.makedirs(folder, exist_ok=True)
    jury = build_jury(session, problem)._replace(record=True, pty=False)
    source = Source(dialogue_player.__file__)
    player = session.programs.jury_program(source, reads=(folder,))

    for number, case in enumerate(cases):
        try:
            lines = written_lines(case)
        except UsageError as error:
            yield f"{case.name}: {error}"
            continue
        path = f"{folder}/{number}"
        files.write(path, transcripts.render(lines))
        paths = case_files[case.name]
        job = CaseJob.of(jury, player, case._replace(solution_args=(path,)), paths)
        (result,) = session.executor.map([job])
        fault = _first_difference(problem, lines, result) or _rejection(result)
        if fault:
            yield f"{case.name}: {fault}"


def _first_difference(
    problem: Problem, written: list[TranscriptLine], result: CaseResult
) -> str:
    """Compares what the interactor said with what the dialogue has it say."""
    played = []
    if result.evidence:
        played = transcripts.lines_of(result.evidence.transcripts)
    for expected, actual in zip_longest(_jury_lines(written), _jury_lines(played)):
        if expected is None:
            return f"after its end, the interactor goes on with {_shown(actual[1])}"
        number, line = expected
        place = f"line {number} has {_shown(line)}"
        if actual is None:
            if result.verdict is Verdict.AC:
                return f"{place}, but the interactor has ended"
            return f"{place}, but before that {_rejection(result)}"
        _, said = actual
        if said.kind != line.kind or said.text.split() != line.text.split():
            return f"{place}, but the interactor says {_shown(said)}{_advice(problem)}"
    return ""


def _jury_lines(lines: list[TranscriptLine]) -> list[tuple[int, TranscriptLine]]:
    """The interactor's lines and the ends of passes, each with its number."""
    return [
        (number, line)
        for number, line in transcripts.numbered(lines)
        if line.kind == NEXT_PASS or (line.kind == INTERACTOR and line.text.strip())
    ]


def _shown(line: TranscriptLine) -> str:
    if line.kind == NEXT_PASS:
        return "a new pass"
    return quote(line.text.strip())


def _advice(problem: Problem) -> str:
    interactor = problem.task_type.programs[0].source.path
    if os.path.isfile(interactor) and b".secret(" in files.read(interactor):
        return f"; a first line '{kit.PIN_PREFIX} VALUE' in the input fixes its secret"
    return ""


def _rejection(result: CaseResult) -> str:
    if result.verdict is Verdict.AC:
        return ""
    first_line = result.message.partition("\n")[0]
    return f"it gets {result.verdict}: {first_line}"
