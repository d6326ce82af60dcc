"""Reads a crash's cause and source line out of what runtimes and sanitizers print.

A program can print anything, so every pattern is anchored or bounded, and nothing here
decides a verdict.
"""

import re
from collections.abc import Sequence
from posixpath import basename, dirname

from harness.model.facts import RunResult, StopReason
from harness.model.programs import Program
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.text import clip, decode, printable

_Frame = tuple[str, str]  # of a stack trace: a file and a line number

_MAX_LINE_LENGTH = 1000
_MAX_DETAIL_LENGTH = 200
_MAX_LINE_NUMBER_DIGITS = 9

_LIBRARY_PATH = (
    r"^(?:/usr/|/lib|/rustc/|node:|<|\.\./\.\./"
    r"|(?:\.\./)?(?:sysdeps|csu|nptl|stdlib|assert)/)"
    r"|/lib/py|-packages/"
)
_FRAMES = (
    r"(?m)^ +#\d+ 0x\w+ in .*? (/.*?|\S+):(\d+)(?::\d+)?$",  # sanitizers
    r"(?m)^\tat (?!java\.|jdk\.)\S+\((.+):(\d+)\)$",  # the JVM
    r"(?m)^  at .* in (.+):(\d+) ?$",  # Mono
    r"(?m)^\t(/.+):(\d+)(?: .*)?$",  # Go
    r"(?m)^ +at (?:[^(\n]* \()?(?:file://)?(.+?):(\d+):\d+\)?$",  # Node and Rust
    r"(?m)^(?:\tfrom )?(/.+?):(\d+):in ",  # Ruby
    r"(?m), called at (.+?):(\d+):\d+ in ",  # Haskell
    r"(?m)^(?:\S+: )?(/.+?):(\d+):[\d :]",  # a message that starts with its place
)
_MISSING_MODULE = r"(?m)^ModuleNotFoundError: No module named '(\w+)'$"
_PYTHON_FRAME = r'(?m)^  File "(.+)", line (\d+)'
_PYTHON_EXCEPTION = r"(?m)^(?:[\w<>]+\.)*(\w+)(?:: (.*))?$"

_UNDEFINED_BEHAVIOUR_MARK = b": runtime error: "
_UNDEFINED_BEHAVIOUR = r"(?m)^(.+?):(\d+)(?::\d+)?: runtime error: (.+)"
_SANITIZER_ERROR = r"==\d{1,9}==ERROR: \w+Sanitizer: (\S+)"
_SANITIZER_SUMMARY = r"(?m)^SUMMARY: \w+: ([A-Za-z-]+)"
_BAD_ACCESS = r"(?m)^(READ|WRITE) of size \d+|address points to the zero page"

# The reasons for which a C or C++ program calls abort.
_LIBRARY_MISUSE = r"(?m)^Error: (.+(?:\n.+){0,3})\n\nObjects involved"
_FAILED_ASSERTION = r"(?m): Assertion [`'](.*)' failed\.$"
_UNCAUGHT_CPP_EXCEPTION = (
    r"(?m)^terminate called after throwing an instance of '(.+)'"
    r"(?:\n  what\(\): +(.*))?"
)

# Of the runtimes that print the cause, and then the frames with the innermost first.
_EXCEPTIONS = (
    # The JVM
    r'(?m)Exception in thread ".*?" (?:[\w$]+\.)*(?P<cause>[\w$]+)'
    r"(?:: (?P<detail>.*))?$",
    # Mono
    r"(?m)^Unhandled Exception:\n(?:\w+\.)*(?P<cause>\w+)(?:: (?P<detail>.*))?",
    # Go
    r"(?m)^(?P<cause>panic|fatal error): (?:runtime error: )?(?P<detail>.*)"
    r"(?=(?:\n.*){0,4}\n(?:goroutine|runtime))",
    # Rust, in its newer and its older form
    r"(?m)^thread '.*?' (?:\(\d+\) )?(?P<cause>panic)ked at "
    r"(?P<file>.+):(?P<line>\d+):\d+:\n(?P<detail>.*)",
    r"(?m)^thread '.*?' (?P<cause>panic)ked at "
    r"'(?P<detail>.*)', (?P<file>.+):(?P<line>\d+):\d+$",
    # Ruby
    r"(?m)^(?P<file>/.+?):(?P<line>\d+):in [`'].*?': (?P<detail>.*) "
    r"\((?P<cause>[\w:]+)\)$",
    # Node
    r"(?m)^(?P<cause>\w*Error)(?: \[\w+\])?: (?P<detail>.*)(?=\n    at )",
    # Haskell
    r"(?m)^program: (?P<cause>.+)(?=\nCallStack )",
)
# A JVM wraps what a static initialiser throws.
_JVM_WRAPPER = (
    r"java\.lang\.ExceptionInInitializerError(?:\n\tat .*){0,20}\nCaused by: "
)

_PASCAL_ERROR = (
    r"Runtime error (?P<code>\d{1,3}) at \$"
    r"|unhandled exception occurred at \$\w+:\n(?P<cause>\w+): (?P<detail>.*)"
)
_PASCAL_FRAME = r"(?m)^  \$\w+ .* line (\d+) of (.+)$"
_PASCAL_CAUSES = {
    "106": "invalid number",
    "200": "division by zero",
    "201": "range check error",
    "202": "stack overflow",
    "207": "invalid floating-point operation",
    "215": "arithmetic overflow",
    "216": "access violation",
    "227": "failed assertion",
}

_DEBUG_IS_SLOW = "the checks of --debug slow a program down, so time it without them"


class _Crash(NamedTuple):
    """What a runtime reported."""

    cause: str
    detail: str = ""
    frames: Sequence[_Frame] = ()  # the innermost first


def diagnose(ruling: Ruling, run: RunResult, program: Program) -> tuple[Ruling, str]:
    """Explains a solution's ruling from its stderr.

    Returns the ruling, with the cause first in its message where that is known, and a
    warning of any fault that did not decide it.
    """
    if run.stop is StopReason.CPU and program.debug and ruling.verdict is Verdict.TLE:
        ruling = ruling._replace(message=f"{ruling.message}; {_DEBUG_IS_SLOW}")
    if not run.stderr:
        return ruling, ""
    undefined = _describe_undefined_behaviour(run, program)
    if ruling.verdict in (Verdict.AC, Verdict.JE, Verdict.MLE):
        return ruling, undefined

    cause = _describe_crash(run, program)
    if cause and ruling.verdict is Verdict.RE:
        message = f"{cause}; {ruling.message}"
        hint = _denied_module_hint(run, program)
        if hint:
            message += f"\n{hint}"
        return ruling._replace(message=message), undefined
    if undefined:
        ruling = ruling._replace(message=f"{undefined}; {ruling.message}")
    # Under any other verdict, a crash may only follow from the interactor's hanging up.
    return ruling, cause


def _describe_crash(run: RunResult, program: Program) -> str:
    """Returns a line such as "heap-buffer-overflow at a.cpp:7: write of size 4"."""
    stderr = _stderr_text(run)
    # A thread can die alone. Otherwise, a program that did not crash has only logged.
    has_crashed = run.status != 0 and not run.stop
    if not has_crashed and "Exception in thread" not in stderr:
        return ""
    crash = (
        _parse_sanitizer(stderr)
        or _parse_python(stderr)
        or _parse_abort(stderr, frames=())
        or _parse_exception(stderr)
        or _parse_pascal(stderr)
    )
    if not crash:
        return ""
    return _describe(crash, program)


def _describe_undefined_behaviour(run: RunResult, program: Program) -> str:
    if _UNDEFINED_BEHAVIOUR_MARK not in run.stderr:
        return ""
    stderr = _stderr_text(run)
    reports = list(re.finditer(_UNDEFINED_BEHAVIOUR, stderr))
    if not reports:
        return ""
    first, *others = reports
    end = others[0].start() if others else len(stderr)
    trace = stderr[first.end() : end].partition("Sanitizer")[0]
    path, line, detail = first.groups()
    crash = _Crash("undefined behaviour", detail, [*_frames_in(trace), (path, line)])
    description = _describe(crash, program)
    if others:
        description += f" (and {len(others)} more)"
    return description


def missing_module(stderr: str) -> str:
    """Returns the top-level module that a Python program last failed to find, or ""."""
    missing = re.search(_MISSING_MODULE, stderr[-_MAX_LINE_LENGTH:])
    if not missing:
        return ""
    return missing[1]


def _denied_module_hint(run: RunResult, program: Program) -> str:
    """Names the library that a Python program could not import for its sandbox."""
    last_lines = decode(run.stderr[-_MAX_LINE_LENGTH:])
    missing = re.search(r"No module named '?(\w+)", last_lines)
    if not missing:
        return ""
    module = missing[1]
    for path in program.denied_modules:
        above_package, is_in_package, _ = path.rpartition(f"/{module}/")
        if is_in_package or basename(path) == f"{module}.py":
            return (
                f"{module} is not among its own files; "
                f"allow it with --allow-read {above_package or dirname(path)}"
            )
    return ""


def _describe(crash: _Crash, program: Program) -> str:
    description = clip(crash.cause, _MAX_DETAIL_LENGTH)
    place = _innermost_own_line(crash.frames, program)
    if place:
        description += f" at {place}"
    detail = " ".join(crash.detail.split()).rstrip(".")
    if detail:
        description += f": {clip(detail, _MAX_DETAIL_LENGTH)}"
    return printable(description)


def _innermost_own_line(frames: Sequence[_Frame], program: Program) -> str | None:
    line_counts = {basename(name): count for name, count in program.line_counts}
    for path, line in frames:
        if not _is_own_file(path, program) or len(line) > _MAX_LINE_NUMBER_DIGITS:
            continue
        name = basename(path)
        if name not in line_counts or int(line) <= line_counts[name]:
            return f"{name}:{line}"
    return None


def _is_own_file(path: str, program: Program) -> bool:
    folder = program.origin.folder
    if not folder:  # an executable's sources may have lain anywhere
        return not re.search(_LIBRARY_PATH, path)
    if path.startswith(folder.rstrip("/") + "/"):
        return not re.search(_LIBRARY_PATH, path.removeprefix(folder))
    names = {program.origin.name, *(basename(name) for name, _ in program.files)}
    return basename(path) in names and not re.search(_LIBRARY_PATH, path)


def _stderr_text(run: RunResult) -> str:
    """Keeps both ends of a long line: an assertion's place is first, its test last."""
    half = _MAX_LINE_LENGTH // 2
    lines = decode(run.stderr).split("\n")
    for index, line in enumerate(lines):
        if len(line) > _MAX_LINE_LENGTH:
            lines[index] = line[:half] + line[-half:]
    return "\n".join(lines)


def _frames_in(trace: str) -> list[_Frame]:
    return [frame for pattern in _FRAMES for frame in re.findall(pattern, trace)]


def _last_match(pattern: str, text: str) -> re.Match[str] | None:
    matches = list(re.finditer(pattern, text))
    return matches[-1] if matches else None


def _parse_sanitizer(stderr: str) -> _Crash | None:
    error = _last_match(_SANITIZER_ERROR, stderr)
    if not error:
        return None
    report = stderr[error.end() :]
    # The traces after the first only say where the memory came from.
    frames = _frames_in(report.partition("\n\n")[0])
    summary = re.search(_SANITIZER_SUMMARY, report)
    cause = summary[1] if summary else error[1].rstrip(":")
    if cause == "ABRT":
        crash = _parse_abort(stderr[: error.start()], frames)
        if crash:
            return crash
    if cause.isupper():
        cause = f"SIG{cause}"

    access = re.search(_BAD_ACCESS, report)
    if not access:
        return _Crash(cause, frames=frames)
    if access[1]:
        return _Crash(cause, access[0].lower(), frames)
    return _Crash(cause, "a null pointer", frames)


def _parse_abort(stderr: str, frames: Sequence[_Frame]) -> _Crash | None:
    misuse = _last_match(_LIBRARY_MISUSE, stderr)
    if misuse:
        if "subscript" in misuse[1]:
            return _Crash("out-of-range subscript", misuse[1], frames)
        return _Crash("misuse of the standard library", misuse[1], frames)

    assertion = _last_match(_FAILED_ASSERTION, stderr)
    if assertion:
        place = stderr[: assertion.start()].rpartition("\n")[2]
        return _Crash("failed assertion", assertion[1], [*frames, *_frames_in(place)])

    uncaught = _last_match(_UNCAUGHT_CPP_EXCEPTION, stderr)
    if uncaught:
        return _Crash(f"uncaught {uncaught[1]}", uncaught[2] or "", frames)
    return None


def _parse_python(stderr: str) -> _Crash | None:
    fatal = _last_match(r"(?m)^Fatal Python error: (.+)", stderr)
    if fatal:
        return _Crash(fatal[1], frames=re.findall(_PYTHON_FRAME, stderr[fatal.end() :]))
    _, has_trace, trace = stderr.rpartition("Traceback (most recent call last):\n")
    if not has_trace:
        return None
    exception = re.search(_PYTHON_EXCEPTION, trace)
    if not exception:
        return None
    outermost_first = re.findall(_PYTHON_FRAME, trace[: exception.start()])
    return _Crash(exception[1], exception[2] or "", outermost_first[::-1])


def _parse_exception(stderr: str) -> _Crash | None:
    stderr = re.sub(_JVM_WRAPPER, "", stderr)
    for pattern in _EXCEPTIONS:
        match = re.search(pattern, stderr)
        if not match:
            continue
        parts = match.groupdict(default="")
        frames = _frames_in(stderr[match.end() :])
        if "file" in parts:
            frames.insert(0, (parts["file"], parts["line"]))
        return _Crash(parts["cause"], parts.get("detail", ""), frames)
    return None


def _parse_pascal(stderr: str) -> _Crash | None:
    error = _last_match(_PASCAL_ERROR, stderr)
    if not error:
        return None
    trace = stderr[error.end() :]
    frames = [(path, line) for line, path in re.findall(_PASCAL_FRAME, trace)]
    if error["cause"]:
        return _Crash(error["cause"], error["detail"], frames)
    code = error["code"]
    return _Crash(_PASCAL_CAUSES.get(code, f"runtime error {code}"), frames=frames)
