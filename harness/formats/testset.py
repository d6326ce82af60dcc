"""Reads tests.yaml."""

import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from harness.errors import UsageError, suggest
from harness.formats.casetext import check_size
from harness.formats.yamlnode import NULL, Node, check_format
from harness.model.limits import MAX_CASES
from harness.model.problem import Case, File, Generated, Group, Inline, Points

_GROUP_KEYS = ("name", "points", "scoring", "why", "validator_args", "checker_args", "cases")
_INPUT_KEYS = ("input", "file", "generate")
_CASE_KEYS = ("name", "why", *_INPUT_KEYS, "seeds", "answer", "answer_file", "verbatim")


class Tests(NamedTuple):
    root: Group
    stress: tuple[Generated, ...]


def read_tests(document: Node, folder: str, generators: Collection[str]) -> Tests:
    if document.kind == NULL:
        raise UsageError(f"{document.place}: the file is empty; it needs 'groups:' with at least one group")
    top = document.entries(("format", "groups", "stress"), required=["groups"])
    check_format(top)
    groups: dict[str, Group] = {}
    origins: dict[str, str] = {}
    for node in top["groups"].items():
        group = _group(node, folder, generators, origins)
        if group.name in groups:
            raise node.entries()["name"].error(f"duplicate group name '{group.name}'; rename one of them")
        groups[group.name] = group
    stress = tuple(generator_call(node, generators) for node in top["stress"].items()) if "stress" in top else ()
    return Tests(Group("", Points(None, "sum"), tuple(groups.values())), stress)


def generator_call(node: Node, generators: Collection[str]) -> Generated:
    name, *args = node.words() or ("",)
    if name not in generators:
        raise node.error(f"no generator '{name}' in the problem's generators folder; {suggest(name, generators)}")
    return Generated(name, tuple(args))


def seeded(call: Generated, seed: int) -> Generated:
    """A call that names its own seed keeps it."""
    return (
        call if any(arg.startswith("seed=") for arg in call.args) else call._replace(args=(*call.args, f"seed={seed}"))
    )


def _group(node: Node, folder: str, generators: Collection[str], origins: dict[str, str]) -> Group:
    entries = node.entries(_GROUP_KEYS, required=["name"])
    shared = Case(
        "",
        entries["name"].name(),
        Inline(""),
        checker_args=entries["checker_args"].words() if "checker_args" in entries else (),
        validator_args=(("", entries["validator_args"].words()),) if "validator_args" in entries else (),
    )
    cases = []
    for item in entries["cases"].items() if "cases" in entries else ():
        for case in _cases(item, shared, folder, generators):
            if case.name in origins:
                first = origins[case.name].rpartition(":")[2]
                message = f"duplicate case name '{case.name}', first on line {first}; rename one of them"
                raise item.entries()["name"].error(message)
            if len(origins) == MAX_CASES:
                raise item.error(f"more than {MAX_CASES:,} cases")
            origins[case.name] = case.origin
            cases.append(case)
    points = entries["points"].number(0) if "points" in entries else 0
    scoring = Points(points, "min", per_case=points)
    if "scoring" in entries and entries["scoring"].choice(("all-or-nothing", "per-case")) == "per-case":
        scoring = Points(points, "sum", per_case=points / max(1, len(cases)))
    return Group(shared.group, scoring, tuple(cases), shared.checker_args, shared.validator_args)


def _cases(node: Node, shared: Case, folder: str, generators: Collection[str]) -> Iterator[Case]:
    entries = node.entries(_CASE_KEYS, required=["name"])
    name = entries["name"].name()
    given = [key for key in _INPUT_KEYS if key in entries]
    if len(given) != 1:
        found = f"has both '{given[0]}' and '{given[1]}'" if given else "has no input"
        raise node.error(f"case '{name}' {found}; give exactly one of input, file and generate")
    if "answer" in entries and "answer_file" in entries:
        raise entries["answer_file"].error("the case has 'answer' too; keep one of them")
    case = shared._replace(
        name=name,
        why=" ".join(entries["why"].text().split()) if "why" in entries else "",
        origin=node.place,
        answer=_data(entries.get("answer"), entries.get("answer_file"), folder),
        verbatim="verbatim" in entries and entries["verbatim"].boolean(),
    )
    if data := _data(entries.get("input"), entries.get("file"), folder):
        if "seeds" in entries:
            raise entries["seeds"].error("only a case with 'generate' has seeds; remove this line")
        yield case._replace(input=data)
        return
    call = generator_call(entries["generate"], generators)
    if "seeds" not in entries:
        yield case._replace(input=call)
        return
    if seeded(call, 1) == call:
        raise entries["seeds"].error("the generator call already has seed=; keep one of them")
    for seed in range(1, entries["seeds"].integer(1, MAX_CASES) + 1):
        yield case._replace(name=f"{name}-{seed}", input=call, seed=seed)


def _data(inline: Node | None, file: Node | None, folder: str) -> Inline | File | None:
    if inline is not None:
        if inline.kind == NULL:
            raise inline.error('has no value; write "" if it is meant to be empty')
        return Inline(inline.text())
    if file is None:
        return None
    path = file.path(folder)
    if not os.path.isfile(path):
        raise file.error(f"'{file.text()}' is not a file")
    if not os.path.getsize(path):
        raise file.error(f"'{file.text()}' is empty; if that is meant, write the case inline with \"\"")
    check_size(os.path.getsize(path), f"{file.place}: {file.text()}")
    return File(path)
