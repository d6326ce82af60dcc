"""Judges one solution on one case, inside a worker."""

import os
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError, describe_os_error, is_machine_fault
from harness.formats.casetext import unseen_blanks
from harness.judging.conventions import Paths
from harness.judging.evidence import excerpt, excerpt_around, last_words
from harness.judging.jury import Jury
from harness.judging.protocols import batch
from harness.judging.protocols.meeting import Meeting, Pass
from harness.model.facts import Transcript
from harness.model.programs import Program, Words
from harness.model.protocol import Batch, Dialogue, Driven, Managed, OutputOnly, RunTwice, TwoSteps
from harness.model.results import CaseResult, Difference, Evidence, Ruling
from harness.model.tests import Case, Stored
from harness.model.verdict import Verdict
from harness.process.watch.batch import Output
from harness.process.watch.spawn import Account
from harness.process.watch.worker import Worker
from harness.rules import compare, verdicts
from harness.rules.diagnosis import diagnose
from harness.store.digests import key_of
from harness.text import decode
from harness.workers.shared import Shared

_ELSEWHERE = Stored("")
_figures = attrgetter("cpu_s", "wall_s", "memory_mb")


class CaseFiles(NamedTuple):
    """A case's input and answer, as finished files."""

    input: str
    answer: str
    answered: bool = True  # otherwise the answer is only an empty stand-in


def without_data(case: Case) -> Case:
    """For a worker, which has its files."""
    return case._replace(input=_ELSEWHERE, answer=None, validations=())


class CaseJob(NamedTuple):
    """Gives JE, and raises nothing, when the jury or the harness fails."""

    sides: Shared[tuple[Jury, Program]]
    case: Case
    ready: CaseFiles

    @classmethod
    def of(cls, jury: Jury, solution: Program, case: Case, ready: CaseFiles) -> "CaseJob":
        return cls(Shared((jury, solution)), without_data(case), ready)

    def run(self, worker: Worker) -> CaseResult:
        try:
            meeting = self.meeting(worker)
        except (JudgeError, OSError) as error:
            return judge_error(worker, error)
        return self.conclude(meeting)

    def conclude(self, meeting: Meeting) -> CaseResult:
        try:
            return _judge(meeting)
        except (JudgeError, OSError) as error:
            return judge_error(meeting.worker, error)

    def meeting(self, worker: Worker) -> Meeting:
        return self.meeting_in(worker, "feedback")

    def meeting_in(self, worker: Worker, folder: str) -> Meeting:
        """The jury's programs leave their findings in the worker's folder of this name."""
        jury, solution = self.sides.value
        feedback = f"{worker.folder}/{folder}"
        if jury.programs:
            # The first time, it starts while this worker imports and prepares.
            worker.launcher(Account.JURY, for_script=any(each.script for each in jury.programs.values()))
            worker.fresh_folder(folder)
        return Meeting(
            worker=worker,
            jury=jury,
            solution=solution,
            case=self.case,
            paths=Paths(
                input=self.ready.input,
                answer=self.ready.answer,
                feedback=feedback,
                output=f"{feedback}/interactor-output",
            ),
            answered=self.ready.answered,
            kept=jury.keep and _new_folder(jury.keep),
        )


def judge_error(worker: Worker, error: JudgeError | OSError) -> CaseResult:
    """Also ends whatever the worker has running."""
    worker.end_all()
    message = describe_os_error(error) if isinstance(error, OSError) else str(error)
    return CaseResult(Verdict.JE, message, machine_fault=is_machine_fault(error))


def judge_passes(meeting: Meeting) -> list[Pass]:
    match protocol := meeting.jury.protocol:
        case Batch():
            return [batch.judge_pass(meeting, protocol)]
        case Dialogue():
            from harness.judging.protocols import dialogue

            return [dialogue.judge_pass(meeting, protocol)]
        case Driven():
            from harness.judging.protocols import driven

            return driven.judge_passes(meeting, protocol)
        case Managed():
            from harness.judging.protocols import managed

            return [managed.judge_pass(meeting, protocol)]
        case RunTwice() | TwoSteps():
            from harness.judging.protocols import twice

            if isinstance(protocol, RunTwice):
                return twice.judge_runs(meeting, protocol)
            return twice.judge_steps(meeting, protocol)
        case OutputOnly():
            from harness.judging.protocols import output_only

            return [output_only.judge_pass(meeting, protocol)]


def _judge(meeting: Meeting) -> CaseResult:
    most, next_input = meeting.jury.protocol.passes, f"{meeting.paths.feedback}/nextpass.in"
    passes: list[Pass] = []
    while True:
        passes += judge_passes(meeting)
        ruling = passes[-1].ruling
        if most == 1 or not os.path.exists(next_input):
            break
        if ruling.verdict is Verdict.WA:
            ruling = Ruling(Verdict.JE, "the jury program rejected the output but asked for another pass")
        elif ruling.verdict is Verdict.AC and len(passes) == most:
            ruling = Ruling(Verdict.JE, f"the jury program asked for more than {most} passes")
        if ruling.verdict is not Verdict.AC:
            break
        meeting = meeting._replace(paths=meeting.paths._replace(input=f"{meeting.worker.folder}/pass.in"))
        os.replace(next_input, meeting.paths.input)
    return _result(meeting, ruling, passes)


def _result(meeting: Meeting, ruling: Ruling, passes: list[Pass]) -> CaseResult:
    if meeting.kept:
        passes = _keep(meeting, passes)
    ruling, warning = diagnose(ruling, passes[-1].run, meeting.solution)
    if len(passes) > 1 and ruling.verdict is not Verdict.AC:
        ruling = ruling._replace(message=f"in pass {len(passes)}: {ruling.message}")
    evidence = None
    if ruling.verdict is not Verdict.AC:
        evidence = _evidence(meeting, ruling, passes)
        if meeting.solution.access:
            said = evidence.stderr + evidence.output + ruling.message
            ruling = verdicts.with_sandbox_hint(ruling, said)
        ruling = _with_note_on_blanks(meeting, ruling)
    elif meeting.jury.show or passes[-1].unchecked:
        evidence = _evidence(meeting, ruling, passes)
    elif meeting.jury.record:
        evidence = Evidence(transcripts=_transcripts(passes))
    cpu_s, wall_s, memory_mb = map(max, zip(*[_figures(each.run) for each in passes], strict=True))
    return CaseResult(
        verdict=ruling.verdict,
        message=ruling.message,
        cpu_s=cpu_s,
        wall_s=wall_s,
        memory_mb=memory_mb,
        score=ruling.score,
        fraction=ruling.fraction,
        evidence=evidence,
        warning=warning,
        unchecked=passes[-1].unchecked,
        unconfirmed=passes[-1].unchecked and isinstance(meeting.jury.protocol, Driven),
        dialogue="" if meeting.case.run is None else _digest_of(_transcripts(passes)),
        kept=meeting.kept,
        phrases=_phrases_in(f"{meeting.paths.feedback}/judgemessage.txt", meeting.jury.phrases),
    )


def _with_note_on_blanks(meeting: Meeting, ruling: Ruling) -> Ruling:
    if not meeting.case.keeps_blanks or ruling.verdict is Verdict.JE:
        return ruling
    blanks = unseen_blanks(files.chunks(meeting.paths.input))
    return ruling._replace(message=f"{ruling.message}\nNote that {blanks}.") if blanks else ruling


def _new_folder(parent: str) -> str:
    os.makedirs(folder := f"{parent}/{files.unique_name('')}")
    return folder


def _keep(meeting: Meeting, passes: list[Pass]) -> list[Pass]:
    """Names each file by the extension that it will have, and returns the passes cut down for the reports."""
    from harness.process.relay.recorder import shortened

    folder, output = meeting.kept, passes[-1].output
    files.write(f"{folder}/in", files.chunks(meeting.paths.input))
    if meeting.answered:
        files.write(f"{folder}/ans", files.chunks(meeting.paths.answer))
    said = (each.solution_start for each in _transcripts(passes))
    files.write(f"{folder}/out", output.chunks() if output else said)
    open(f"{folder}/err", "ab").close()
    return [each._replace(transcripts=tuple(shortened(one, files.MB) for one in each.transcripts)) for each in passes]


def _transcripts(passes: list[Pass]) -> tuple[Transcript, ...]:
    return tuple(transcript for each in passes for transcript in each.transcripts)


def _digest_of(transcripts: tuple[Transcript, ...]) -> str:
    """Each side is taken whole, since where the pipes cut its messages is a matter of timing."""
    sides = []
    for transcript in transcripts:
        chunks = (*transcript.head, *transcript.tail)
        sides.append(b"".join(data for by_solution, _, data in chunks if by_solution))
        sides.append(b"".join(data for by_solution, _, data in chunks if not by_solution))
    return key_of(sides)


def _phrases_in(path: str, phrases: Words) -> Words:
    if not phrases or not os.path.isfile(path) or not os.path.getsize(path):
        return ()
    import mmap

    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as message:
        return tuple(phrase for phrase in phrases if message.find(phrase.encode()) >= 0)


def _evidence(meeting: Meeting, ruling: Ruling, passes: list[Pass]) -> Evidence:
    output, paths, explicit = passes[-1].output, meeting.paths, ""
    if isinstance(meeting.jury.protocol, Dialogue):
        with suppress(FileNotFoundError):
            explicit = decode(files.read(f"{paths.feedback}/explicit.in", files.MB))
    evidence = Evidence(
        input=excerpt(files.chunks(passes[-1].handed or paths.input)),
        stderr=last_words(decode(passes[-1].run.stderr)),
        jury_stderr=last_words(ruling.jury_stderr),
        # After a dialogue, a run that only reads and writes is explained by its output.
        transcripts=_transcripts(passes) if not output or meeting.jury.record else (),
        explicit_input=explicit,
    )
    return _with_output(evidence, meeting, ruling, output) if output else evidence


def _with_output(evidence: Evidence, meeting: Meeting, ruling: Ruling, output: Output) -> Evidence:
    answer = partial(files.chunks, meeting.paths.answer)
    difference = ruling.difference
    if difference is None and ruling.verdict is Verdict.WA and os.path.getsize(meeting.paths.answer):
        # A checker does not say where it found its fault.
        difference = compare.compare(output.chunks, answer, compare.Options(case_sensitive=True)).difference
    if difference is None:
        return evidence._replace(expected=excerpt(answer()), output=excerpt(output.chunks()))
    expected, in_expected = excerpt_around(answer(), difference.answer)
    got, in_got = excerpt_around(output.chunks(), difference.output)
    return evidence._replace(expected=expected, output=got, difference=Difference(output=in_got, answer=in_expected))
