"""The templates, styles and scripts that every page is made from."""

import os
from base64 import b64encode
from hashlib import sha256

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness import files
from harness.text import printable

_ASSETS = os.path.join(os.path.dirname(__file__), "page")


def environment() -> Environment:
    """Whatever a template prints stays text."""
    return Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )


def asset(name: str) -> str:
    return files.read(f"{_ASSETS}/{name}").decode()


def script(name: str) -> dict[str, str]:
    """A page's one script, and the hash by which its security policy allows no other."""
    text = asset(name)
    return {
        "script": text,
        "script_hash": b64encode(sha256(text.encode()).digest()).decode(),
    }
