"""A statement as its author wrote it: its text, title, language and images."""

import os
import re

from markdown_it import MarkdownIt

from harness import files
from harness.errors import UsageError
from harness.formats.package_reader import as_text
from harness.formats.workspace.constants import fill_constants
from harness.model.problem import Problem, WorkspaceOrigin
from harness.text import with_constants

IMAGE_HEAD_BYTES = 4096  # enough to tell an image's format

_IMAGE_STARTS = {
    ".png": rb"\x89PNG",
    ".jpg": rb"\xff\xd8\xff",
    ".gif": rb"GIF8[79]a",
    ".webp": rb"(?s)RIFF....WEBP",
    ".pdf": rb"%PDF-",
    ".svg": rb"(?s)(\xef\xbb\xbf)?\s*(<[?!].*)?<svg\b",
}
_CODE_OR_FORMULA = r"`[^`]+`|(?<![\\\d])\$[^$\s](?:[^$]*[^$\s])?\$(?!\d)"
_SAMPLE_PLACES = (
    ("nextsample", "{{nextsample}}"),
    ("remainingsamples", "{{remainingsamples}}"),
)
# Between these lines stands what only a reader of the file needs, such as the limits.
_NOT_TYPESET_START = "<!-- not typeset -->"
_NOT_TYPESET_END = "<!-- end not typeset -->"
# Polygon keeps a statement in a folder that is named after its language.
_POLYGON_LANGUAGES = {
    "arabic": "ar",
    "bulgarian": "bg",
    "chinese": "zh",
    "english": "en",
    "french": "fr",
    "georgian": "ka",
    "german": "de",
    "hebrew": "he",
    "hungarian": "hu",
    "indonesian": "id",
    "italian": "it",
    "japanese": "ja",
    "kazakh": "kk",
    "korean": "ko",
    "persian": "fa",
    "polish": "pl",
    "portuguese": "pt",
    "romanian": "ro",
    "russian": "ru",
    "spanish": "es",
    "turkish": "tr",
    "ukrainian": "uk",
    "uzbek": "uz",
    "vietnamese": "vi",
}


def require_statement(problem: Problem) -> str:
    """Returns the path of a problem's statement, or says where one belongs."""
    if problem.statement:
        return problem.statement
    message = f"{problem.name} has no statement"
    if isinstance(problem.origin, WorkspaceOrigin):
        message += (
            f"; write one in {files.display_path(problem.origin.folder)}/statement.md"
        )
    raise UsageError(message)


def read(problem: Problem) -> str:
    """Returns the text of a problem's statement, with its constants filled in."""
    text = read_text(problem.statement)
    if isinstance(problem.origin, WorkspaceOrigin) and problem.constants:
        constants = (*problem.constants, *_SAMPLE_PLACES)
        return fill_constants(text, constants, files.display_path(problem.statement))
    text = with_constants(text.encode(), problem.constants).decode()
    values = dict(problem.constants)
    return re.sub(
        r"\\constant\{([\w.]+)\}", lambda match: values.get(match[1], match[0]), text
    )


def read_text(path: str) -> str:
    """Returns a file's text, whichever encoding and line ends it was saved with."""
    return re.sub(r"\r\n?", "\n", as_text(files.read(path)))


def title_of(problem: Problem) -> str:
    """Returns the title that a problem's settings state, or else its statement's."""
    if problem.title != problem.name:
        return problem.title
    title = ""
    if problem.statement.lower().endswith(".md"):
        title, _ = _split_heading(read(problem))
    elif problem.statement.lower().endswith(".tex"):
        plain_name = re.search(r"\\problemname\{([^{}\\$]*)\}", read(problem))
        if plain_name:
            title = plain_name[1]
    return " ".join(title.split()) or problem.title


def markdown_body(problem: Problem) -> str:
    """Returns a Markdown statement without its title, and what is not to be typeset."""
    text = read(problem)
    lines = text.split("\n")
    for start, end in reversed(_parts_not_typeset(text, problem.statement)):
        lines[start : end + 1] = [""]
    _, body = _split_heading("\n".join(lines))
    lines = body.split("\n")
    for token in MarkdownIt("commonmark").enable("table").parse(body):
        if token.type == "tr_open" and token.map:
            row, _ = token.map
            lines[row] = re.sub(_CODE_OR_FORMULA, _without_bars, lines[row])
    return "\n".join(lines)


def as_plain_text(problem: Problem) -> str:
    """Returns a whole statement, to be read as it is written."""
    text = read(problem)
    lines = text.split("\n")
    for start, end in reversed(_parts_not_typeset(text, problem.statement)):
        del lines[end]
        del lines[start]
    return "\n".join(lines)


def _parts_not_typeset(text: str, path: str) -> list[tuple[int, int]]:
    """Returns the indexes of each pair of lines that mark such a part."""
    if not path.lower().endswith(".md"):
        return []
    parts = []
    start = None
    for token in MarkdownIt("commonmark").parse(text):
        if token.type != "html_block" or not token.map:
            continue
        line, _ = token.map
        mark = token.content.strip()
        if mark == _NOT_TYPESET_START and start is None:
            start = line
        elif mark == _NOT_TYPESET_END and start is not None:
            parts.append((start, line))
            start = None
        elif mark in (_NOT_TYPESET_START, _NOT_TYPESET_END):
            raise _unpaired_mark(path, line if start is None else start)
    if start is not None:
        raise _unpaired_mark(path, start)
    return parts


def _unpaired_mark(path: str, line: int) -> UsageError:
    return UsageError(
        f"{files.display_path(path)}:{line + 1}: {_NOT_TYPESET_START} and "
        f"{_NOT_TYPESET_END} must come in pairs, each on a line of its own"
    )


def _without_bars(span: re.Match[str]) -> str:
    """In a table, the bar in `$|s|$` would end the cell, and the rest would be lost."""
    bar = r"\\|" if span[0].startswith("`") else r"\\vert{}"
    return re.sub(r"(?<!\\)\|", bar, span[0])


def _split_heading(markdown: str) -> tuple[str, str]:
    tokens = MarkdownIt("commonmark").parse(markdown)
    if not tokens or tokens[0].tag != "h1" or not tokens[0].map:
        return "", markdown
    title = "".join(token.content or "" for token in tokens[1].children or ())
    _, end_line = tokens[0].map
    rest = "\n".join(markdown.split("\n")[end_line:])
    return title, rest.lstrip("\n")


def language_of(path: str) -> str:
    """Returns the code of a statement's language, from its file's or folder's name."""
    folder, name = os.path.split(path)
    match = re.fullmatch(r"problem\.([a-z]{2,3}(-[A-Z]{2})?)\.\w+", name)
    if match:
        return match[1]
    return _POLYGON_LANGUAGES.get(os.path.basename(folder), "en")


def is_from_polygon(path: str) -> bool:
    """Tells whether a statement lies where Polygon keeps one."""
    return os.path.basename(os.path.dirname(path)) in _POLYGON_LANGUAGES


def may_show(problem: Problem, path: str) -> bool:
    """Tells whether a statement may take in a file, which teams will then see.

    It must be in the statement's folder or among the attachments, with links followed.
    """
    folders = (os.path.dirname(problem.statement), *problem.attachments)
    return files.is_within_any(os.path.realpath(path), map(os.path.realpath, folders))


def image_extension(data: bytes) -> str:
    """Returns the extension that suits an image's bytes, or "" if they are no image."""
    for extension, start in _IMAGE_STARTS.items():
        if re.match(start, data[:IMAGE_HEAD_BYTES]):
            return extension
    return ""
