"""Runs the pandoc that comes with the extra `pdf`."""

import json
import os
import subprocess
import tempfile
from importlib.util import find_spec
from typing import Any

from harness import files
from harness.errors import UsageError
from harness.records import NamedTuple
from harness.text import clip, decode

# An element of pandoc's tree, as in its JSON: "t" is its type, and "c" its content.
Element = dict[str, Any]

_TIME_LIMIT_S = 60
_MEMORY_LIMIT = ("+RTS", "-M512m", "-RTS")  # a macro may expand without end
_TREE_VERSION = [1, 23]


class PandocOutput(NamedTuple):
    """What pandoc wrote, and its remarks on what it could not convert."""

    text: str
    remarks: list[dict[str, Any]]  # each has a "type"


def executable() -> str:
    """Returns the path of pandoc, or "" if the extra is not installed."""
    package = find_spec("pypandoc")
    if package is None or package.origin is None:
        return ""
    path = f"{os.path.dirname(package.origin)}/files/pandoc"
    return path if os.path.isfile(path) else ""


def read(text: str, reader: str) -> tuple[list[Element], list[dict[str, Any]]]:
    """Parses a text. Returns its blocks, and the remarks."""
    conversion = _convert(text, f"--from={reader}", "--to=json")
    return json.loads(conversion.text)["blocks"], conversion.remarks


def write(blocks: list[Element], *options: str) -> PandocOutput:
    """Writes blocks in the format that the options name."""
    tree = {"pandoc-api-version": _TREE_VERSION, "meta": {}, "blocks": blocks}
    return _convert(json.dumps(tree), "--from=json", "--wrap=none", *options)


def element(kind: str, *content: object) -> Element:
    """Makes an element of the tree from its fields."""
    if len(content) == 1:
        return {"t": kind, "c": content[0]}
    return {"t": kind, "c": list(content)}


def attributes(*classes: str, **values: str) -> list[object]:
    """Makes the first field of an element: its identifier, classes and values."""
    return ["", list(classes), [list(pair) for pair in values.items()]]


def class_of(node: Element) -> str:
    """Returns the first class of a Div or a Span, and "" for anything else."""
    if node["t"] not in ("Div", "Span"):
        return ""
    _, classes, _ = node["c"][0]
    return str(classes[0]) if classes else ""


def plain_text(content: Any) -> str:
    """Returns the words in any part of the tree."""
    if isinstance(content, list):
        return "".join(map(plain_text, content))
    if not isinstance(content, dict):
        return ""
    if content["t"] == "Str":
        return str(content["c"])
    if content["t"] in ("Space", "SoftBreak"):
        return " "
    return plain_text(content.get("c"))


def _convert(text: str, *options: str) -> PandocOutput:
    with tempfile.TemporaryDirectory() as folder:
        log = f"{folder}/log.json"
        # In its sandbox, it reads no file and no address that the text names.
        command = [executable(), *_MEMORY_LIMIT, "--sandbox", f"--log={log}", *options]
        try:
            done = subprocess.run(
                command,
                input=text.encode(errors="replace"),
                capture_output=True,
                timeout=_TIME_LIMIT_S,
            )
        except subprocess.TimeoutExpired:
            raise UsageError(f"it takes more than {_TIME_LIMIT_S} s to read") from None
        if done.returncode:
            raise UsageError(clip(decode(done.stderr).strip(), 400))
        return PandocOutput(decode(done.stdout), json.loads(files.read(log)))
