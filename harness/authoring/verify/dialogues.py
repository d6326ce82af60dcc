"""Replays the sample dialogues that an author wrote against the real interactor."""

import os
from collections.abc import Iterator, Mapping, Sequence

from harness import files, kit
from harness.authoring.samples import written_lines
from harness.authoring.verify import dialogue_player
from harness.authoring.verify.findings import Finding
from harness.errors import UsageError
from harness.formats import transcripts
from harness.formats.transcripts import INTERACTOR, NEXT_PASS, TranscriptLine
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.jury_builder import build_jury
from harness.judging.session import Session
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.programs import Program, Source
from harness.model.results import CaseResult
from harness.model.task_types import InteractiveTask
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.text import decode, plural, quote

_MAX_BRANCHES = 200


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
    # It runs in a solution's place, and that launcher has no warm forks.
    player = player._replace(python_files=())

    for number, case in enumerate(cases):
        try:
            lines = written_lines(case)
        except UsageError as error:
            yield f"{case.name}: {error}"
            continue
        path = f"{folder}/{number}"
        files.write(path, transcripts.render(lines))
        with_script = case._replace(solution_args=(path,))
        job = _DialogueJob(jury, player, with_script, case_files[case.name], lines)
        (fault,) = session.executor.map([job])
        if fault:
            yield f"{case.name}: {fault}"


class _Difference(NamedTuple):
    """Where a run departs from the written dialogue."""

    lines_matched: int
    message: str


class _DialogueJob(NamedTuple):
    """Returns why the interactor cannot play a dialogue, or "" if it can.

    A kit interactor with a secret has a choice of replies, and the author may have
    written any of them. So its branches are tried, as in an exhaustive search.
    """

    jury: BuiltJury
    player: Program
    case: Case
    case_files: CaseFiles
    lines: list[TranscriptLine]

    def run(self, worker: Worker) -> str:
        differences: list[_Difference] = []
        branch: list[int] | None = []
        is_sampled = False
        while branch is not None and len(differences) < _MAX_BRANCHES:
            jury = self._on_branch(branch)
            job = CaseJob.of(jury, self.player, self.case, self.case_files)
            difference = _first_difference(self.lines, job.run(worker))
            if difference is None:
                return ""
            differences.append(difference)
            log = _branch_log(worker)
            is_sampled = is_sampled or any("sampled" in fields[2:3] for fields in log)
            branch = _next_branch(branch, log)

        message = max(differences, key=lambda found: found.lines_matched).message
        if branch is not None or is_sampled:
            message += (
                "\nNot every secret was tried; "
                f"a first line '{kit.PIN_PREFIX} VALUE' in the input fixes one."
            )
        return message

    def _on_branch(self, branch: list[int]) -> BuiltJury:
        source = self.jury.task_type.programs[0].source
        interactor = self.jury.programs[source]
        variable = f"{kit.BRANCH_VARIABLE}={' '.join(map(str, branch))}"
        interactor = interactor._replace(env=(*interactor.env, variable))
        return self.jury._replace(programs={**self.jury.programs, source: interactor})


def _branch_log(worker: Worker) -> list[list[str]]:
    path = f"{worker.feedback}/{kit.BRANCH_LOG}"
    if not files.is_plain_file(path):
        return []
    return [line.split("\t") for line in decode(files.read(path)).splitlines()]


def _next_branch(branch: list[int], log: list[list[str]]) -> list[int] | None:
    """Takes the next alternative at the last choice that has one left, if any has."""
    alternatives = [int(fields[1]) for fields in log if fields[0] == "choice"]
    taken = branch + [0] * len(alternatives)
    for depth in reversed(range(len(alternatives))):
        if taken[depth] + 1 < alternatives[depth]:
            return [*taken[:depth], taken[depth] + 1]
    return None


def _first_difference(
    written: list[TranscriptLine], result: CaseResult
) -> _Difference | None:
    """Compares what the interactor said and ruled with what the dialogue has."""
    played = []
    if result.evidence:
        played = transcripts.lines_of(result.evidence.transcripts)
    said = [line for _, line in _jury_lines(played)]
    expected = _jury_lines(written)

    for index, (number, line) in enumerate(expected):
        place = f"line {number} has {_shown(line)}"
        if index == len(said):
            if result.verdict is Verdict.ILE:
                return _Difference(index, f"{place}, but the interactor waits to read")
            cause = _rejection(result) or "the interactor ends"
            return _Difference(index, f"{place}, but before that {cause}")
        reply = said[index]
        if reply.kind != line.kind or reply.text.split() != line.text.split():
            message = f"{place}, but the interactor says {_shown(reply)}"
            return _Difference(index, message)
    if len(said) > len(expected):
        extra = _shown(said[len(expected)])
        return _Difference(len(expected), f"the interactor goes on with {extra}")
    if result.verdict is not Verdict.AC:
        return _Difference(len(expected), _rejection(result))
    return None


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


def _rejection(result: CaseResult) -> str:
    if result.verdict is Verdict.AC:
        return ""
    first_line = result.message.partition("\n")[0]
    return f"it gets {result.verdict}: {first_line}"
