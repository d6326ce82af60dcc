"""Tells a package's own files from the strays that editors and file managers leave beside them."""

import os
import re

from harness import files
from harness.formats.kattis.reader import Reader

# The format's list of languages has .c++, which its rule for names would forbid.
_ALLOWED = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*(\.c\+\+)?")
# Not a.py.txt, which is a program that an editor renamed.
_FOR_PEOPLE = re.compile(
    r"(?i)(readme|license|licence|copying|notice|notes|todo|authors|changelog)"
    r"|[^.]*\.txt|.*\.(md|markdown|rst|adoc|tex|pdf|html?|png|jpe?g|svg)|thumbs\.db|desktop\.ini"
)


def is_allowed(reader: Reader, path: str, parts: int = 1) -> bool:
    """The format treats a file with any other name as absent. That gets a note, since it may be meant to count.

    Only the last `parts` names of the path are looked at.
    """
    if all(map(_ALLOWED.fullmatch, path.rsplit("/", parts)[1:])):
        return True
    rule = "a name in a package may hold only A-Z, a-z, 0-9, '_', '.' and '-', and not start with '-'"
    reader.note_about(reader.name(path), f"is skipped: {rule}")
    return False


def members(reader: Reader, folder: str) -> list[str]:
    """What a folder of programs holds, apart from documents and strays."""
    return [path for path in files.listing(folder) if not _holds_only_documents(path) and is_allowed(reader, path)]


def _holds_only_documents(path: str) -> bool:
    return all(_FOR_PEOPLE.fullmatch(os.path.basename(file)) for file in files.walk(path)) and os.path.exists(path)
