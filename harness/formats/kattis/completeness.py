"""Tells whether a package lacks its secret cases, and why."""

import os

from harness import files
from harness.errors import UsageError
from harness.formats.kattis.reader import Reader
from harness.formats.yaml.node import Node
from harness.formats.yaml.raw import LIST, MAP
from harness.model.tests import TestSet
from harness.text import clip, plural, printable

_GENERATORS = "generators/generators.yaml"
_GENERATE = "run 'bt generate' (BAPCtools) in the package"
_OWN_FOLDERS = ("sample", "secret", "bad")


def missing_cases(reader: Reader, tests: TestSet) -> str:
    """Why the package's cases cannot stand for the problem, or ""."""
    inputs = [path for path in files.walk(f"{reader.root}/data/secret") if path.lower().endswith(".in")]
    listed = _secret_cases_listed(reader)
    if any(ref.name.startswith("secret/") for ref in tests.refs()):
        if len(inputs) < listed:
            return f"{_GENERATORS} lists {listed} secret cases, and data/secret holds {len(inputs)}; {_GENERATE}"
        return ""
    if others := _other_folders(reader):
        names = clip(", ".join(others), 200)
        return f"it has no secret cases: they belong in data/secret, and it has {names}, which may be misspelt"
    if os.path.isfile(f"{reader.root}/{_GENERATORS}"):
        return f"it has no secret cases, since {_GENERATORS} has not been run; {_GENERATE}"
    if inputs:
        return f"it has no secret cases: none of the {plural(len(inputs), 'input')} in data/secret has an .ans file"
    return "it has no secret cases: there is no .in file in data/secret"


def _other_folders(reader: Reader) -> list[str]:
    """Those that hold inputs where none are looked for."""
    found = []
    for path in (*files.listing(f"{reader.root}/data"), f"{reader.root}/secret"):
        name = reader.name(path)
        if not os.path.isdir(path) or "valid" in name or name in (f"data/{own}" for own in _OWN_FOLDERS):
            continue
        if name != "data/samples" and any(file.lower().endswith(".in") for file in files.walk(path)):
            found.append(printable(name))
    return found


def _secret_cases_listed(reader: Reader) -> int:
    """At least this many. A file that cannot be read here lists none, since no case is made from it."""
    try:
        top = Reader(reader.root, reader.store).load(f"{reader.root}/{_GENERATORS}", None)
        secret = _members(top["data"]).get("secret") if "data" in top else None
        return _count(secret[0]) if secret else 0
    except UsageError:
        return 0


def _members(data: Node) -> dict[str, list[Node]]:
    """A folder's `data` is a mapping, or a list of mappings whose names may repeat."""
    members: dict[str, list[Node]] = {}
    for mapping in data.items() if data.kind == LIST else [data]:
        for name, node in mapping.entries().items():
            members.setdefault(name, []).append(node)
    return members


def _count(node: Node) -> int:
    if node.kind != MAP:
        return 0 if node.is_null else 1
    given = node.entries()
    if "data" in given:
        return sum(_count(member) for same_name in _members(given["data"]).values() for member in same_name)
    if given.keys().isdisjoint(("generate", "copy", "in", "input")):
        return 0
    repeats = given["count"].value() if "count" in given and given["count"].kind != LIST else 1
    return repeats if isinstance(repeats, int) else 1
