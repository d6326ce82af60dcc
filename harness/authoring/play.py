"""Connects the terminal to a problem's interactor, with no clock."""

import os
import select
import subprocess
from collections.abc import Callable
from contextlib import suppress

from harness.errors import UsageError
from harness.judging.inputs import prepare
from harness.judging.jury import Juror, assemble
from harness.judging.session import Session
from harness.model.facts import Run
from harness.model.problem import Problem
from harness.model.protocol import Dialogue
from harness.model.results import Ruling
from harness.model.tests import Case
from harness.model.verdict import Verdict
from harness.process.child import Launch, command_line
from harness.process.launcher import IMPORT_ROOT
from harness.programs.conventions import CONVENTIONS, Paths
from harness.rules.verdicts import jury_failure

_KEYBOARD = 0


def require_playable(problem: Problem) -> None:
    if not isinstance(problem.protocol, Dialogue):
        raise UsageError(f"{problem.name} is not interactive, so there is nobody to play against")
    if problem.protocol.passes > 1:
        raise UsageError(f"{problem.name} has several passes, and a person cannot forget between them")


def play(session: Session, problem: Problem, case: Case, show: Callable[[bytes], None]) -> Ruling:
    jury, ready = assemble(session, problem), prepare(session, problem, [case])[case.name]
    assert jury.interactor
    session.progress.clear()  # the player may have to type first
    os.mkdir(feedback := f"{session.folder}/feedback")
    paths = Paths(ready.input, ready.answer, feedback, f"{feedback}/interactor-output")
    environment = {**os.environ, "PYTHONPATH": IMPORT_ROOT, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0"}
    environment["JUDGE_SEED"] = "" if jury.seed is None else str(jury.seed)

    def consult(role: str, juror: Juror) -> Ruling:
        convention = CONVENTIONS[juror.convention]
        args = (convention.interactor_args if role == "interactor" else convention.checker_args)(paths)
        argv = command_line(Launch(juror.program, jury.limits.for_jury(), (*args, *juror.args, *case.checker_args)))
        with open(f"{session.folder}/{role}-stderr", "w+b") as stderr, open(paths.output, "a+b") as output:
            output.seek(0)
            stdin = subprocess.PIPE if role == "interactor" else output
            process = subprocess.Popen(
                argv, 0, None, stdin, subprocess.PIPE, stderr, cwd=session.folder, env=environment
            )
            try:
                _relay(process, show)
            finally:
                process.kill()
            stderr.seek(0)
            run = Run(process.wait(), None, 0, 0, 0, stderr.read()[-8192:])
        return convention.read(run, paths, juror.full_points) or jury_failure(role, run, jury.limits)

    ruling = consult("interactor", jury.interactor)
    return consult("checker", jury.checkers[0]) if ruling.verdict is Verdict.AC and jury.checkers else ruling


def _relay(process: "subprocess.Popen[bytes]", show: Callable[[bytes], None]) -> None:
    assert process.stdout
    keys, voice = process.stdin, process.stdout.fileno()
    while True:
        if voice in select.select([voice, _KEYBOARD] if keys and not keys.closed else [voice], [], [])[0]:
            if not (data := os.read(voice, 1 << 16)):
                break
            show(data)
        elif keys and (typed := os.read(_KEYBOARD, 4096)):
            with suppress(BrokenPipeError):
                keys.write(typed)
        elif keys:
            keys.close()
    # The interactor has said its last, so the player need not press Ctrl-D.
    if keys:
        keys.close()
    process.wait()
