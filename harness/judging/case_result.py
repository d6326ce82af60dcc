"""Makes the result of a case from its passes: the verdict, figures and evidence."""

import mmap
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from harness import files
from harness.formats.case_text import describe_hidden_blanks
from harness.judging.evidence import excerpt, excerpt_around, stderr_excerpt
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.facts import Chunk, Transcript
from harness.model.programs import Program, Strings
from harness.model.results import CaseResult, Difference, Evidence, Ruling
from harness.model.task_types import InteractiveTask, TestingToolTask
from harness.model.verdict import Verdict
from harness.process.monitor.batch import CapturedOutput
from harness.process.relay.recorder import shorten
from harness.rules import compare, verdicts
from harness.rules.crashes import diagnose, missing_module
from harness.store.digests import key_of
from harness.text import decode


def make_case_result(context: CaseContext, passes: list[PassResult]) -> CaseResult:
    """Return the result of a case. Its last pass decides the verdict."""
    if context.keep_folder:
        _keep_files(context, passes)
        passes = [_with_short_transcripts(result) for result in passes]

    last = passes[-1]
    ruling, warning = diagnose(last.ruling, last.run, context.solution)
    evidence = None
    if ruling.verdict is not Verdict.AC:
        evidence = _collect_evidence(context, ruling, passes)
        ruling = _with_notes_on_failure(context, ruling, evidence, len(passes))
    elif context.jury.show or last.unchecked:
        evidence = _collect_evidence(context, ruling, passes)
    elif context.jury.record:
        evidence = Evidence(transcripts=_transcripts(passes))

    dialogue_digest = ""
    if context.case.run is not None:
        dialogue_digest = _digest(_transcripts(passes))

    has_testing_tool = isinstance(context.jury.task_type, TestingToolTask)
    return CaseResult(
        verdict=ruling.verdict,
        message=ruling.message,
        cpu_s=max([result.run.cpu_s for result in passes]),
        wall_s=max([result.run.wall_s for result in passes]),
        memory_mb=max([result.run.memory_mb for result in passes]),
        score=ruling.score,
        fraction=ruling.fraction,
        evidence=evidence,
        warning=warning,
        unchecked=last.unchecked,
        unconfirmed=last.unchecked and has_testing_tool,
        dialogue_digest=dialogue_digest,
        kept_folder=context.keep_folder,
        matched_messages=_phrases_in_jury_message(context),
    )


def lacks_dialogue(result: CaseResult) -> bool:
    """Whether a failure's dialogue was too long for all of it to be relayed."""
    if result.evidence is None:
        return False
    return any(transcript.was_bypassed for transcript in result.evidence.transcripts)


def with_dialogue_of(recorded: CaseResult, judged: CaseResult) -> CaseResult:
    """Return the judged result with the dialogue of a second run, and any caution."""
    assert judged.evidence
    transcripts = recorded.evidence.transcripts if recorded.evidence else ()
    if not transcripts:
        note = (
            "A second run, made to record this long dialogue, "
            f"ended with {recorded.verdict.value} and does not count. "
            "So a part of the dialogue is missing; --transcripts records every run."
        )
        return judged._replace(message=f"{judged.message}\n{note}".lstrip())

    message = judged.message
    if not _ran_alike(judged, recorded):
        cause = recorded.message.partition("\n")[0]
        note = (
            "This long dialogue is that of a second run, which went differently and "
            f"does not count. It ended with {recorded.verdict.value}: {cause}"
        )
        message = f"{message}\n{note.removesuffix(': ')}".lstrip()
    elif judged.verdict is Verdict.ILE:
        message = recorded.message  # it could also look at the last message
    evidence = judged.evidence._replace(transcripts=transcripts)
    return judged._replace(message=message, evidence=evidence)


def _ran_alike(judged: CaseResult, recorded: CaseResult) -> bool:
    """Whether nothing that is known of two failed runs tells them apart."""
    assert judged.evidence
    assert recorded.evidence
    if judged.verdict is not recorded.verdict:
        return False
    # The messages of these two depend on times, and on what was recorded.
    is_comparable = judged.verdict not in (Verdict.TLE, Verdict.ILE)
    if is_comparable and judged.message != recorded.message:
        return False
    first = judged.evidence.transcripts
    second = recorded.evidence.transcripts
    return len(first) == len(second) and all(map(_begin_alike, first, second))


def _begin_alike(first: Transcript, second: Transcript) -> bool:
    sides = zip(_sides_of(first.head), _sides_of(second.head), strict=True)
    return all(one.startswith(other) or other.startswith(one) for one, other in sides)


def _sides_of(chunks: Sequence[Chunk]) -> list[bytes]:
    """Take each side whole, since where the pipes cut messages depends on timing."""
    of_solution = [data for by_solution, _, data in chunks if by_solution]
    of_jury = [data for by_solution, _, data in chunks if not by_solution]
    return [b"".join(of_solution), b"".join(of_jury)]


def _with_notes_on_failure(
    context: CaseContext, ruling: Ruling, evidence: Evidence, pass_count: int
) -> Ruling:
    if pass_count > 1:
        ruling = ruling._replace(message=f"in pass {pass_count}: {ruling.message}")
    module = _uninstalled_module(context.solution, ruling, evidence)
    if module:
        ruling = verdicts.with_install_hint(ruling, module, context.solution.argv[0])
    elif context.solution.access:
        printed = evidence.stderr + evidence.output + ruling.message
        ruling = verdicts.with_sandbox_hint(ruling, printed)
    if context.case.keeps_blanks and ruling.verdict is not Verdict.JE:
        blanks = describe_hidden_blanks(files.chunks(context.paths.input))
        if blanks:
            ruling = ruling._replace(message=f"{ruling.message}\nNote that {blanks}.")
    return ruling


def _uninstalled_module(solution: Program, ruling: Ruling, evidence: Evidence) -> str:
    """Return the module that a Python solution lacked, unless its sandbox hid that."""
    module = missing_module(evidence.stderr)
    if ruling.verdict is Verdict.JE or not module or not solution.origin.folder:
        return ""
    names = (module, f"{module}.py")
    for path in solution.denied_modules:
        if not set(names).isdisjoint(path.split("/")):
            return ""
    # It may import a neighbour in a way that its text does not show.
    if any(os.path.exists(f"{solution.origin.folder}/{name}") for name in names):
        return ""
    return module


def _collect_evidence(
    context: CaseContext, ruling: Ruling, passes: list[PassResult]
) -> Evidence:
    last = passes[-1]
    given = excerpt(files.chunks(last.input_path or context.paths.input))
    evidence = Evidence(
        input=given.text,
        input_is_cut=given.is_cut,
        stderr=stderr_excerpt(decode(last.run.stderr)),
        jury_stderr=stderr_excerpt(ruling.jury_stderr),
        explicit_input=_explicit_input(context),
    )
    # After a dialogue, a run that only reads and writes is explained by its output.
    if not last.output or context.jury.record:
        evidence = evidence._replace(transcripts=_transcripts(passes))
    if last.output:
        evidence = _with_output(evidence, ruling, last.output, context.paths.answer)
    return evidence


def _explicit_input(context: CaseContext) -> str:
    """Return the input as the interactor has spelled it out, if it has."""
    if isinstance(context.jury.task_type, InteractiveTask):
        with suppress(FileNotFoundError):
            return decode(files.read(f"{context.paths.feedback}/explicit.in", files.MB))
    return ""


def _with_output(
    evidence: Evidence, ruling: Ruling, output: CapturedOutput, answer_path: str
) -> Evidence:
    """Add the output and the answer, from around where they first differ."""
    answer = partial(files.chunks, answer_path)
    difference = ruling.difference
    is_rejected_by_checker = ruling.verdict is Verdict.WA and difference is None
    if is_rejected_by_checker and os.path.getsize(answer_path):
        # A checker does not say where it found its fault.
        options = compare.CompareOptions(case_sensitive=True)
        difference = compare.compare(output.chunks, answer, options).difference

    if difference is None:
        expected = excerpt(answer())
        got = excerpt(output.chunks())
    else:
        expected = excerpt_around(answer(), difference.answer)
        got = excerpt_around(output.chunks(), difference.output)
        difference = Difference(output=got.place, answer=expected.place)
    return evidence._replace(
        expected=expected.text,
        expected_is_cut=expected.is_cut,
        output=got.text,
        output_is_cut=got.is_cut,
        difference=difference,
    )


def _keep_files(context: CaseContext, passes: list[PassResult]) -> None:
    """Save the whole files for --keep, each named by the extension that it will get."""
    folder = context.keep_folder
    files.write(f"{folder}/in", files.chunks(context.paths.input))
    if context.has_answer:
        files.write(f"{folder}/ans", files.chunks(context.paths.answer))
    output = passes[-1].output
    if output:
        files.write(f"{folder}/out", output.chunks())
    else:
        sent = (transcript.solution_start for transcript in _transcripts(passes))
        files.write(f"{folder}/out", sent)
    open(f"{folder}/err", "ab").close()


def _with_short_transcripts(result: PassResult) -> PassResult:
    """For --keep a dialogue is recorded whole, which is too much for the reports."""
    short = [shorten(transcript, files.MB) for transcript in result.transcripts]
    return result._replace(transcripts=tuple(short))


def _transcripts(passes: list[PassResult]) -> tuple[Transcript, ...]:
    return tuple(transcript for result in passes for transcript in result.transcripts)


def _digest(transcripts: tuple[Transcript, ...]) -> str:
    sides = []
    for transcript in transcripts:
        sides += _sides_of((*transcript.head, *transcript.tail))
    return key_of(sides)


def _phrases_in_jury_message(context: CaseContext) -> Strings:
    """Return those of the phrases that expectations ask for which the message holds."""
    phrases = context.jury.phrases
    if not phrases:
        return ()
    path = f"{context.paths.feedback}/judgemessage.txt"
    if not os.path.isfile(path) or not os.path.getsize(path):
        return ()
    with (
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as message,
    ):
        return tuple(phrase for phrase in phrases if message.find(phrase.encode()) >= 0)
