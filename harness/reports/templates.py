"""The templates, styles and scripts that every page is made from."""

import os
from base64 import b64encode
from hashlib import sha256

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness import files
from harness.model.verdict import Verdict
from harness.reports import wording
from harness.text import printable

_ASSETS = os.path.join(os.path.dirname(__file__), "page")

# What a page writes out beside the short word for a verdict.
VERDICT_NAMES: dict[str, str] = {
    Verdict.AC: "accepted",
    Verdict.WA: "wrong answer",
    Verdict.TLE: "time limit exceeded",
    Verdict.MLE: "memory limit exceeded",
    Verdict.OLE: "output limit exceeded",
    Verdict.RE: "run-time error",
    Verdict.ILE: "idleness limit exceeded",
    Verdict.CE: "compile error",
    Verdict.JE: "judge error",
    wording.PARTIAL: "accepted for a part of the points",
    wording.RAN: "not checked",
}


def environment() -> Environment:
    """Returns a Jinja environment in which whatever a template prints stays text."""
    return Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_spell_out_controls,
    )


def _spell_out_controls(value: object) -> object:
    # A subclass of str is markup, or a verdict, and must keep its type.
    if type(value) is str:
        return printable(value)
    return value


def asset(name: str) -> str:
    """Returns the text of a file in the folder `page`."""
    return files.read(f"{_ASSETS}/{name}").decode()


def script(name: str) -> dict[str, str]:
    """Returns a page's one script, and the hash by which its policy allows no other."""
    text = asset(name)
    script_hash = b64encode(sha256(text.encode()).digest()).decode()
    return {"script": text, "script_hash": script_hash}
