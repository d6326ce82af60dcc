"""The package's include/ folder: the graders and files added to every solution."""

import os
from collections.abc import Iterator

from harness import files
from harness.build import scan
from harness.build.snapshot import contents
from harness.export.entries import LEGACY, CopyOf, Entry, under
from harness.export.programs import SHIPPED
from harness.judging.session import Session
from harness.model.programs import Grader, Overlay
from harness.text import with_constants

# The format's codes for languages that it does not tell from another.
LANGUAGE_CODES = {"pypy3": "python3"}
# In these languages the format starts a program of several files by a fixed name.
_STARTED_BY_NAME = (".py", ".js", ".rb", ".pas", ".pp", ".hs", ".rs")


def included_entries(
    session: Session, overlay: Overlay, version: str
) -> Iterator[Entry]:
    """Yields the files of include/."""
    if overlay.folder:
        for name, path in contents(overlay.folder).items():
            data = with_constants(files.read(path), overlay.constants)
            yield Entry(f"include/{name}", data)

    languages = [grader.language for grader in overlay.graders if grader.files]
    for language in dict.fromkeys(languages):
        if language in LANGUAGE_CODES:
            continue
        # A language's folder replaces the default one, so it gets the common files too.
        for grader in overlay.graders:
            if grader.language in ("", language):
                entries = _grader_entries(session, grader, version)
                yield from under(f"include/{language or 'default'}", entries)

    flags = dict.fromkeys(flag for grader in overlay.graders for flag in grader.flags)
    if flags:
        session.progress.note(
            f"solutions are compiled with {', '.join(flags)} here, "
            "and a package cannot ask for that"
        )


def main_file_name(extension: str, version: str) -> str:
    """Returns the name of the file at which the format starts a program."""
    if extension == ".py" and version != LEGACY:
        return "__main__.py"
    return f"main{extension}"


def needs_solution_name(grader: Grader, extension: str) -> bool:
    """Tells whether the grader finds a solution of this extension by its file name."""
    if not grader.solution_name:
        return False
    if extension in (*_STARTED_BY_NAME, ".java"):
        return True
    # A C or C++ solution is only linked with its grader, unless that includes it.
    for name, path in grader.files:
        text = files.read(path).decode(errors="replace")
        if grader.solution_name + extension in scan.named_files(name, text):
            return True
    return False


def _grader_entries(session: Session, grader: Grader, version: str) -> Iterator[Entry]:
    """The format starts a submission by a fixed name, which the grader is given."""
    for name, path in grader.files:
        stem, extension = os.path.splitext(name)
        if grader.entry not in (name, stem):
            yield Entry(name, CopyOf(path))
            continue
        if extension in _STARTED_BY_NAME:
            yield Entry(main_file_name(extension, version), CopyOf(path))
        else:
            yield Entry(name, CopyOf(path))
        if extension == ".java" and stem != "Main":
            template = files.read(f"{SHIPPED}/Main.java")
            yield Entry("Main.java", with_constants(template, [("entry", stem)]))
        if needs_solution_name(grader, extension):
            session.progress.note(
                f"a solution in {grader.language} must be called "
                f"{grader.solution_name}{extension}"
            )
