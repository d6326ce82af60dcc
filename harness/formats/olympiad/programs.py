"""Finds a task's programs, and the graders that solutions are built with."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from harness import files
from harness.model.programs import Grader, Overlay, Source, Words
from harness.model.protocol import JuryProgram

# Of the languages that CMS, TPS and task-maker know, whether or not this machine has them.
SOURCE_ENDINGS = (
    *(".cpp", ".cc", ".cxx", ".c++", ".c", ".py", ".py2", ".sh", ".pas"),
    *(".java", ".kt", ".rs", ".go", ".cs", ".hs", ".js", ".rb", ".php"),
)
WHITE_DIFF = ("white_diff",)

_ELF = b"\x7fELF"
_NO_OVERLAY = Overlay()
_HEADERS = (".h", ".hh", ".hpp")
_NOT_ONLINE = "-UONLINE_JUDGE"  # CMS, TPS and task-maker define EVAL, and not this
# For each language: the ending of its grader, those of the files that go with it, and its compiler's flags.
_LANGUAGES: dict[str, tuple[str, Words, Words]] = {
    "cpp": (".cpp", _HEADERS, ("-DEVAL", _NOT_ONLINE)),
    "c": (".c", _HEADERS, ("-DEVAL", _NOT_ONLINE)),
    "pascal": (".pas", ("lib.pas",), ("-dEVAL", _NOT_ONLINE)),
    "rust": (".rs", (), ("--cfg=EVAL",)),
    "java": (".java", (), (_NOT_ONLINE,)),
    "python3": (".py", (), ()),
    "python2": (".py2", (), ()),
    "go": (".go", (), ()),
    "csharp": (".cs", (), (_NOT_ONLINE,)),
}
_IMPORTS_SOURCE_RS = rb'\bmod\s+source\s*;|"source\.rs"'


def source_of(path: str, overlay: Overlay = _NO_OVERLAY) -> Source:
    """A shell script need not be executable, which a zip may not have kept. It may be a link, as to /bin/echo."""
    is_script = path.endswith(".sh") and files.read(path, len(_ELF)) != _ELF
    return Source(path, command=("bash", path) if is_script else (), overlay=overlay)


def with_files(source: Source, beside: Mapping[str, str]) -> Source:
    """A tool that finds these, by name, in its working folder."""
    return source._replace(overlay=Overlay(graders=(Grader("", tuple(beside.items())),))) if beside else source


def named_files(folder: str, calls: Iterable[Words]) -> dict[str, str]:
    """The data files that a generator's arguments name, from the folder in which the task's own tools start it."""
    names = dict.fromkeys(os.path.normpath(word) for args in calls for word in args)
    inside = (name for name in names if not name.startswith(("/", "../")) and not name.endswith(SOURCE_ENDINGS))
    return {name: f"{folder}/{name}" for name in inside if os.path.isfile(f"{folder}/{name}")}


def find_program(*stems: str) -> str | None:
    """A source is preferred to an executable, which may have been built on another machine."""
    paths = (stem + ending for ending in (*SOURCE_ENDINGS, "", ".exe") for stem in stems)
    return next(filter(os.path.isfile, paths), None)


def scoring_program(source: Source) -> JuryProgram:
    """A checker or a manager."""
    return JuryProgram(source, convention="strict cms")


def overlay_of(paths: Sequence[str], stems: Words, task_name: str) -> Overlay:
    """Among `paths`, a language's grader is the file with the first of `stems` that there is."""
    by_name = {os.path.basename(path): path for path in paths}
    graders = []
    for language, (ending, companions, flags) in _LANGUAGES.items():
        if main := next((stem + ending for stem in stems if stem + ending in by_name), None):
            own = tuple((name, path) for name, path in by_name.items() if name == main or name.endswith(companions))
            entry = main.removesuffix(".java")
            solution_name = _solution_name(by_name[main], task_name)
            graders.append(Grader(language, own, solution_name=solution_name, entry=entry, flags=flags))
        elif flags:
            graders.append(Grader(language, (), flags=flags))
    graders.append(Grader("kotlin", (), flags=(_NOT_ONLINE,)))
    return Overlay(graders=tuple(graders))


def _solution_name(grader: str, task_name: str) -> str:
    """CMS names a solution after its task, and task-maker names one in Rust source.rs. A grader is for one of them."""
    if grader.endswith(".rs") and re.search(_IMPORTS_SOURCE_RS, files.read(grader, files.MB)):
        return "source"
    return task_name


def has_grader(overlay: Overlay) -> bool:
    return any(grader.entry for grader in overlay.graders)
