"""What every shape of task needs to start the two sides, and to hear the jury."""

import os
import re
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError
from harness.judging.conventions import CONVENTIONS, JuryOutput, JuryPaths
from harness.judging.jury import BuiltJury
from harness.model.facts import DialogueResult, RunResult, Transcript
from harness.model.programs import Program, Words
from harness.model.results import Ruling
from harness.model.task_types import (
    CommunicationTask,
    JuryProgram,
    RunTwiceTask,
    TwoStepsTask,
)
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.monitor.batch import CapturedOutput, run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn
from harness.rules import verdicts

_NO_ANSWER = "the checker needs an answer, and this case has none; give it one, or a reference solution to make one"
_RUNS_PER_SEED = 1_000_000


class PassResult(NamedTuple):
    """How one run of the solution went."""

    ruling: Ruling
    run: RunResult
    output: CapturedOutput | None = None
    transcripts: tuple[Transcript, ...] = ()
    unchecked: bool = False
    handed: str = ""  # the file that it read, if that came from the pass before


class CaseContext(NamedTuple):
    """One solution and the jury, on one case, in one worker."""

    worker: Worker
    jury: BuiltJury
    solution: Program
    case: Case
    paths: JuryPaths
    answered: bool = True  # otherwise the answer file is only an empty stand-in
    kept: str = ""  # the folder for its whole files, if they are wanted
    for_answer: bool = (
        False  # the solution is the reference, and its output is wanted and not checked
    )
    # Its one pass, if that has been run in a series.
    ran: tuple[RunResult, CapturedOutput] | None = None
    talked: tuple[Spawn, DialogueResult] | None = None  # with this interactor
    jury_env: tuple[tuple[str, str], ...] = ()

    def solution_spawn(self) -> Spawn:
        program, task_type = self.solution, self.jury.task_type
        if program.access and (
            task_type.passes > 1
            or isinstance(task_type, CommunicationTask | RunTwiceTask | TwoStepsTask)
        ):
            program = program._replace(access=program.access._replace(isolated=True))
        return Spawn(
            program=program,
            resource_limits=self.jury.limits.for_solution(self.solution.debug),
            args=self.case.solution_args,
            role=Role.SOLUTION,
            links=self.solution.links,
            provided=self.case.files,
            stderr_copy=self.kept and f"{self.kept}/err",
        )

    def jury_spawn(self, program: JuryProgram, paths: Words, extra: Words) -> Spawn:
        """It starts among the solution's files, as the package format has it."""
        built, seed = self.jury.programs[program.source], self.jury.seed
        if self.case.run is not None:
            seed = (seed or 0) * _RUNS_PER_SEED + self.case.run
        case_files = {
            "input": self.paths.input,
            "answer": self.paths.answer,
            "output": self.paths.output,
        }
        shared = {
            name: self.worker.share_with_jury(path, name, built)
            for name, path in case_files.items()
        }
        if program.exact:
            values = shared | {"seed": str(seed or 0)}
            args = tuple(
                re.sub(
                    r"\{(input|answer|output|seed)\}",
                    lambda match: values[match[1]],
                    word,
                )
                for word in extra
            )
        else:
            moved = {case_files[name]: shared[name] for name in case_files}
            args = (*(moved.get(path, path) for path in paths), *extra)
        if program.cwd and built.access:
            built = built._replace(
                access=built.access._replace(trees=(*built.access.trees, program.cwd))
            )
        snapshot = self.solution.origin.snapshot
        solution_files = (
            (snapshot,) if snapshot else tuple(path for _, path in self.solution.files)
        )
        return Spawn(
            program=built,
            resource_limits=self.jury.limits.for_jury(),
            args=args,
            env=self.jury_env
            if seed is None
            else (*self.jury_env, ("JUDGE_SEED", str(seed))),
            links=self.solution.files
            if not built.links or built.origin.snapshot
            else built.links,
            cwd=program.cwd,
            readable=(self.worker.folder, *solution_files),
            writable=(self.worker.feedback,),
        )

    def extra_args(self, role: str, program: JuryProgram, of_case: Words) -> Words:
        try:
            return CONVENTIONS[program.convention].extra_args((*program.args, *of_case))
        except ValueError as error:
            raise JudgeError(f"the {role} cannot be called: {error}") from None

    def hear(
        self,
        role: str,
        program: JuryProgram,
        spawn: Spawn,
        run: RunResult,
        stdout: bytes = b"",
    ) -> Ruling:
        outcome = JuryOutput(
            run=run,
            paths=self.paths,
            folder=self.worker.scratch[Role.JURY].path,
            args=spawn.args[3:],
            stdout=stdout,
            full_points=None if program.absolute_points else program.full_points,
            role=role,
        )
        ruling = None if run.stop else CONVENTIONS[program.convention].read(outcome)
        return ruling or verdicts.jury_failure(
            role, run, spawn.resource_limits, confined=bool(spawn.program.access)
        )

    def check(self, output: str) -> Ruling:
        """Each checker must accept the file."""
        if self.for_answer:
            return Ruling(Verdict.AC)
        context = self._replace(paths=self.paths._replace(output=output))
        for checker in self.jury.task_type.checkers:
            name = os.path.basename(checker.source.path)
            if self.case.checker not in ("", name, os.path.splitext(name)[0]):
                continue
            ruling = context.ask(checker)[0]
            if (
                ruling.verdict is Verdict.WA
                and not self.answered
                and context._misses_answer(checker)
            ):
                return Ruling(Verdict.JE, _NO_ANSWER)
            if ruling.verdict is not Verdict.AC:
                break
        return ruling

    def ask(self, checker: JuryProgram) -> tuple[Ruling, CapturedOutput]:
        """Also what it printed."""
        extra = self.extra_args("checker", checker, self.case.checker_args)
        spawn = self.jury_spawn(
            checker, CONVENTIONS[checker.convention].checker_args(self.paths), extra
        )
        run, printed = run_batch(self.worker, spawn, self.paths.output)
        return self.hear(
            "checker", checker, spawn, run, next(printed.chunks(), b"")[: files.CHUNK]
        ), printed

    def _misses_answer(self, checker: JuryProgram) -> bool:
        """It does if it accepts the same output once that is also the answer."""
        if self.jury.task_type.passes > 1:
            return False
        return (
            self._replace(paths=self.paths._replace(answer=self.paths.output))
            .ask(checker)[0]
            .verdict
            is Verdict.AC
        )
