"""Makes a problem of a folder of samples, and of the programs that flags name."""

import os
import re
import shlex
from collections.abc import Sequence

from harness import files
from harness.errors import UsageError
from harness.formats.loose.samples import Sample, Samples
from harness.formats.loose.settings import FolderSettings
from harness.model.limits import Limits, check_size
from harness.model.problem import FolderOrigin, Problem, Scoring, Tools
from harness.model.programs import Source, Strings
from harness.model.task_types import (
    AUTO_DETECT,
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
from harness.records import NamedTuple

GROUP = "samples"  # the name of the only group
DEFAULT_LIMITS = Limits(time_s=2, memory_mb=1024)  # where judge.yaml states none

_CLASHING_FLAGS = (
    ("tool", "interactor"),
    ("tool", "checker"),
    ("tool", "brute"),
    ("tool", "convention"),
    ("interactor", "tolerance"),
    ("interactor", "files"),
    ("tool", "tolerance"),
    ("tool", "files"),
    ("checker", "tolerance"),
    ("checker", "ignore_case"),
    ("interactor", "ignore_case"),
    ("tool", "ignore_case"),
)
# An argument that the judge fills in: a placeholder, or a range.
_PLACEHOLDER = r"\{(input|output|answer|seed)\}|^\d+\.\.\d+$"
# In the code of a testing tool.
_TAKES_INPUT_AFTER_F = rb"""add_argument\(\s*["']-f["']"""
_TAKES_INPUT_FIRST = rb"""add_argument\(\s*["'](data|input|test)\w*["']"""
_NO_SAMPLES = Samples(
    folder="", samples=(), settings=FolderSettings(), summary="", notes=()
)


class ProblemFlags(NamedTuple):
    """What the command line says of a problem. Each field is the option of its name."""

    tests: str | None = None
    checker: str | None = None
    tolerance: str | None = None
    ignore_case: bool = False
    files: list[str] | None = None
    brute: str | None = None
    gen: str | None = None
    validator: str | None = None
    interactor: str | None = None
    tool: str | None = None
    tool_accepts: str | None = None
    convention: str | None = None
    runs: int | None = None

    def words(self) -> Strings:
        """The arguments of a `judge test` that makes the same problem."""
        words: list[str] = []
        for name, value in self._asdict().items():
            if not value or name == "gen":
                continue
            flag = _option_of(name)
            if value is True:
                words.append(flag)
            elif isinstance(value, list):
                words += [flag, *value]
            elif str(value).startswith("-"):
                words.append(f"{flag}={value}")
            else:
                words += [flag, str(value)]
        return tuple(words)


def _option_of(field: str) -> str:
    return "--" + field.replace("_", "-")


class ProgramCall(NamedTuple):
    """A program, and the arguments that the user gave it."""

    source: Source
    args: Strings = ()


def load_loose(flags: ProblemFlags, samples: Samples | None) -> Problem:
    """Makes the problem that `judge test` judges."""
    found = samples or _NO_SAMPLES
    settings = found.settings
    _check_flags(flags, settings)
    task_type = _task_type(flags, settings, has_samples=bool(found.samples))
    notes: Strings = ()
    if _uses_samples(flags, task_type, has_samples=bool(found.samples)):
        cases = [_sample_case(sample) for sample in found.samples]
        if cases:
            notes = (f"found {found.summary}", *found.notes)
    else:
        cases = _repeated_runs(flags.runs or 1)
    folder = samples.folder if samples and flags.tests else os.getcwd()
    name = os.path.basename(folder) or "problem"
    return Problem(
        name=name,
        title=settings.title or name,
        origin=FolderOrigin(found.folder, flags.words()),
        limits=DEFAULT_LIMITS._replace(
            time_s=settings.time_s or DEFAULT_LIMITS.time_s,
            memory_mb=settings.memory_mb or DEFAULT_LIMITS.memory_mb,
        ),
        task_type=task_type,
        tests=_as_test_set(cases),
        tools=_tools(flags),
        scoring=Scoring(scored=False),
        private=(*_files_of(cases), *filter(None, [settings.checker])),
        notes=notes,
    )


def read_call(option: str, text: str) -> ProgramCall:
    """Reads a program and its arguments from one option, as --interactor 'tool.py 0'.

    The program is a file, or a command that runs one: `python3 gen.py 5` has the one
    argument 5.
    """
    first, *rest = _split_call(option, text)
    first = os.path.expanduser(first)
    if os.path.exists(first):
        return ProgramCall(Source(os.path.abspath(first)), tuple(rest))
    if not files.find_command(first):
        raise UsageError(f"{option} {first}: no such file or command")
    for index, word in enumerate(rest):
        if os.path.isfile(word):
            script = os.path.abspath(word)
            source = Source(script, command=(first, *rest[:index], script))
            return ProgramCall(source, tuple(rest[index + 1 :]))
    # With no script in the command, its arguments start at the first placeholder.
    command = [first]
    while rest and not re.search(_PLACEHOLDER, rest[0]):
        command.append(rest.pop(0))
    return ProgramCall(Source("", command=tuple(command)), tuple(rest))


def _split_call(option: str, text: str) -> list[str]:
    if os.path.exists(text):  # a path may have spaces in it
        return [text]
    try:
        return shlex.split(text) or [""]
    except ValueError as error:
        raise UsageError(f"{option} {text}: {str(error).lower()}") from None


def _check_flags(flags: ProblemFlags, settings: FolderSettings) -> None:
    for first, second in _CLASHING_FLAGS:
        if getattr(flags, first) and getattr(flags, second):
            raise UsageError(
                f"give {_option_of(first)} or {_option_of(second)}, not both"
            )
    if flags.runs and not (flags.interactor or flags.tool):
        raise UsageError("--runs repeats an --interactor or a --tool; give one of them")
    if flags.tool_accepts and not flags.tool:
        raise UsageError("--tool-accepts is about what a --tool prints; give one")
    has_checker = flags.checker or _uses_stated_checker(flags, settings)
    if flags.convention and not (flags.interactor or has_checker):
        raise UsageError(
            "--convention is that of an --interactor or a --checker; give one of them"
        )


def _task_type(
    flags: ProblemFlags, settings: FolderSettings, has_samples: bool
) -> TaskType:
    if flags.tool:
        gets_inputs = bool(flags.gen) or (has_samples and not flags.runs)
        tool = _testing_tool(flags.tool, gets_inputs)
        return TestingToolTask(tool, accepts=flags.tool_accepts or "")
    checkers: tuple[JuryProgram, ...] = ()
    if flags.checker:
        checkers = (_jury_program("--checker", flags.checker, flags.convention),)
    if flags.interactor:
        interactor = _jury_program("--interactor", flags.interactor, flags.convention)
        return InteractiveTask(interactor, checkers)

    file_names = _file_names(flags.files or settings.files or ("", ""))
    if settings.interactive:
        raise UsageError(
            "this problem is interactive; name its --interactor, or its testing --tool"
        )
    if _uses_stated_checker(flags, settings):
        convention = flags.convention or settings.convention or AUTO_DETECT
        checkers = (JuryProgram(Source(settings.checker), convention),)
    tolerance = settings.tolerance
    if flags.tolerance:
        tolerance = float(flags.tolerance)
    compare = compare_flags(tolerance, flags.ignore_case or settings.ignore_case)
    return BatchTask(checkers, compare=compare, files=file_names)


def _uses_stated_checker(flags: ProblemFlags, settings: FolderSettings) -> bool:
    """Any option that says how to judge an output replaces judge.yaml's checker."""
    has_jury = flags.checker or flags.interactor or flags.tool
    has_comparison = flags.tolerance or flags.ignore_case
    return bool(settings.checker) and not has_jury and not has_comparison


def compare_flags(tolerance: float | None, ignore_case: bool) -> Strings:
    """The flags of the built-in comparison for these two settings."""
    flags: Strings = ()
    if not ignore_case:
        flags += ("case_sensitive",)
    if tolerance is not None:
        flags += ("float_tolerance", repr(tolerance))
    return flags


def _file_names(stated: Sequence[str]) -> tuple[str, str]:
    """The files that a solution reads and writes. "-" stands for a standard stream."""
    names = ["" if name == "-" else name for name in stated]
    if any("/" in name or name in (".", "..") for name in names):
        raise UsageError(f"--files takes two plain file names, not {' '.join(names)}")
    return names[0], names[1]


def _jury_program(option: str, text: str, convention: str | None) -> JuryProgram:
    source, args = read_call(option, text)
    if convention not in (None, "plain"):
        return JuryProgram(source, convention or AUTO_DETECT, args=args)
    # Arguments are the whole call, but a checker's only if they pass it the output.
    is_whole_call = bool(args)
    if option == "--checker":
        is_whole_call = "{output}" in " ".join(args)
    return JuryProgram(
        source,
        convention or AUTO_DETECT,
        args=args,
        args_are_complete=is_whole_call,
        cwd=os.getcwd(),
    )


def _testing_tool(text: str, gets_inputs: bool) -> JuryProgram:
    source, args = read_call("--tool", text)
    if gets_inputs and not args:
        args = usual_tool_arguments(source.path)
    return JuryProgram(
        source, "plain", args=args, args_are_complete=True, cwd=os.getcwd()
    )


def usual_tool_arguments(path: str) -> Strings:
    """Most tools take their input after -f, some as their first argument.

    The rest read it from standard input.
    """
    if not os.path.isfile(path):
        return ()
    code = files.read(path, files.MB)
    if re.search(_TAKES_INPUT_AFTER_F, code):
        return ("-f", "{input}")
    if re.search(_TAKES_INPUT_FIRST, code):
        return ("{input}",)
    return ()


def _uses_samples(flags: ProblemFlags, task_type: TaskType, has_samples: bool) -> bool:
    """Whether the cases are the samples. If not, the jury draws its own secrets."""
    if isinstance(task_type, BatchTask):
        return True
    jury = task_type.programs[0]
    names_input = "{input}" in " ".join(jury.args)
    if not has_samples:
        if names_input and not flags.gen:
            raise UsageError(
                "the call names {input}, but no samples were found; "
                "name their folder with --tests"
            )
        return False
    if flags.tests or names_input:
        if flags.runs:
            raise UsageError(
                "--runs is for a program that draws its own secrets; "
                "leave it out to use the samples"
            )
        return True
    is_called_without_input = jury.args_are_complete and bool(jury.args)
    return not flags.runs and not is_called_without_input


def _sample_case(sample: Sample) -> Case:
    check_size(os.path.getsize(sample.input), files.display_path(sample.input))
    return Case(
        name=sample.name,
        input=FileData(sample.input),
        answer=FileData(sample.answer) if sample.answer else None,
        answer_optional=True,
        keeps_blanks=True,
    )


def _repeated_runs(count: int) -> list[Case]:
    return [
        Case(f"run-{number}", InlineData(""), answer_optional=True, run=number)
        for number in range(1, count + 1)
    ]


def _as_test_set(cases: list[Case]) -> TestSet:
    refs = tuple(CaseRef(name=case.name, group=GROUP, case=case.name) for case in cases)
    pass_fail = Points(0, "pass-fail")
    root = Group("", pass_fail, members=(Group(GROUP, pass_fail, refs),))
    return TestSet({case.name: case for case in cases}, root)


def _files_of(cases: list[Case]) -> Strings:
    return tuple(
        data.path
        for case in cases
        for data in (case.input, case.answer)
        if isinstance(data, FileData)
    )


def _tools(flags: ProblemFlags) -> Tools:
    tools = Tools()
    if flags.validator:
        validator = _jury_program("--validator", flags.validator, convention=None)
        tools = tools._replace(validators=(validator,))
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
        # Unless a seed or a range varies the call, a seed is its first argument.
        if not re.search(r"\{seed\}|\d\.\.-?\d", " ".join(args)):
            args = ("{seed}", *args)
        call = GeneratedData(name, args, word_for_word=True)
        tools = tools._replace(generators=((name, source),), stress=(call,))
    return tools
