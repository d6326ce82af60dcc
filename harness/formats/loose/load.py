"""Makes a problem of a folder of samples, and of the programs that flags name."""

import os
import re
import shlex
import shutil
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats.loose.samples import Samples
from harness.formats.loose.settings import FolderSettings
from harness.model.limits import Limits, check_size
from harness.model.problem import FolderOrigin, Problem, Scoring, Tools
from harness.model.programs import Source, Words
from harness.model.task_types import (
    RECOGNISED,
    BatchTask,
    InteractiveTask,
    JuryProgram,
    TaskType,
    TestingToolTask,
)
from harness.model.test_set import (
    Case,
    CaseRef,
    FileData,
    GeneratedData,
    Group,
    InlineData,
    Points,
    TestSet,
)

# Reads a program and its arguments from one option, such as --interactor 'tool.py 0'.

_FILLED_IN = r"\{(input|output|answer|seed)\}|^\d+\.\.\d+$"


class ProgramCall(NamedTuple):
    """A program, and the arguments that the user gave it."""

    source: Source
    args: Words = ()


def read_call(option: str, text: str) -> ProgramCall:
    """The program is a file, or a command that runs one: `python3 gen.py 5` has the argument 5."""
    try:
        first, *rest = [text] if os.path.exists(text) else shlex.split(text) or [""]
    except ValueError as error:
        raise UsageError(f"{option} {text}: {str(error).lower()}") from None
    first = os.path.expanduser(first)
    if os.path.exists(first):
        return ProgramCall(Source(os.path.abspath(first)), tuple(rest))
    if not shutil.which(first):
        raise UsageError(f"{option} {first}: no such file or command")
    script = next(
        (place for place, word in enumerate(rest) if os.path.isfile(word)), None
    )
    if script is None:
        split = next(
            (place for place, word in enumerate(rest) if re.search(_FILLED_IN, word)),
            len(rest),
        )
        return ProgramCall(
            Source("", command=(first, *rest[:split])), tuple(rest[split:])
        )
    command = (first, *rest[:script], os.path.abspath(rest[script]))
    return ProgramCall(Source(command[-1], command=command), tuple(rest[script + 1 :]))


GROUP = "samples"
LIMITS = Limits(time_s=2, memory_mb=1024)
_TAKES_F = rb"""add_argument\(\s*["']-f["']"""
_TAKES_A_FILE = rb"""add_argument\(\s*["'](data|input|test)\w*["']"""


class ProblemFlags(NamedTuple):
    """What the command line says of a problem. Each field is the option of its name."""

    tests: str | None = None
    checker: str | None = None
    tolerance: str | None = None
    files: list[str] | None = None
    brute: str | None = None
    gen: str | None = None
    validator: str | None = None
    interactor: str | None = None
    tool: str | None = None
    tool_accepts: str | None = None
    convention: str | None = None
    runs: int | None = None

    def words(self) -> Words:
        """For a `judge test` that makes the same problem."""
        words: list[str] = []
        for name, value in self._asdict().items():
            if not value or name == "gen":
                continue
            flag = "--" + name.replace("_", "-")
            if isinstance(value, list):
                words += [flag, *value]
            elif str(value).startswith("-"):
                words.append(f"{flag}={value}")
            else:
                words += [flag, str(value)]
        return tuple(words)


def load_loose(flags: ProblemFlags, samples: Samples | None) -> Problem:
    _check_together(flags)
    settings = samples.settings if samples else FolderSettings()
    task_type = _protocol(
        flags, settings, has_samples=bool(samples and samples.samples)
    )
    if settings.interactive and isinstance(task_type, BatchTask):
        raise UsageError(
            "this problem is interactive; name its --interactor, or its testing --tool"
        )
    repeats = not isinstance(task_type, BatchTask) and not _takes_samples(
        flags, task_type, samples
    )
    cases = _runs(flags.runs or 1) if repeats else _cases(samples)
    refs = tuple(CaseRef(name=case.name, group=GROUP, case=case.name) for case in cases)
    root = Group(
        "", Points(0, "pass-fail"), (Group(GROUP, Points(0, "pass-fail"), refs),)
    )
    data = [
        part.path
        for case in cases
        for part in (case.input, case.answer)
        if isinstance(part, FileData)
    ]
    name = (
        os.path.basename(samples.folder if samples and flags.tests else os.getcwd())
        or "problem"
    )
    return Problem(
        name=name,
        title=settings.title or name,
        origin=FolderOrigin(samples.folder if samples else "", flags.words()),
        limits=LIMITS._replace(
            time_s=settings.time_s or LIMITS.time_s,
            memory_mb=settings.memory_mb or LIMITS.memory_mb,
        ),
        task_type=task_type,
        tests=TestSet({case.name: case for case in cases}, root),
        tools=_tools(flags),
        scoring=Scoring(scored=False),
        private=tuple(data),
        notes=(f"found {samples.summary}", *samples.notes)
        if samples and samples.samples and not repeats
        else (),
    )


def _check_together(flags: ProblemFlags) -> None:
    clashes = [
        ("tool", other) for other in ("interactor", "checker", "brute", "convention")
    ]
    clashes += [
        (talker, other)
        for talker in ("interactor", "tool")
        for other in ("tolerance", "files")
    ]
    for pair in (*clashes, ("checker", "tolerance")):
        if all(getattr(flags, name) for name in pair):
            raise UsageError(f"give --{pair[0]} or --{pair[1]}, not both")
    if flags.runs and not (flags.interactor or flags.tool):
        raise UsageError("--runs repeats an --interactor or a --tool; give one of them")
    if flags.tool_accepts and not flags.tool:
        raise UsageError("--tool-accepts is about what a --tool prints; give one")
    if flags.convention and not (flags.interactor or flags.checker):
        raise UsageError(
            "--convention is that of an --interactor or a --checker; give one of them"
        )


def _jury_program(option: str, text: str, convention: str | None) -> JuryProgram:
    source, args = read_call(option, text)
    plain = convention in (None, "plain")
    exact = (
        bool(args) and plain and (option != "--checker" or "{output}" in " ".join(args))
    )
    return JuryProgram(
        source,
        convention or RECOGNISED,
        args=args,
        exact=exact,
        cwd=os.getcwd() if plain else "",
    )


def _protocol(
    flags: ProblemFlags, settings: FolderSettings, has_samples: bool
) -> TaskType:
    checkers = (
        (_jury_program("--checker", flags.checker, flags.convention),)
        if flags.checker
        else ()
    )
    if flags.tool:
        call = read_call("--tool", flags.tool)
        args = call.args or (
            _usual_arguments(call)
            if flags.gen or (has_samples and not flags.runs)
            else ()
        )
        tool = JuryProgram(call.source, "plain", args=args, exact=True, cwd=os.getcwd())
        return TestingToolTask(tool, accepts=flags.tool_accepts or "")
    if flags.interactor:
        return InteractiveTask(
            _jury_program("--interactor", flags.interactor, flags.convention), checkers
        )
    names = [
        name if name != "-" else ""
        for name in flags.files or settings.files or ("", "")
    ]
    if any("/" in name or name in (".", "..") for name in names):
        raise UsageError(f"--files takes two plain file names, not {' '.join(names)}")
    tolerance = ("float_tolerance", flags.tolerance) if flags.tolerance else ()
    return BatchTask(
        checkers, compare=("case_sensitive", *tolerance), files=(names[0], names[1])
    )


def _usual_arguments(tool: ProgramCall) -> Words:
    """Most tools take their input after -f, and some as their first argument. The rest read standard input."""
    text = (
        files.read(tool.source.path, files.MB)
        if os.path.isfile(tool.source.path)
        else b""
    )
    if re.search(_TAKES_F, text):
        return "-f", "{input}"
    return ("{input}",) if re.search(_TAKES_A_FILE, text) else ()


def _takes_samples(
    flags: ProblemFlags, task_type: TaskType, samples: Samples | None
) -> bool:
    program = task_type.programs[0]
    names_input = "{input}" in " ".join(program.args)
    if not (samples and samples.samples):
        if names_input and not flags.gen:
            raise UsageError(
                "the call names {input}, but no samples were found; name their folder with --tests"
            )
        return False
    if flags.runs and (flags.tests or names_input):
        raise UsageError(
            "--runs is for a program that draws its own secrets; leave it out to use the samples"
        )
    return bool(flags.tests or names_input) or not (
        flags.runs or (program.exact and program.args)
    )


def _runs(count: int) -> list[Case]:
    return [
        Case(f"run-{number}", InlineData(""), answer_optional=True, run=number)
        for number in range(1, count + 1)
    ]


def _cases(samples: Samples | None) -> list[Case]:
    cases = []
    for name, source, answer in samples.samples if samples else ():
        check_size(os.path.getsize(source), files.shown(source))
        cases.append(
            Case(
                name,
                FileData(source),
                FileData(answer) if answer else None,
                answer_optional=True,
                keeps_blanks=True,
            )
        )
    return cases


def _tools(flags: ProblemFlags) -> Tools:
    tools = Tools(
        validators=(_jury_program("--validator", flags.validator, None),)
        if flags.validator
        else ()
    )
    if flags.brute:
        source, args = read_call("--brute", flags.brute)
        if args:
            raise UsageError(
                f"--brute {flags.brute}: it reads its input, and takes no arguments"
            )
        tools = tools._replace(reference=source)
    if flags.gen:
        source, args = read_call("--gen", flags.gen)
        name = os.path.basename(source.path or source.command[0])
        says_otherwise = re.search(r"\{seed\}|\d\.\.-?\d", " ".join(args))
        call = GeneratedData(
            name, args if says_otherwise else ("{seed}", *args), word_for_word=True
        )
        tools = tools._replace(generators=((name, source),), stress=(call,))
    return tools
