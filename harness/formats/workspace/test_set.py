"""Reads tests.yaml."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from harness.errors import UsageError, suggest
from harness.formats.settings import LIST, MAP, NULL, Node, check_format
from harness.model.limits import MAX_CASES, check_size
from harness.model.programs import Words
from harness.model.test_set import (
    Case,
    CaseRef,
    FileData,
    GeneratedData,
    Group,
    InlineData,
    Points,
    TestSet,
    ValidatorArgs,
    seeded,
)

_GROUP_KEYS = (
    "name",
    "points",
    "scoring",
    "include",
    "need",
    "why",
    "validator_args",
    "checker_args",
    "cases",
)
_SCORINGS = ("all-or-nothing", "min", "per-case")  # the first two are the same
_INPUT_KEYS = ("input", "file", "generate")
_CASE_KEYS = (
    "name",
    "why",
    *_INPUT_KEYS,
    "seeds",
    "word_for_word",
    "answer",
    "answer_file",
    "verbatim",
)
_POLYGON_REDIRECTION = r" > ?(\$|\d+|\{[\d, -]+\})$"


def read_tests(
    document: Node, folder: str, generators: Collection[str]
) -> tuple[TestSet, tuple[GeneratedData, ...]]:
    """The test set, and the calls under `stress:`."""
    if document.kind == NULL:
        raise UsageError(
            f"{document.place}: the file is empty; it needs 'groups:' with at least one group"
        )
    top = document.entries(
        ("format", "groups", "stress", "contestants"), required=["groups"]
    )
    check_format(top)
    groups: dict[str, Group] = {}
    cases: dict[str, Case] = {}
    nodes = top["groups"].items()
    names = tuple(
        node.entries(_GROUP_KEYS, required=["name"])["name"].name() for node in nodes
    )
    for node in nodes:
        group = _linked(
            _group(node, folder, generators, cases), node.entries(), groups, names
        )
        if group.name in groups:
            raise node.entries()["name"].error(
                f"duplicate group name '{group.name}'; rename one of them"
            )
        groups[group.name] = group
    stress = (
        tuple(_stress_call(node, generators) for node in top["stress"].items())
        if "stress" in top
        else ()
    )
    return _assembled(cases, list(groups.values())), stress


def generator_call(
    node: Node, generators: Collection[str], word_for_word: bool = False
) -> GeneratedData:
    name, *args = node.words() or ("",)
    if name not in generators:
        raise node.error(
            f"no generator '{name}' in the problem's generators folder; {suggest(name, generators)}"
        )
    # As arguments, these words would give a testlib generator another seed.
    if word_for_word and (
        redirection := re.search(_POLYGON_REDIRECTION, " ".join(("", *args)))
    ):
        raise node.error(
            f"leave out '{redirection[0].strip()}': what the generator prints is the input"
        )
    return GeneratedData(name, tuple(args), word_for_word)


def _call_of(entries: dict[str, Node], generators: Collection[str]) -> GeneratedData:
    word_for_word = "word_for_word" in entries and entries["word_for_word"].boolean()
    return generator_call(entries["generate"], generators, word_for_word)


def _stress_call(node: Node, generators: Collection[str]) -> GeneratedData:
    if node.kind != MAP:
        return generator_call(node, generators)
    return _call_of(
        node.entries(("generate", "word_for_word"), required=["generate"]), generators
    )


def _group(
    node: Node, folder: str, generators: Collection[str], cases: dict[str, Case]
) -> Group:
    """With only its own cases, which it adds to `cases`."""
    entries = node.entries(_GROUP_KEYS, required=["name"])
    name = entries["name"].name()
    checker_args = entries["checker_args"].words() if "checker_args" in entries else ()
    validator_args = (
        (("", entries["validator_args"].words()),)
        if "validator_args" in entries
        else ()
    )
    shared = Case("", InlineData(""), checker_args=checker_args)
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
    per_case = (
        "scoring" in entries and entries["scoring"].choice(_SCORINGS) == "per-case"
    )
    scoring = Points(points, "sum" if per_case else "min")
    return Group(
        name,
        scoring,
        tuple(refs),
        checker_args=checker_args,
        validator_args=validator_args,
    )


def _linked(
    group: Group, entries: dict[str, Node], earlier: Mapping[str, Group], names: Words
) -> Group:
    """With the groups that it includes and needs."""
    assert isinstance(group.scoring, Points)
    named = _earlier_groups(entries.get("include"), group.name, earlier, names)
    for name in named:
        if earlier[name].checker_args != group.checker_args:
            raise entries["include"].error(
                f"group '{name}' has other checker_args, and an included case is judged only once; "
                f"give both the same, or write 'need: {name}'"
            )
    included = {*named, *(inner for name in named for inner in earlier[name].includes)}
    needed = _earlier_groups(entries.get("need"), group.name, earlier, names)
    return group._replace(
        includes=tuple(name for name in earlier if name in included),
        scoring=group.scoring._replace(requires=needed),
    )


def _earlier_groups(
    node: Node | None, own: str, earlier: Collection[str], names: Words
) -> Words:
    """A name, or a list of them."""
    found = []
    for item in (
        () if node is None else node.items() if node.kind in (LIST, NULL) else [node]
    ):
        if (name := item.name()) == own:
            raise item.error(f"group '{own}' names itself")
        if name in names and name not in earlier:
            raise item.error(f"group '{name}' comes after '{own}'; move it above")
        if name not in earlier:
            is_list = set(name.replace(",", " ").split()) <= set(names)
            raise item.error(
                f"no group '{name}'; {'write a list as [a, b]' if is_list else suggest(name, earlier)}"
            )
        found.append(name)
    return tuple(dict.fromkeys(found))


def _assembled(cases: Mapping[str, Case], groups: Sequence[Group]) -> TestSet:
    """Gives each group, which holds only its own cases so far, those that it includes."""
    own = {group.name: list(group.refs()) for group in groups}
    validated: dict[str, Case] = {}
    whole = []
    for group in groups:
        assert isinstance(group.scoring, Points)
        validations = validations_in(group, groups)
        validated |= {
            ref.case: cases[ref.case]._replace(validations=validations)
            for ref in own[group.name]
        }
        included = (
            ref._replace(group=group.name)
            for name in group.includes
            for ref in own[name]
        )
        members = (*included, *own[group.name])
        sharing = max(1, len(members)) if group.scoring.mode == "sum" else 1
        scoring = group.scoring._replace(
            per_case=(group.scoring.maximum or 0) / sharing
        )
        whole.append(group._replace(scoring=scoring, members=members))
    return TestSet(validated, Group("", Points(None, "sum"), tuple(whole)))


def validations_in(group: Group, groups: Sequence[Group]) -> tuple[ValidatorArgs, ...]:
    """A group's own case must also meet the constraints of every group that includes it."""
    outer = (each.validator_args for each in groups if group.name in each.includes)
    return tuple(dict.fromkeys((group.validator_args, *outer)))


def with_case(tests: TestSet, case: Case, group: str, why: str) -> TestSet:
    """The test set as it would be read with one more case at the end of a group."""
    own: dict[str, list[CaseRef]] = {}
    for ref in (
        *tests.distinct_refs(),
        CaseRef(name=case.name, group=group, case=case.name, why=why),
    ):
        own.setdefault(ref.group, []).append(ref)
    groups = [
        each._replace(members=tuple(own.get(each.name, ())))
        for each in tests.root.groups()
        if each.name
    ]
    return _assembled({**tests.cases, case.name: case}, groups)


def _cases(
    node: Node,
    entries: dict[str, Node],
    shared: Case,
    folder: str,
    generators: Collection[str],
) -> Iterator[Case]:
    name = entries["name"].name()
    given = [key for key in _INPUT_KEYS if key in entries]
    if len(given) != 1:
        found = f"has both '{given[0]}' and '{given[1]}'" if given else "has no input"
        raise node.error(
            f"case '{name}' {found}; give exactly one of input, file and generate"
        )
    if "answer" in entries and "answer_file" in entries:
        raise entries["answer_file"].error(
            "the case has 'answer' too; keep one of them"
        )
    case = shared._replace(
        name=name,
        origin=node.place,
        answer=_data(entries.get("answer"), entries.get("answer_file"), folder),
        verbatim="verbatim" in entries and entries["verbatim"].boolean(),
    )
    if data := _data(entries.get("input"), entries.get("file"), folder):
        for key in ("seeds", "word_for_word"):
            if key in entries:
                raise entries[key].error(
                    f"only a case with 'generate' has {key}; remove this line"
                )
        yield case._replace(input=data)
        return
    call = _call_of(entries, generators)
    if "seeds" not in entries:
        yield case._replace(input=call)
        return
    if call.word_for_word:
        raise entries["seeds"].error(
            "a call that is passed word for word gets no seed; write a case for each call"
        )
    if seeded(call, 1) == call:
        raise entries["seeds"].error(
            "the generator call already has seed=; keep one of them"
        )
    for seed in range(1, entries["seeds"].integer(1, MAX_CASES) + 1):
        yield case._replace(name=f"{name}-{seed}", input=call, seed=seed)


def _data(
    inline: Node | None, file: Node | None, folder: str
) -> InlineData | FileData | None:
    if inline is not None:
        if inline.kind == NULL:
            raise inline.error('has no value; write "" if it is meant to be empty')
        return InlineData(inline.text())
    if file is None:
        return None
    path = file.path(folder)
    if not os.path.isfile(path):
        raise file.error(f"'{file.text()}' is not a file")
    if not os.path.getsize(path):
        raise file.error(
            f"'{file.text()}' is empty; if that is meant, write the case inline with \"\""
        )
    check_size(os.path.getsize(path), f"{file.place}: {file.text()}")
    return FileData(path)
