"""Judges one solution on one case, inside a worker."""

import os
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError, describe_os_error
from harness.judging.evidence import excerpt
from harness.judging.inputs import CaseFiles
from harness.judging.jury import Juror, Jury
from harness.model.facts import Run, Stop, Transcript
from harness.model.programs import Program, Words
from harness.model.results import CaseResult, Evidence, Ruling
from harness.model.tests import Case
from harness.model.verdict import Verdict
from harness.process.batch import Output, run_batch
from harness.process.child import Launch
from harness.process.dialogue import run_dialogue
from harness.process.station import Station
from harness.programs.conventions import CONVENTIONS, Paths
from harness.rules import compare, verdicts
from harness.text import decode, last_lines

HEAD_BYTES = 64 * 1024
RECORDED_HEAD_BYTES = files.MB
_STDERR_LINES = 20
_parse_flags = cache(compare.parse_flags)


class _Pass(NamedTuple):
    ruling: Ruling
    run: Run
    output: Output | None = None
    transcript: Transcript | None = None


class CaseJob(NamedTuple):
    jury: Jury
    solution: Program
    ready: CaseFiles
    solution_args: Words = ()
    checker_args: Words = ()
    provided: str = ""

    @classmethod
    def of(cls, jury: Jury, solution: Program, case: Case, ready: CaseFiles) -> "CaseJob":
        return cls(jury, solution, ready, case.solution_args, case.checker_args, case.files)

    def run(self, station: Station) -> CaseResult:
        try:
            return self._judge(station)
        except (JudgeError, OSError) as error:
            station.end_all()
            return CaseResult(Verdict.JE, describe_os_error(error) if isinstance(error, OSError) else str(error))

    def _judge(self, station: Station) -> CaseResult:
        has_jury_program = self.jury.checkers or self.jury.interactor
        feedback = station.fresh_folder("feedback") if has_jury_program else ""
        paths = Paths(self.ready.input, self.ready.answer, feedback, f"{feedback}/interactor-output")
        passes: list[_Pass] = []
        while True:
            station.scratch.reset(self.solution.links, self.provided)
            interactor = self.jury.interactor
            passes.append(self._talk(station, interactor, paths) if interactor else self._batch(station, paths))
            ruling = passes[-1].ruling
            if self.jury.passes == 1 or not os.path.exists(next_input := f"{feedback}/nextpass.in"):
                break
            if ruling.verdict is Verdict.WA:
                ruling = Ruling(Verdict.JE, "the jury program rejected the output but asked for another pass")
            elif ruling.verdict is Verdict.AC and len(passes) == self.jury.passes:
                ruling = Ruling(Verdict.JE, f"the jury program asked for more than {self.jury.passes} passes")
            if ruling.verdict is not Verdict.AC:
                break
            paths = paths._replace(input=f"{station.folder}/pass.in")
            os.replace(next_input, paths.input)
        return self._result(ruling, passes, paths)

    def _result(self, ruling: Ruling, passes: list[_Pass], paths: Paths) -> CaseResult:
        if len(passes) > 1 and ruling.verdict is not Verdict.AC:
            ruling = ruling._replace(message=f"in pass {len(passes)}: {ruling.message}")
        evidence = None
        if ruling.verdict is not Verdict.AC:
            evidence = self._evidence(ruling, passes, paths)
            if self.jury.confined:
                ruling = verdicts.with_sandbox_hint(ruling, evidence.stderr + evidence.output + ruling.message)
        elif self.jury.record:
            evidence = Evidence(transcripts=tuple(each.transcript for each in passes if each.transcript))
        figures = zip(*((each.run.cpu_s, each.run.wall_s, each.run.memory_mb) for each in passes), strict=True)
        cpu_s, wall_s, memory_mb = map(max, figures)
        return CaseResult(
            ruling.verdict, ruling.message, cpu_s, wall_s, memory_mb, ruling.score, ruling.fraction, evidence
        )

    def _launch_solution(self) -> Launch:
        return Launch(self.solution, self.jury.limits, self.solution_args, True, self.jury.confined)

    def _launch_juror(self, juror: Juror, args: Words) -> Launch:
        env = () if self.jury.seed is None else (("JUDGE_SEED", str(self.jury.seed)),)
        return Launch(juror.program, self.jury.limits.for_jury(), (*args, *juror.args, *self.checker_args), env=env)

    def _ruling_of(self, role: str, juror: Juror, run: Run, paths: Paths) -> Ruling:
        ruling = None if run.stop else CONVENTIONS[juror.convention].read(run, paths, juror.full_points)
        return ruling or verdicts.jury_failure(role, run, self.jury.limits.for_jury())

    def _batch(self, station: Station, paths: Paths) -> _Pass:
        run, output = run_batch(station, self._launch_solution(), paths.input, name="output")
        ruling = verdicts.failure(run, self.jury.limits, self.solution)
        if ruling is None and self.jury.checkers:
            ruling = self._check(station, paths._replace(output=output.as_file()))
        elif ruling is None:
            options = _parse_flags((*self.jury.compare, *self.checker_args))
            ruling = compare.compare(output.chunks, lambda: files.chunks(paths.answer), options)
        return _Pass(ruling, run, output)

    def _check(self, station: Station, paths: Paths) -> Ruling:
        for checker in self.jury.checkers:
            launch = self._launch_juror(checker, CONVENTIONS[checker.convention].checker_args(paths))
            ruling = self._ruling_of("checker", checker, run_batch(station, launch, paths.output)[0], paths)
            if ruling.verdict is not Verdict.AC:
                break
        return ruling

    def _talk(self, station: Station, interactor: Juror, paths: Paths) -> _Pass:
        said: list[Ruling] = []

        def is_content(run: Run) -> bool:
            if run.stop not in (Stop.DISMISSED, Stop.DEADLOCK):
                said.append(self._ruling_of("interactor", interactor, run, paths))
            return bool(said) and said[0].verdict is Verdict.AC

        launch = self._launch_juror(interactor, CONVENTIONS[interactor.convention].interactor_args(paths))
        kept = RECORDED_HEAD_BYTES if self.jury.record else HEAD_BYTES
        dialogue = run_dialogue(station, self._launch_solution(), launch, is_content, kept, self.jury.pty)
        ruling = verdicts.dialogue_ruling(dialogue, said[0] if said else None, self.jury.limits, self.solution)
        if ruling.verdict is Verdict.AC and self.jury.checkers:
            open(paths.output, "ab").close()
            interactors_share, ruling = ruling.fraction, self._check(station, paths)
            if ruling.verdict is Verdict.AC and ruling.fraction is None:
                ruling = ruling._replace(fraction=interactors_share)
        return _Pass(ruling, dialogue.solution, transcript=dialogue.transcript)

    def _evidence(self, ruling: Ruling, passes: list[_Pass], paths: Paths) -> Evidence:
        output, explicit = passes[-1].output, ""
        if self.jury.interactor:
            with suppress(FileNotFoundError):
                explicit = decode(files.read(f"{paths.feedback}/explicit.in", files.MB))
        return Evidence(
            excerpt(files.chunks(paths.input)),
            excerpt(files.chunks(paths.answer), ruling.line) if output else "",
            excerpt(output.chunks(), ruling.line) if output else "",
            last_lines(decode(passes[-1].run.stderr), _STDERR_LINES),
            last_lines(ruling.jury_stderr, _STDERR_LINES),
            tuple(each.transcript for each in passes if each.transcript),
            explicit,
        )
