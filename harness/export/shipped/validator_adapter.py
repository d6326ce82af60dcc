"""Runs the jury's programs on one case, each by its own convention, between the streams of a Kattis validator."""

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
from harness.export.shipped.calls import ShippedCall, parsed
from harness.judging.conventions import (
    ASKED_FOR_A_THIRD_RUN,
    CONVENTIONS,
    PASS_VARIABLE,
    JuryOutput,
    JuryPaths,
)
from harness.model.facts import RunResult, ending_of
from harness.model.programs import Words
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules import compare
from harness.text import decode

FROM_SOLUTION, TO_SOLUTION = 0, 1
_LOOK_EVERY_MS = 1


class ValidatorAdapter:
    def __init__(self, settings: Any, folder: str) -> None:
        self.settings, self.folder = settings, folder
        given, answer, feedback = map(os.path.abspath, sys.argv[1:4])
        self.paths = JuryPaths(
            input=given, answer=answer, feedback=feedback, output=f"{folder}/output"
        )
        self.options, self.args = parsed(sys.argv[4:])
        self.checkers = [ShippedCall(**each) for each in settings["checkers"]]
        self.interactor = settings.get("interactor") and ShippedCall(
            **settings["interactor"]
        )
        self.printed = b""  # by the last program

    def rule(self) -> Ruling:
        if "manager" in self.settings:
            return self.manage(ShippedCall(**self.settings["manager"]))
        if "talks_twice" in self.settings:
            is_second = os.path.exists(f"{self.paths.feedback}/first.json")
            os.environ[PASS_VARIABLE] = "2" if is_second else "1"
            return self.second_run() if is_second else self.first_run()
        if self.interactor:
            return self.checked_after(self.talk(self.paths))
        self.take_output()
        return self.check() if self.checkers else self.compare()

    def take_output(self) -> None:
        with open(self.paths.output, "wb") as output:
            shutil.copyfileobj(sys.stdin.buffer, output)

    def compare(self) -> Ruling:
        options = compare.parse_flags((*self.settings["compare"], *self.args))
        output, answer = self.paths.output, self.paths.answer
        return compare.compare(
            lambda: files.chunks(output), lambda: files.chunks(answer), options
        )

    def check(self) -> Ruling:
        """Each checker must accept the output."""
        for checker in self.checkers:
            if self.options.get("only", checker.name) in (
                checker.name,
                os.path.splitext(checker.name)[0],
            ):
                ruling = self.ask(checker)
                if ruling.verdict is not Verdict.AC:
                    break
        return ruling

    def ask(self, checker: ShippedCall) -> Ruling:
        convention = CONVENTIONS[checker.convention]
        extra = convention.extra_args((*checker.args, *self.args))
        with open(self.paths.output, "rb") as output:
            process = self.start(
                checker,
                (*convention.checker_args(self.paths), *extra),
                output,
                subprocess.PIPE,
            )
        return self.hear(checker, process, extra)

    def talk(self, paths: JuryPaths) -> Ruling:
        interactor, convention = (
            self.interactor,
            CONVENTIONS[self.interactor.convention],
        )
        extra = convention.extra_args(tuple(interactor.args))
        # testlib.h has room for one word, and ends an interactor that gets more.
        if not interactor.convention.endswith(".h") or (
            len((*interactor.args, *self.args)) == 1 and not self.checkers
        ):
            with suppress(ValueError):
                extra = convention.extra_args((*interactor.args, *self.args))
        process = self.start(interactor, (*convention.interactor_args(paths), *extra))
        _hang_up()  # the solution's input ends as soon as the interactor closes it
        return self.hear(interactor, process, extra)

    def checked_after(self, talked: Ruling) -> Ruling:
        if talked.verdict is not Verdict.AC or not self.checkers:
            return talked
        open(self.paths.output, "ab").close()
        return _with_earlier_score(self.check(), talked)

    def first_run(self) -> Ruling:
        """The interactor's file, or what the checker prints, is the input of the second run."""
        feedback = self.paths.feedback
        if self.interactor:
            ruling = self.talk(self.paths)
        else:
            self.take_output()
            ruling = self.ask(self.checkers[0])
            files.write(self.paths.output, self.printed)
        if ruling.verdict is not Verdict.AC:
            return ruling
        if not os.path.isfile(self.paths.output) or not (
            self.interactor or self.printed
        ):
            return Ruling(
                Verdict.JE, "the jury program made no input for the second run"
            )
        shutil.copyfile(self.paths.input, f"{feedback}/first.in")
        shutil.copyfile(self.paths.output, f"{feedback}/nextpass.in")
        files.write(
            f"{feedback}/first.json",
            json.dumps({"score": ruling.score, "fraction": ruling.fraction}).encode(),
        )
        return ruling

    def second_run(self) -> Ruling:
        """The checker gets the case's own input."""
        second, self.paths = (
            self.paths,
            self.paths._replace(input=f"{self.paths.feedback}/first.in"),
        )
        if self.settings["talks_twice"]:
            ruling = self.checked_after(self.talk(second))
        else:
            if (
                self.interactor
            ):  # the judge has joined the solution to this program for both runs
                Thread(
                    target=_send,
                    args=(os.open(second.input, os.O_RDONLY),),
                    daemon=True,
                ).start()
            self.take_output()
            ruling = self.check()
            if ruling.verdict is Verdict.AC and self.printed and not self.interactor:
                return Ruling(Verdict.JE, ASKED_FOR_A_THIRD_RUN)
        first = Ruling(
            Verdict.AC, **json.loads(files.read(f"{self.paths.feedback}/first.json"))
        )
        return _with_earlier_score(ruling, first)

    def manage(self, manager: ShippedCall) -> Ruling:
        """The manager gets its two FIFOs, and what passes through them is passed on."""
        inward, outward = f"{self.folder}/from-solution", f"{self.folder}/to-solution"
        for fifo in (inward, outward):
            os.mkfifo(fifo)
        os.symlink(self.paths.input, f"{self.folder}/input.txt")
        sender = Thread(
            target=_send, args=(os.open(outward, os.O_RDONLY | os.O_NONBLOCK),)
        )
        log = (f"{self.folder}/manager.log",) if self.settings["with_log"] else ()
        with open(self.paths.input, "rb") as given:
            process = self.start(
                manager, (inward, outward, *log, *manager.args), given, subprocess.PIPE
            )
        sender.start()
        starved = Event()
        Thread(
            target=_receive, args=(inward, process.pid, starved), daemon=True
        ).start()
        ruling = self.hear(manager, process, ())
        os.close(
            os.open(outward, os.O_WRONLY)
        )  # ends the sender even if the manager never opened the FIFO
        sender.join()
        if self.checkers and not process.returncode:
            files.write(self.paths.output, self.printed)
            ruling = self.check()
        if ruling.verdict is Verdict.JE and starved.is_set():
            # CMS never hears a manager whose solution has crashed, so many treat that as their own failure.
            # After a rejection, the package's judge reports the crash.
            return Ruling(
                Verdict.WA,
                f"the solution ended while the manager waited for it; then {ruling.message}",
            )
        return ruling

    def start(
        self, program: ShippedCall, args: Words, stdin: Any = None, stdout: Any = None
    ) -> "subprocess.Popen[bytes]":
        """One of the Kattis convention starts where the adapter did, among the solution's files."""
        folder = None if program.convention == "kattis" else self.folder
        return program.start(
            args, cwd=folder, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE
        )

    def hear(
        self, program: ShippedCall, process: "subprocess.Popen[bytes]", extra: Words
    ) -> Ruling:
        printed, said = process.communicate()
        self.printed = printed or b""
        outcome = JuryOutput(
            run=RunResult(
                status=process.returncode,
                stop=None,
                cpu_s=0,
                wall_s=0,
                memory_mb=0,
                stderr=said,
            ),
            paths=self.paths,
            folder=self.folder,
            args=extra,
            stdout=self.printed,
            full_points=program.full_points,
        )
        failure = Ruling(
            Verdict.JE,
            f"{program.name} {ending_of(process.returncode)}",
            jury_stderr=decode(said),
        )
        return CONVENTIONS[program.convention].read(outcome) or failure


def _with_earlier_score(last: Ruling, earlier: Ruling) -> Ruling:
    only_accepts = (last.verdict, last.score, last.fraction) == (Verdict.AC, None, None)
    return (
        last._replace(score=earlier.score, fraction=earlier.fraction)
        if only_accepts
        else last
    )


def _hang_up() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), TO_SOLUTION)


def _copy(source: int, target: int) -> None:
    """To the source's end. Once nobody reads the target, the rest is dropped."""
    while select.select([source], [], []) and (data := os.read(source, files.CHUNK)):
        with suppress(BrokenPipeError):
            while data:
                data = data[os.write(target, data) :]


def _send(source: int) -> None:
    _copy(source, TO_SOLUTION)
    _hang_up()


def _receive(fifo: str, manager: int, starved: Event) -> None:
    """Sets `starved` if the solution's output ends while the manager still wants more of it."""
    target = os.open(fifo, os.O_WRONLY)
    _copy(FROM_SOLUTION, target)
    readers = select.poll()
    readers.register(
        target, select.POLLERR
    )  # which it gives once the manager has closed the FIFO
    while not readers.poll(_LOOK_EVERY_MS):
        if _is_asleep(manager):
            starved.set()
            break
    os.close(target)


def _is_asleep(pid: int) -> bool:
    """Whether all of its threads wait. Where that cannot be seen, it is taken that they do."""
    try:
        stats = [
            files.read(f"{task}/stat") for task in files.listing(f"/proc/{pid}/task")
        ]
    except OSError:
        return True
    return all(stat.rpartition(b")")[2].split()[0] == b"S" for stat in stats)
