"""Runs the jury's programs on one case, between the streams of a Kattis validator.

The solution's output is this program's standard input. In an interactive problem, the
solution's input is its standard output.
"""

import json
import os
import select
import shutil
import subprocess
import sys
from contextlib import suppress
from threading import Event, Thread
from typing import Any

from harness import files
from harness.export.shipped.calls import ShippedCall, decode_words
from harness.judging.conventions import (
    ASKED_FOR_A_THIRD_RUN,
    CONVENTIONS,
    PASS_VARIABLE,
    JuryOutput,
    JuryPaths,
)
from harness.model.facts import RunResult, describe_status
from harness.model.programs import Strings
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules import compare
from harness.text import decode

FROM_SOLUTION = 0
TO_SOLUTION = 1
_POLL_INTERVAL_MS = 1


class ValidatorAdapter:
    """One call of the output validator. `folder` is for its temporary files."""

    def __init__(self, settings: Any, folder: str) -> None:
        self.settings = settings
        words = [*settings["common_words"], *sys.argv[4:]]
        self.options, self._case_args = decode_words(words)
        self.paths = JuryPaths(
            input=os.path.abspath(sys.argv[1]),
            answer=os.path.abspath(sys.argv[2]),
            feedback=os.path.abspath(sys.argv[3]),
            output=f"{folder}/output",
        )
        self._folder = folder
        self._checkers = [ShippedCall(**checker) for checker in settings["checkers"]]
        self._interactor = None
        if settings.get("interactor"):
            self._interactor = ShippedCall(**settings["interactor"])
        self._last_stdout = b""  # what the last jury program printed

    def judge(self) -> Ruling:
        """Runs the jury's programs as the task type demands, and returns the ruling."""
        if "manager" in self.settings:
            return self._run_manager(ShippedCall(**self.settings["manager"]))
        if "talks_twice" in self.settings:
            # The feedback folder is kept from one pass to the next.
            if os.path.exists(f"{self.paths.feedback}/first.json"):
                return self._second_pass()
            return self._first_pass()
        if self._interactor:
            return self._check_after_dialogue(self._run_interactor(self.paths))
        self._save_output()
        if self._checkers:
            return self._run_checkers()
        return self._compare_output()

    # Batch tasks.

    def _save_output(self) -> None:
        with open(self.paths.output, "wb") as output:
            shutil.copyfileobj(sys.stdin.buffer, output)

    def _compare_output(self) -> Ruling:
        options = compare.parse_flags((*self.settings["compare"], *self._case_args))
        return compare.compare(
            lambda: files.chunks(self.paths.output),
            lambda: files.chunks(self.paths.answer),
            options,
        )

    def _run_checkers(self) -> Ruling:
        """Each checker must accept the output."""
        checkers = self._checkers
        if "only" in self.options:
            wanted = self.options["only"]
            checkers = [
                checker
                for checker in checkers
                if wanted in (checker.name, os.path.splitext(checker.name)[0])
            ]
        ruling = Ruling(Verdict.JE, "the package has no checker for this case")
        for checker in checkers:
            ruling = self._run_checker(checker)
            if ruling.verdict is not Verdict.AC:
                break
        return ruling

    def _run_checker(self, checker: ShippedCall) -> Ruling:
        convention = CONVENTIONS[checker.convention]
        extra_args = convention.extra_args((*checker.args, *self._case_args))
        args = (*convention.checker_args(self.paths), *extra_args)
        with open(self.paths.output, "rb") as output:
            process = self._start(checker, args, stdin=output, stdout=subprocess.PIPE)
        return self._wait_for_ruling(checker, process, extra_args)

    # Interactive tasks.

    def _run_interactor(self, paths: JuryPaths) -> Ruling:
        interactor = self._interactor
        assert interactor
        convention = CONVENTIONS[interactor.convention]
        extra_args = convention.extra_args(tuple(interactor.args))
        with_case_args = (*interactor.args, *self._case_args)
        # testlib.h has room for one word, and ends an interactor that gets more.
        fits_testlib = len(with_case_args) == 1 and not self._checkers
        if fits_testlib or not convention.takes_one_extra_arg:
            with suppress(ValueError):
                extra_args = convention.extra_args(with_case_args)
        args = (*convention.interactor_args(paths), *extra_args)
        process = self._start(interactor, args)
        _close_solution_input()  # so that it ends as soon as the interactor closes it
        return self._wait_for_ruling(interactor, process, extra_args)

    def _check_after_dialogue(self, interactor_ruling: Ruling) -> Ruling:
        if interactor_ruling.verdict is not Verdict.AC or not self._checkers:
            return interactor_ruling
        open(self.paths.output, "ab").close()  # the interactor may have written none
        return _with_earlier_score(self._run_checkers(), interactor_ruling)

    # Tasks whose solution runs twice.

    def _first_pass(self) -> Ruling:
        """The interactor's file, or what the checker prints, is the next input."""
        os.environ[PASS_VARIABLE] = "1"
        if self._interactor:
            ruling = self._run_interactor(self.paths)
            has_next_input = os.path.isfile(self.paths.output)
        else:
            self._save_output()
            ruling = self._run_checker(self._checkers[0])
            files.write(self.paths.output, self._last_stdout)
            has_next_input = bool(self._last_stdout)
        if ruling.verdict is not Verdict.AC:
            return ruling
        if not has_next_input:
            return Ruling(
                Verdict.JE, "the jury program made no input for the second run"
            )

        feedback = self.paths.feedback
        shutil.copyfile(self.paths.input, f"{feedback}/first.in")
        shutil.copyfile(self.paths.output, f"{feedback}/nextpass.in")
        scores = {"score": ruling.score, "fraction": ruling.fraction}
        files.write(f"{feedback}/first.json", json.dumps(scores).encode())
        return ruling

    def _second_pass(self) -> Ruling:
        os.environ[PASS_VARIABLE] = "2"
        second_paths = self.paths
        # The checker gets the case's own input.
        self.paths = self.paths._replace(input=f"{self.paths.feedback}/first.in")
        if self.settings["talks_twice"]:
            ruling = self._check_after_dialogue(self._run_interactor(second_paths))
        else:
            if self._interactor:
                # The judge joins the solution to this program in both passes.
                source = os.open(second_paths.input, os.O_RDONLY)
                Thread(target=_send_to_solution, args=(source,), daemon=True).start()
            self._save_output()
            ruling = self._run_checkers()
            made_another_input = self._last_stdout and not self._interactor
            if ruling.verdict is Verdict.AC and made_another_input:
                return Ruling(Verdict.JE, ASKED_FOR_A_THIRD_RUN)
        first_scores = json.loads(files.read(f"{self.paths.feedback}/first.json"))
        return _with_earlier_score(ruling, Ruling(Verdict.AC, **first_scores))

    # Communication tasks.

    def _run_manager(self, manager: ShippedCall) -> Ruling:
        """The manager gets its two FIFOs, and two threads relay what passes them."""
        from_solution = f"{self._folder}/from-solution"
        to_solution = f"{self._folder}/to-solution"
        os.mkfifo(from_solution)
        os.mkfifo(to_solution)
        os.symlink(self.paths.input, f"{self._folder}/input.txt")
        manager_output = os.open(to_solution, os.O_RDONLY | os.O_NONBLOCK)

        args = [from_solution, to_solution]
        if self.settings["with_log"]:
            args.append(f"{self._folder}/manager.log")
        with open(self.paths.input, "rb") as input_file:
            process = self._start(
                manager,
                (*args, *manager.args),
                stdin=input_file,
                stdout=subprocess.PIPE,
            )
        sender = Thread(target=_send_to_solution, args=(manager_output,))
        sender.start()
        ended_early = Event()
        Thread(
            target=_send_to_manager,
            args=(from_solution, process.pid, ended_early),
            daemon=True,
        ).start()

        ruling = self._wait_for_ruling(manager, process, extra_args=())
        # This ends the sender even if the manager never opened the FIFO.
        os.close(os.open(to_solution, os.O_WRONLY))
        sender.join()
        if self._checkers and process.returncode == 0:
            files.write(self.paths.output, self._last_stdout)
            ruling = self._run_checkers()
        if ruling.verdict is Verdict.JE and ended_early.is_set():
            # CMS ignores a manager whose solution has crashed, so many treat that as
            # their own failure. After a rejection, the judge reports the crash.
            return Ruling(
                Verdict.WA,
                "the solution ended while the manager waited for it; "
                f"then {ruling.message}",
            )
        return ruling

    # Running one jury program.

    def _start(
        self, program: ShippedCall, args: Strings, stdin: Any = None, stdout: Any = None
    ) -> "subprocess.Popen[bytes]":
        # A Kattis program starts where the adapter did, among the solution's files.
        folder = None if program.convention == "kattis" else self._folder
        return program.start(
            args, cwd=folder, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE
        )

    def _wait_for_ruling(
        self,
        program: ShippedCall,
        process: "subprocess.Popen[bytes]",
        extra_args: Strings,
    ) -> Ruling:
        stdout, stderr = process.communicate()
        self._last_stdout = stdout or b""
        run = RunResult(
            status=process.returncode,
            stop=None,
            cpu_s=0,
            wall_s=0,
            memory_mb=0,
            stderr=stderr,
        )
        output = JuryOutput(
            run=run,
            paths=self.paths,
            folder=self._folder,
            args=extra_args,
            stdout=self._last_stdout,
            full_points=program.full_points,
        )
        ruling = CONVENTIONS[program.convention].read(output)
        if ruling:
            return ruling
        message = f"{program.name} {describe_status(process.returncode)}"
        return Ruling(Verdict.JE, message, jury_stderr=decode(stderr))


def _with_earlier_score(last: Ruling, earlier: Ruling) -> Ruling:
    """A last program that only accepts leaves the score to the one before it."""
    if last.verdict is Verdict.AC and last.score is None and last.fraction is None:
        return last._replace(score=earlier.score, fraction=earlier.fraction)
    return last


def _close_solution_input() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), TO_SOLUTION)


def _send_to_solution(source: int) -> None:
    _copy_to_end(source, TO_SOLUTION)
    _close_solution_input()


def _send_to_manager(fifo: str, manager_pid: int, ended_early: Event) -> None:
    """Sets `ended_early` if the solution's output ends while the manager wants more."""
    target = os.open(fifo, os.O_WRONLY)
    _copy_to_end(FROM_SOLUTION, target)
    closed_by_manager = select.poll()
    closed_by_manager.register(target, select.POLLERR)
    while not closed_by_manager.poll(_POLL_INTERVAL_MS):
        if _is_asleep(manager_pid):
            ended_early.set()
            break
    os.close(target)


def _copy_to_end(source: int, target: int) -> None:
    """Once nobody reads the target, the rest is dropped."""
    while True:
        select.select([source], [], [])  # the source may be non-blocking
        data = os.read(source, files.CHUNK)
        if not data:
            return
        with suppress(BrokenPipeError):
            while data:
                written = os.write(target, data)
                data = data[written:]


def _is_asleep(pid: int) -> bool:
    """Tells whether all of its threads wait. In doubt, they do."""
    try:
        threads = files.listing(f"/proc/{pid}/task")
        stats = [files.read(f"{thread}/stat") for thread in threads]
    except OSError:
        return True
    states = [stat.rpartition(b")")[2].split()[0] for stat in stats]
    return all(state == b"S" for state in states)
