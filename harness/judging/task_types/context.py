"""What every task type needs: how to start each program, and to read its verdict."""

import os
import re

from harness import files
from harness.errors import JudgeError
from harness.judging.conventions import CONVENTIONS, JuryKind, JuryOutput, JuryPaths
from harness.judging.jury import BuiltJury
from harness.model.facts import RunResult, Transcript
from harness.model.programs import Program, StringPairs, Strings
from harness.model.results import Ruling
from harness.model.task_types import (
    JuryProgram,
)
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.monitor.batch import CapturedOutput, run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import LinkSettings, Role, Spawn
from harness.records import NamedTuple
from harness.rules import verdicts

_NO_ANSWER = (
    "the checker needs an answer, and this case has none; "
    "give it one, or a reference solution to make one"
)
_RUNS_PER_SEED = 1_000_000
_PLACEHOLDER = r"\{(input|answer|output|seed)\}"
_PATHS_IN_CALL = 3  # before a checker's or an interactor's extra arguments
# How much of the start of a dialogue is kept: to explain a failure, and to be saved.
_TRANSCRIPT_BYTES = 64 * 1024
_SAVED_TRANSCRIPT_BYTES = files.MB


class PassResult(NamedTuple):
    """One run of the solution on a case, and the ruling on it."""

    ruling: Ruling
    run: RunResult
    output: CapturedOutput | None = None
    transcripts: tuple[Transcript, ...] = ()
    unchecked: bool = False  # it ran cleanly, but nothing says that it is right
    input_path: str = ""  # if it read what the pass before made, and not the case


class CaseContext(NamedTuple):
    """One solution and the jury, on one case, in one worker.

    The reference makes an answer through the same context, with `for_answer`. The
    answer is then the last pass's `output`, or else the file `paths.output`.
    """

    worker: Worker
    jury: BuiltJury
    solution: Program
    case: Case
    paths: JuryPaths
    has_answer: bool = True  # otherwise the answer file is only an empty stand-in
    keep_folder: str = ""  # for the case's whole files, if they are wanted
    # The solution is the reference, whose output is wanted and is not checked.
    for_answer: bool = False
    # The solution's run, if that has been made already as part of a series.
    finished_run: tuple[RunResult, CapturedOutput] | None = None
    jury_env: StringPairs = ()
    # The case has its verdict, and this run is made only to record its dialogue.
    is_second_run: bool = False

    def with_paths(self, **paths: str) -> "CaseContext":
        """Return the context with some of its `paths` replaced."""
        return self._replace(paths=self.paths._replace(**paths))

    # Starting the programs.

    def solution_spawn(self) -> Spawn:
        """Return how the solution is started."""
        program = self.solution
        if program.access and self.jury.task_type.traits.runs_more_than_once:
            program = program._replace(access=program.access._replace(isolated=True))
        return Spawn(
            program=program,
            resource_limits=self.jury.limits.for_solution(program.debug),
            args=self.case.solution_args,
            role=Role.SOLUTION,
            links=program.links,
            provided=self.case.files,
            stderr_copy=f"{self.keep_folder}/err" if self.keep_folder else "",
        )

    def jury_spawn(self, program: JuryProgram, paths: Strings, extra: Strings) -> Spawn:
        """Return how a jury program is started, with these paths and extra arguments.

        It starts among the solution's files, as the package format has it.
        """
        built = self.jury.programs[program.source]
        if program.args_are_complete:
            args = self._fill_placeholders(extra, built)
        else:
            args = (*self._share_with_jury(paths, built), *extra)

        if program.cwd and built.access:
            trees = (*built.access.trees, program.cwd)
            built = built._replace(access=built.access._replace(trees=trees))
        env = self.jury_env
        seed = self._jury_seed()
        if seed is not None:
            env = (*env, ("JUDGE_SEED", str(seed)))
        links = self.solution.files
        if built.links and not built.origin.snapshot:
            links = built.links
        return Spawn(
            program=built,
            resource_limits=self.jury.limits.for_jury(),
            args=args,
            env=env,
            links=links,
            cwd=program.cwd,
            readable=(self.worker.folder, *self._solution_sources()),
            writable=(self.worker.feedback,),
        )

    def link_settings(self) -> LinkSettings:
        """Return how the relay carries and records a dialogue."""
        output_limit = self.jury.limits.output_mb * files.MB
        transcript_bytes = _TRANSCRIPT_BYTES
        if self.jury.keep:
            transcript_bytes = 2 * output_limit
        elif self.jury.record:
            transcript_bytes = _SAVED_TRANSCRIPT_BYTES
        return LinkSettings(
            transcript_bytes=transcript_bytes,
            output_limit=output_limit,
            terminal=self.jury.pty,
            may_bypass=not (self.jury.pty or self._needs_every_dialogue()),
        )

    def _needs_every_dialogue(self) -> bool:
        """Whether the dialogue will be read even if the solution passes."""
        jury = self.jury
        is_compared = self.case.run is not None  # with those of the other runs
        is_shown = jury.record or jury.show or bool(jury.keep)
        return is_compared or is_shown or self.is_second_run

    def _jury_seed(self) -> int | None:
        if self.case.run is None:
            return self.jury.seed
        seed = self.jury.seed or 0
        return seed * _RUNS_PER_SEED + self.case.run

    def _solution_sources(self) -> Strings:
        if self.solution.origin.snapshot:
            return (self.solution.origin.snapshot,)
        return tuple(path for _, path in self.solution.files)

    def _share_with_jury(self, paths: Strings, built: Program) -> list[str]:
        """Replace the paths of the case's files by ones that the program may read."""
        names = {
            self.paths.input: "input",
            self.paths.answer: "answer",
            self.paths.output: "output",
        }
        shared = {
            path: self.worker.share_with_jury(path, name, built)
            for path, name in names.items()
            if path in paths
        }
        return [shared.get(path, path) for path in paths]

    def _fill_placeholders(self, args: Strings, built: Program) -> Strings:
        def value_of(match: re.Match[str]) -> str:
            name = match[1]
            if name == "seed":
                return str(self._jury_seed() or 0)
            return self.worker.share_with_jury(getattr(self.paths, name), name, built)

        return tuple(re.sub(_PLACEHOLDER, value_of, arg) for arg in args)

    # Getting a ruling.

    def check(self, output: str) -> Ruling:
        """Run the case's checkers on an output file. Each must accept it."""
        if self.for_answer:
            return Ruling(Verdict.AC)
        for checker in self.jury.task_type.checkers:
            name = os.path.basename(checker.source.path)
            if self.case.checker not in ("", name, os.path.splitext(name)[0]):
                continue
            ruling, _ = self.run_checker(checker, output)
            if ruling.verdict is Verdict.WA and self._lacks_answer(checker, output):
                return Ruling(Verdict.JE, _NO_ANSWER)
            if ruling.verdict is not Verdict.AC:
                break
        return ruling

    def run_checker(
        self, checker: JuryProgram, output: str
    ) -> tuple[Ruling, CapturedOutput]:
        """Run one checker on an output file. Return its ruling and what it printed."""
        context = self.with_paths(output=output)
        paths = CONVENTIONS[checker.convention].checker_args(context.paths)
        extra = extra_args(JuryKind.CHECKER, checker, self.case.checker_args)
        spawn = context.jury_spawn(checker, paths, extra)
        run, stdout = run_batch(self.worker, spawn, output)
        start = next(stdout.chunks(), b"")[: files.CHUNK]
        return context.read_ruling(JuryKind.CHECKER, checker, spawn, run, start), stdout

    def read_ruling(
        self,
        kind: JuryKind,
        program: JuryProgram,
        spawn: Spawn,
        run: RunResult,
        stdout: bytes = b"",
    ) -> Ruling:
        """Return the verdict of a jury program that has ended, or JE if it failed."""
        if run.stop is None:
            output = JuryOutput(
                run=run,
                paths=self.paths,
                folder=self.worker.scratch(Role.JURY).path,
                args=spawn.args[_PATHS_IN_CALL:],
                stdout=stdout,
                full_points=None if program.absolute_points else program.full_points,
                kind=kind,
            )
            ruling = CONVENTIONS[program.convention].read(output)
            if ruling:
                return ruling
        return verdicts.jury_failure(
            kind.value, run, spawn.resource_limits, confined=bool(spawn.program.access)
        )

    def with_lost_thread(self, ruling: Ruling, run: RunResult) -> Ruling:
        """Return MLE if a thread of the solution ran out of memory, else the ruling."""
        return verdicts.with_lost_thread(ruling, run, self.jury.limits, self.solution)

    def _lacks_answer(self, checker: JuryProgram, output: str) -> bool:
        """Whether a checker that rejected would accept the output as its own answer."""
        if self.has_answer or self.jury.task_type.passes > 1:
            return False
        ruling, _ = self.with_paths(answer=output).run_checker(checker, output)
        return ruling.verdict is Verdict.AC


def extra_args(
    kind: JuryKind, program: JuryProgram, case_args: Strings = ()
) -> Strings:
    """Return what follows the paths in a call: the program's arguments, the case's."""
    try:
        return CONVENTIONS[program.convention].extra_args((*program.args, *case_args))
    except ValueError as error:
        raise JudgeError(f"the {kind.value} cannot be called: {error}") from None


def with_earlier_score(last: Ruling, earlier: Ruling) -> Ruling:
    """Let the earlier score stand, if the last jury program accepts and gives none."""
    if last.verdict is Verdict.AC and last.fraction is None and last.score is None:
        return last._replace(fraction=earlier.fraction, score=earlier.score)
    return last
