"""Reads the cause and the source line out of what runtimes and sanitizers print.

A program can print anything, so every pattern is anchored or bounded, and nothing here decides a verdict.
"""

import re
from collections.abc import Iterable
from posixpath import basename, dirname
from typing import NamedTuple

from harness.model.facts import RunResult, StopReason
from harness.model.programs import Program
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.text import clip, decode, printable

_LONGEST_LINE, _LONGEST_DETAIL = 1000, 200
_Frame = tuple[str, str]  # a file and a line
_LIBRARY = r"^(?:/usr/|/lib|/rustc/|node:|<|\.\./\.\./|(?:\.\./)?(?:sysdeps|csu|nptl|stdlib|assert)/)|/lib/py|-packages/"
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
_PYTHON_FRAME = r'(?m)^  File "(.+)", line (\d+)'
_UNDEFINED = r"(?m)^(.+?):(\d+)(?::\d+)?: runtime error: (.+)"
# Why a C or C++ program called abort.
_ABORTS = (
    r"(?m)^Error: (?P<detail>.+(?:\n.+){0,3})\n\nObjects involved",
    r"(?m): Assertion [`'](?P<assertion>.*)' failed\.$",
    r"(?m)^terminate called after throwing an instance of '(?P<cause>.+)'(?:\n  what\(\): +(?P<detail>.*))?",
)
# Of runtimes that print the cause, and then the innermost frame first.
_EXCEPTIONS = (
    r'(?m)Exception in thread ".*?" (?:[\w$]+\.)*(?P<cause>[\w$]+)(?:: (?P<detail>.*))?$',
    r"(?m)^Unhandled Exception:\n(?:\w+\.)*(?P<cause>\w+)(?:: (?P<detail>.*))?",
    r"(?m)^(?P<cause>panic|fatal error): (?:runtime error: )?(?P<detail>.*)(?=(?:\n.*){0,4}\n(?:goroutine|runtime))",
    r"(?m)^thread '.*?' (?:\(\d+\) )?(?P<cause>panic)ked at (?P<file>.+):(?P<line>\d+):\d+:\n(?P<detail>.*)",
    r"(?m)^thread '.*?' (?P<cause>panic)ked at '(?P<detail>.*)', (?P<file>.+):(?P<line>\d+):\d+$",
    r"(?m)^(?P<file>/.+?):(?P<line>\d+):in [`'].*?': (?P<detail>.*) \((?P<cause>[\w:]+)\)$",
    r"(?m)^(?P<cause>\w*Error)(?: \[\w+\])?: (?P<detail>.*)(?=\n    at )",
    r"(?m)^program: (?P<cause>.+)(?=\nCallStack )",
)
_PASCAL_ERRORS = {
    **{
        "106": "invalid number",
        "200": "division by zero",
        "201": "range check error",
        "202": "stack overflow",
    },
    **{
        "207": "invalid floating-point operation",
        "215": "arithmetic overflow",
        "216": "access violation",
    },
    "227": "failed assertion",
}


class _Finding(NamedTuple):
    cause: str
    detail: str = ""
    frames: Iterable[_Frame] = ()  # innermost first

    def worded(self, program: Program) -> str:
        lengths = {basename(name): length for name, length in program.lengths}
        own = (
            (basename(path), line)
            for path, line in self.frames
            if _is_users(path, program) and len(line) < 10
        )
        place = next(
            (
                f" at {name}:{line}"
                for name, line in own
                if int(line) <= lengths.get(name, int(line))
            ),
            "",
        )
        detail = clip(" ".join(self.detail.split()).rstrip("."), _LONGEST_DETAIL)
        return printable(
            clip(self.cause, _LONGEST_DETAIL) + place + f": {detail}" * bool(detail)
        )


def crash(run: RunResult, program: Program) -> str:
    """Such as "heap-buffer-overflow at sol.cpp:7: WRITE of size 4". Empty if stderr does not say."""
    text = _text(run)
    # A thread can die alone. Otherwise, a program that did not fail has only logged something.
    if (run.status == 0 or run.stop) and "Exception in thread" not in text:
        return ""
    found = (
        _sanitizer(text)
        or _python(text)
        or _abort(text, ())
        or _exception(text)
        or _pascal(text)
    )
    return found.worded(program) if found else ""


def undefined_behaviour(run: RunResult, program: Program) -> str:
    if b": runtime error: " not in run.stderr or not (
        reports := list(re.finditer(_UNDEFINED, text := _text(run)))
    ):
        return ""
    first, more = reports[0], len(reports) - 1
    trace = text[first.end() : reports[1].start() if more else None].partition(
        "Sanitizer"
    )[0]
    frames = [*_frames(trace), (first[1], first[2])]
    return _Finding("undefined behaviour", first[3], frames).worded(
        program
    ) + f" (and {more} more)" * bool(more)


def module_hint(run: RunResult, program: Program) -> str:
    """Names the library that a Python program could not import, if the sandbox is the reason."""
    if not (
        missing := re.search(
            r"No module named '?(\w+)", decode(run.stderr[-_LONGEST_LINE:])
        )
    ):
        return ""
    for path in program.denied:
        folder, found, _ = path.rpartition(f"/{missing[1]}/")
        if found or basename(path) == f"{missing[1]}.py":
            return f"{missing[1]} is not among its own files; allow it with --allow-read {folder or dirname(path)}"
    return ""


def _text(run: RunResult) -> str:
    """Keeps both ends of a long line: a failed assertion has its place first, and its condition last."""
    half = _LONGEST_LINE // 2
    lines = decode(run.stderr).split("\n")
    return "\n".join(
        line if len(line) <= _LONGEST_LINE else line[:half] + line[-half:]
        for line in lines
    )


def _is_users(path: str, program: Program) -> bool:
    if not program.origin.folder:  # an executable's sources may have lain anywhere
        return not re.search(_LIBRARY, path)
    if path.startswith(program.origin.folder.rstrip("/") + "/"):
        return not re.search(_LIBRARY, path[len(program.origin.folder) :])
    names = {program.origin.name, *(basename(name) for name, _ in program.files)}
    return basename(path) in names and not re.search(_LIBRARY, path)


def _frames(trace: str) -> list[_Frame]:
    return [frame for pattern in _FRAMES for frame in re.findall(pattern, trace)]


def _last(pattern: str, text: str) -> re.Match[str] | None:
    return next(reversed(list(re.finditer(pattern, text))), None)


def _sanitizer(text: str) -> _Finding | None:
    if not (error := _last(r"==\d{1,9}==ERROR: \w+Sanitizer: (\S+)", text)):
        return None
    report = text[error.end() :]
    frames = _frames(
        report.partition("\n\n")[0]
    )  # the traces after the first say where the memory came from
    summary = re.search(r"(?m)^SUMMARY: \w+: ([A-Za-z-]+)", report)
    kind = summary[1] if summary else error[1].rstrip(":")
    if kind == "ABRT" and (reason := _abort(text[: error.start()], frames)):
        return reason
    access = re.search(
        r"(?m)^(READ|WRITE) of size \d+|address points to the zero page", report
    )
    detail = "" if not access else access[0].lower() if access[1] else "a null pointer"
    return _Finding(f"SIG{kind}" if kind.isupper() else kind, detail, frames)


def _abort(text: str, frames: Iterable[_Frame]) -> _Finding | None:
    for match in filter(None, (_last(pattern, text) for pattern in _ABORTS)):
        parts = match.groupdict("")
        if "assertion" in parts:
            line = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
            return _Finding(
                "failed assertion", parts["assertion"], [*frames, *_frames(line)]
            )
        if "cause" in parts:
            return _Finding(
                f"uncaught {parts['cause']}", parts.get("detail", ""), frames
            )
        cause = (
            "out-of-range subscript"
            if "subscript" in parts["detail"]
            else "misuse of the standard library"
        )
        return _Finding(cause, parts["detail"], frames)
    return None


def _python(text: str) -> _Finding | None:
    if fatal := _last(r"(?m)^Fatal Python error: (.+)", text):
        return _Finding(fatal[1], "", re.findall(_PYTHON_FRAME, text[fatal.end() :]))
    _, found, trace = text.rpartition("Traceback (most recent call last):\n")
    raised = (
        re.search(r"(?m)^(?:[\w<>]+\.)*(\w+)(?:: (.*))?$", trace) if found else None
    )
    if not raised:
        return None
    return _Finding(
        raised[1],
        raised[2] or "",
        re.findall(_PYTHON_FRAME, trace[: raised.start()])[::-1],
    )


def _exception(text: str) -> _Finding | None:
    # A JVM wraps what a static initialiser throws.
    text = re.sub(
        r"java\.lang\.ExceptionInInitializerError(?:\n\tat .*){0,20}\nCaused by: ",
        "",
        text,
    )
    for match in filter(None, (re.search(pattern, text) for pattern in _EXCEPTIONS)):
        parts = match.groupdict("")
        own = [(parts["file"], parts["line"])] if "file" in parts else []
        return _Finding(
            parts["cause"],
            parts.get("detail", ""),
            [*own, *_frames(text[match.end() :])],
        )
    return None


def _pascal(text: str) -> _Finding | None:
    if not (
        error := _last(
            r"Runtime error (\d{1,3}) at \$|unhandled exception occurred at \$\w+:\n(\w+): (.*)",
            text,
        )
    ):
        return None
    places = re.findall(r"(?m)^  \$\w+ .* line (\d+) of (.+)$", text[error.end() :])
    cause = error[2] or _PASCAL_ERRORS.get(error[1], f"runtime error {error[1]}")
    return _Finding(cause, error[3] or "", [each[::-1] for each in places])


# What a solution's standard error says of why it failed.

_SLOWED = "the checks of --debug slow a program down, so time it without them"


def diagnose(ruling: Ruling, run: RunResult, program: Program) -> tuple[Ruling, str]:
    """The ruling, led by the cause where that is known; and a warning of what did not decide it."""
    if run.stop is StopReason.CPU and program.debug and ruling.verdict is Verdict.TLE:
        ruling = ruling._replace(message=f"{ruling.message}; {_SLOWED}")
    if not run.stderr or (
        ruling.verdict is Verdict.AC and b": runtime error: " not in run.stderr
    ):
        return ruling, ""
    undefined = undefined_behaviour(run, program)
    cause = crash(run, program)
    if ruling.verdict in (Verdict.AC, Verdict.JE, Verdict.MLE):
        return ruling, undefined
    if cause and ruling.verdict is Verdict.RE:
        return _led_by(cause, ruling, module_hint(run, program)), undefined
    # Under any other verdict, a crash may only be the result of the interactor's hanging up.
    return _led_by(undefined, ruling) if undefined else ruling, cause


def _led_by(cause: str, ruling: Ruling, hint: str = "") -> Ruling:
    return ruling._replace(
        message=f"{cause}; {ruling.message}" + f"\n{hint}" * bool(hint)
    )
