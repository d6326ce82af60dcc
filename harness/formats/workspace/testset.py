"""Reads tests.yaml."""

import os
from collections.abc import Collection, Iterator

from harness.errors import UsageError, suggest
from harness.formats.yaml.node import Node, check_format
from harness.formats.yaml.raw import NULL
from harness.model.limits import MAX_CASES, check_size
from harness.model.tests import Case, CaseRef, File, Generated, Group, Inline, Points, TestSet

_GROUP_KEYS = ("name", "points", "scoring", "why", "validator_args", "checker_args", "cases")
_INPUT_KEYS = ("input", "file", "generate")
_CASE_KEYS = ("name", "why", *_INPUT_KEYS, "seeds", "answer", "answer_file", "verbatim")


def read_tests(document: Node, folder: str, generators: Collection[str]) -> tuple[TestSet, tuple[Generated, ...]]:
    """The test set, and the calls under `stress:`."""
    if document.kind == NULL:
        raise UsageError(f"{document.place}: the file is empty; it needs 'groups:' with at least one group")
    top = document.entries(("format", "groups", "stress"), required=["groups"])
    check_format(top)
    groups: dict[str, Group] = {}
    cases: dict[str, Case] = {}
    for node in top["groups"].items():
        group = _group(node, folder, generators, cases)
        if group.name in groups:
            raise node.entries()["name"].error(f"duplicate group name '{group.name}'; rename one of them")
        groups[group.name] = group
    stress = tuple(generator_call(node, generators) for node in top["stress"].items()) if "stress" in top else ()
    return TestSet(cases, Group("", Points(None, "sum"), tuple(groups.values()))), stress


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


def _group(node: Node, folder: str, generators: Collection[str], cases: dict[str, Case]) -> Group:
    """Adds the group's cases to `cases`."""
    entries = node.entries(_GROUP_KEYS, required=["name"])
    name = entries["name"].name()
    checker_args = entries["checker_args"].words() if "checker_args" in entries else ()
    validator_args = (("", entries["validator_args"].words()),) if "validator_args" in entries else ()
    shared = Case("", Inline(""), checker_args=checker_args, validations=(validator_args,))
    refs = []
    for item in entries["cases"].items() if "cases" in entries else ():
        given = item.entries(_CASE_KEYS, required=["name"])
        why = " ".join(given["why"].text().split()) if "why" in given else ""
        for case in _cases(item, given, shared, folder, generators):
            if case.name in cases:
                first = cases[case.name].origin.rpartition(":")[2]
                message = f"duplicate case name '{case.name}', first on line {first}; rename one of them"
                raise given["name"].error(message)
            if len(cases) == MAX_CASES:
                raise item.error(f"more than {MAX_CASES:,} cases")
            cases[case.name] = case
            refs.append(CaseRef(name=case.name, group=name, case=case.name, why=why))
    points = entries["points"].number(0) if "points" in entries else 0
    scoring = Points(points, "min", per_case=points)
    if "scoring" in entries and entries["scoring"].choice(("all-or-nothing", "per-case")) == "per-case":
        scoring = Points(points, "sum", per_case=points / max(1, len(refs)))
    return Group(name, scoring, tuple(refs), checker_args=checker_args, validator_args=validator_args)


def _cases(
    node: Node, entries: dict[str, Node], shared: Case, folder: str, generators: Collection[str]
) -> Iterator[Case]:
    name = entries["name"].name()
    given = [key for key in _INPUT_KEYS if key in entries]
    if len(given) != 1:
        found = f"has both '{given[0]}' and '{given[1]}'" if given else "has no input"
        raise node.error(f"case '{name}' {found}; give exactly one of input, file and generate")
    if "answer" in entries and "answer_file" in entries:
        raise entries["answer_file"].error("the case has 'answer' too; keep one of them")
    case = shared._replace(
        name=name,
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
