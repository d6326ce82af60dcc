"""What every shape of task needs to start the two sides, and to hear the jury."""

import os
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError
from harness.judging.conventions import CONVENTIONS, Outcome, Paths
from harness.judging.jury import Jury
from harness.model.facts import Run, Transcript
from harness.model.programs import Program, Words
from harness.model.protocol import JuryProgram
from harness.model.results import Ruling
from harness.model.tests import Case
from harness.model.verdict import Verdict
from harness.process.watch.batch import Output, run_batch
from harness.process.watch.spawn import Account, Spawn
from harness.process.watch.worker import Worker
from harness.rules import verdicts

_NO_ANSWER = "the checker needs an answer, and there is none; give 'answer:', or name a 'reference:' in config.yaml"


class Pass(NamedTuple):
    """How one run of the solution went."""

    ruling: Ruling
    run: Run
    output: Output | None = None
    transcript: Transcript | None = None


class Meeting(NamedTuple):
    """One solution and the jury, on one case, in one worker."""

    worker: Worker
    jury: Jury
    solution: Program
    case: Case
    paths: Paths
    answered: bool = True  # otherwise the answer file is only an empty stand-in

    def solution_spawn(self) -> Spawn:
        return Spawn(
            program=self.solution,
            allowance=self.jury.limits.for_solution(),
            args=self.case.solution_args,
            account=Account.SOLUTION,
            links=self.solution.links,
            provided=self.case.files,
        )

    def jury_spawn(self, program: JuryProgram, paths: Words, extra: Words) -> Spawn:
        """It starts among the solution's files, as the package format has it."""
        return Spawn(
            program=self.jury.programs[program.source],
            allowance=self.jury.limits.for_jury(),
            args=(*paths, *extra),
            env=() if self.jury.seed is None else (("JUDGE_SEED", str(self.jury.seed)),),
            links=self.solution.files,
            writable=(self.worker.feedback,),
        )

    def extra_args(self, role: str, program: JuryProgram, of_case: Words) -> Words:
        try:
            return CONVENTIONS[program.convention].extra_args((*program.args, *of_case))
        except ValueError as error:
            raise JudgeError(f"the {role} cannot be called: {error}") from None

    def hear(self, role: str, program: JuryProgram, spawn: Spawn, run: Run, stdout: bytes = b"") -> Ruling:
        outcome = Outcome(
            run=run,
            paths=self.paths,
            folder=self.worker.scratch[Account.JURY].path,
            args=spawn.args[3:],
            stdout=stdout,
            full_points=program.full_points,
        )
        ruling = None if run.stop else CONVENTIONS[program.convention].read(outcome)
        return ruling or verdicts.jury_failure(role, run, spawn.allowance, confined=bool(spawn.program.access))

    def check(self, output: str) -> Ruling:
        """Each checker must accept the file."""
        meeting = self._replace(paths=self.paths._replace(output=output))
        for checker in self.jury.protocol.checkers:
            name = os.path.basename(checker.source.path)
            if self.case.checker not in ("", name, os.path.splitext(name)[0]):
                continue
            ruling = meeting._ask(checker)
            if ruling.verdict is Verdict.WA and not self.answered and meeting._misses_answer(checker):
                return Ruling(Verdict.JE, _NO_ANSWER)
            if ruling.verdict is not Verdict.AC:
                break
        return ruling

    def _ask(self, checker: JuryProgram) -> Ruling:
        extra = self.extra_args("checker", checker, self.case.checker_args)
        spawn = self.jury_spawn(checker, CONVENTIONS[checker.convention].checker_args(self.paths), extra)
        run, printed = run_batch(self.worker, spawn, self.paths.output)
        return self.hear("checker", checker, spawn, run, next(printed.chunks(), b"")[: files.CHUNK])

    def _misses_answer(self, checker: JuryProgram) -> bool:
        """It does if it accepts the same output once that is also the answer."""
        if self.jury.protocol.passes > 1:
            return False
        return self._replace(paths=self.paths._replace(answer=self.paths.output))._ask(checker).verdict is Verdict.AC
