"""Reads tests.yaml, which lists a problem's groups and test cases."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from harness.errors import UsageError, suggest
from harness.formats.settings import MAP, NULL, Node, Settings, check_format
from harness.model.limits import MAX_CASES, check_size
from harness.model.programs import Strings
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
    seeded_call,
)

_TOP_KEYS = ("format", "groups", "stress", "exhaustive", "contestants")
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
    "interaction",
    "interaction_file",
)
_POLYGON_REDIRECTION = r" > ?(\$|\d+|\{[\d, -]+\})$"


def read_tests(document: Node, folder: str, generators: Collection[str]) -> TestSet:
    """Reads the test set."""
    if document.kind == NULL:
        raise UsageError(
            f"{document.place}: the file is empty; "
            "it needs 'groups:' with at least one group"
        )
    top = document.entries(_TOP_KEYS, required=["groups"])
    check_format(top)
    entries = [
        node.entries(_GROUP_KEYS, required=["name"]) for node in top.sequence("groups")
    ]
    group_names = [settings.name("name") for settings in entries]
    reader = _GroupReader(folder, generators, group_names)
    for settings in entries:
        reader.add_group(settings)
    return _assemble(reader.cases, list(reader.groups.values()))


def read_listed_calls(
    document: Node, key: str, generators: Collection[str]
) -> tuple[GeneratedData, ...]:
    """Reads the generator calls under `stress:` or `exhaustive:`."""
    nodes = document.entries().sequence(key)
    return tuple(_listed_call(node, generators) for node in nodes)


def generator_call(
    node: Node, generators: Collection[str], word_for_word: bool = False
) -> GeneratedData:
    """Reads the name of one of the generators, and its arguments."""
    name, *args = node.words() or ("",)
    if name not in generators:
        raise node.error(
            f"no generator '{name}' in the problem's generators folder; "
            f"{suggest(name, generators)}"
        )
    if word_for_word:
        # As arguments, these words would give a testlib generator another seed.
        redirection = re.search(_POLYGON_REDIRECTION, " ".join(("", *args)))
        if redirection:
            raise node.error(
                f"leave out '{redirection[0].strip()}': "
                "what the generator prints is the input"
            )
    return GeneratedData(name, tuple(args), word_for_word)


def validations_in(group: Group, groups: Sequence[Group]) -> tuple[ValidatorArgs, ...]:
    """The arguments with which a group's own cases are validated.

    A case must also meet the constraints of every group that includes it.
    """
    including = [other for other in groups if group.name in other.includes]
    return tuple(dict.fromkeys(holder.validator_args for holder in (group, *including)))


def with_case(tests: TestSet, case: Case, group: str, why: str) -> TestSet:
    """The test set as it would be read with one more case at the end of a group."""
    new_ref = CaseRef(name=case.name, group=group, case=case.name, why=why)
    own_refs: dict[str, list[CaseRef]] = {}
    for ref in (*tests.distinct_refs(), new_ref):
        own_refs.setdefault(ref.group, []).append(ref)
    groups = [
        subtask._replace(members=tuple(own_refs.get(subtask.name, ())))
        for subtask in tests.root.groups()
        if subtask.name
    ]
    return _assemble({**tests.cases, case.name: case}, groups)


class _GroupReader:
    """Reads groups in order into `groups`, and their cases into `cases`.

    A group's members are only its own cases, without those that it includes.
    """

    def __init__(
        self, folder: str, generators: Collection[str], group_names: Collection[str]
    ) -> None:
        self._folder = folder
        self._generators = generators
        self._group_names = group_names  # also of those that are yet to be read
        self.groups: dict[str, Group] = {}
        self.cases: dict[str, Case] = {}

    def add_group(self, settings: Settings) -> None:
        """Reads one item of `groups:`."""
        name = settings.name("name")
        checker_args = settings.words("checker_args")
        validator_args: ValidatorArgs = ()
        if "validator_args" in settings:
            validator_args = (("", settings.words("validator_args")),)
        refs: list[CaseRef] = []
        for node in settings.sequence("cases"):
            refs += self._add_cases(node, name, checker_args)
        scoring = Points(settings.number("points", 0, default=0), "min")
        if settings.choice("scoring", _SCORINGS) == "per-case":
            scoring = scoring._replace(mode="sum")
        includes = self._included_groups(settings)
        scoring = scoring._replace(requires=self._earlier_groups(settings, "need"))
        if name in self.groups:
            raise settings["name"].error(
                f"duplicate group name '{name}'; rename one of them"
            )
        self.groups[name] = Group(
            name=name,
            scoring=scoring,
            members=tuple(refs),
            checker_args=checker_args,
            validator_args=validator_args,
            includes=includes,
        )

    def _included_groups(self, settings: Settings) -> Strings:
        """Those that a group includes, directly or not, in the order of the file."""
        included: set[str] = set()
        for name in self._earlier_groups(settings, "include"):
            other = self.groups[name]
            if other.checker_args != settings.words("checker_args"):
                raise settings["include"].error(
                    f"group '{name}' has other checker_args, "
                    "and an included case is judged only once; "
                    f"give both the same, or write 'need: {name}'"
                )
            included.update((name, *other.includes))
        return tuple(name for name in self.groups if name in included)

    def _earlier_groups(self, settings: Settings, key: str) -> Strings:
        """Reads the name of a group above this one, or a list of such names."""
        if key not in settings or settings[key].kind == NULL:
            return ()
        own_name = settings.name("name")
        names = []
        for node in settings[key].one_or_more():
            name = node.name()
            if name == own_name:
                raise node.error(f"group '{own_name}' names itself")
            if name not in self.groups:
                raise node.error(self._why_not_earlier(name, own_name))
            names.append(name)
        return tuple(dict.fromkeys(names))

    def _why_not_earlier(self, name: str, own_name: str) -> str:
        if name in self._group_names:
            return f"group '{name}' comes after '{own_name}'; move it above"
        if all(word in self._group_names for word in name.replace(",", " ").split()):
            return f"no group '{name}'; write a list as [a, b]"
        return f"no group '{name}'; {suggest(name, self.groups)}"

    def _add_cases(
        self, node: Node, group: str, checker_args: Strings
    ) -> list[CaseRef]:
        """Reads one item of `cases:`, which with `seeds:` stands for several."""
        settings = node.entries(_CASE_KEYS, required=["name"])
        why = " ".join(settings.text("why").split())
        refs = []
        for case in self._read_cases(node, settings, checker_args):
            if case.name in self.cases:
                first_line = self.cases[case.name].origin.rpartition(":")[2]
                raise settings["name"].error(
                    f"duplicate case name '{case.name}', first on line {first_line}; "
                    "rename one of them"
                )
            if len(self.cases) == MAX_CASES:
                raise node.error(f"more than {MAX_CASES:,} cases")
            self.cases[case.name] = case
            refs.append(CaseRef(name=case.name, group=group, case=case.name, why=why))
        return refs

    def _read_cases(
        self, node: Node, settings: Settings, checker_args: Strings
    ) -> Iterator[Case]:
        name = settings.name("name")
        _check_case_keys(node, settings, name)
        answer = self._read_data(settings, "answer", "answer_file")
        verbatim = settings.boolean("verbatim")
        data = self._read_data(settings, "input", "file")
        case = Case(
            name=name,
            input=data or _read_call(settings, self._generators),
            answer=answer,
            origin=node.place,
            verbatim=verbatim,
            checker_args=checker_args,
            interaction=self._read_data(settings, "interaction", "interaction_file"),
        )
        if not isinstance(case.input, GeneratedData):
            _refuse_generator_keys(settings)
            yield case
        elif "seeds" in settings:
            for seed in _read_seeds(settings["seeds"], case.input):
                yield case._replace(name=f"{name}-{seed}", seed=seed)
        else:
            yield case

    def _read_data(
        self, settings: Settings, inline_key: str, file_key: str
    ) -> InlineData | FileData | None:
        if inline_key in settings:
            node = settings[inline_key]
            if node.kind == NULL:
                raise node.error('has no value; write "" if it is meant to be empty')
            return InlineData(node.text())
        if file_key in settings:
            return _read_file_data(settings[file_key], self._folder)
        return None


def _check_case_keys(node: Node, settings: Settings, name: str) -> None:
    inputs = [key for key in _INPUT_KEYS if key in settings]
    advice = "give exactly one of input, file and generate"
    if not inputs:
        raise node.error(f"case '{name}' has no input; {advice}")
    if len(inputs) > 1:
        raise node.error(
            f"case '{name}' has both '{inputs[0]}' and '{inputs[1]}'; {advice}"
        )
    for key in ("answer", "interaction"):
        if key in settings and f"{key}_file" in settings:
            raise settings[f"{key}_file"].error(
                f"the case has '{key}' too; keep one of them"
            )


def _refuse_generator_keys(settings: Settings) -> None:
    node = settings.first("seeds", "word_for_word")
    if node:
        raise node.error(
            f"only a case with 'generate' has {node.key}; remove this line"
        )


def _read_file_data(node: Node, folder: str) -> FileData:
    path = node.path(folder)
    if not os.path.isfile(path):
        raise node.error(f"'{node.text()}' is not a file")
    size = os.path.getsize(path)
    if not size:
        raise node.error(
            f"'{node.text()}' is empty; "
            'if that is meant, write the case inline with ""'
        )
    check_size(size, f"{node.place}: {node.text()}")
    return FileData(path)


def _read_call(settings: Settings, generators: Collection[str]) -> GeneratedData:
    word_for_word = settings.boolean("word_for_word")
    return generator_call(settings["generate"], generators, word_for_word)


def _read_seeds(node: Node, call: GeneratedData) -> range:
    if call.word_for_word:
        raise node.error(
            "a call that is passed word for word gets no seed; "
            "write a case for each call"
        )
    if seeded_call(call, 1) == call:
        raise node.error("the generator call already has seed=; keep one of them")
    return range(1, node.integer(1, MAX_CASES) + 1)


def _listed_call(node: Node, generators: Collection[str]) -> GeneratedData:
    if node.kind != MAP:
        return generator_call(node, generators)
    settings = node.entries(("generate", "word_for_word"), required=["generate"])
    return _read_call(settings, generators)


def _assemble(cases: Mapping[str, Case], groups: Sequence[Group]) -> TestSet:
    """Makes the test set of groups that so far hold only their own cases."""
    own_refs = {group.name: list(group.refs()) for group in groups}
    validated: dict[str, Case] = {}
    complete_groups = []
    for group in groups:
        validations = validations_in(group, groups)
        for ref in own_refs[group.name]:
            validated[ref.case] = cases[ref.case]._replace(validations=validations)
        members = [
            ref._replace(group=group.name)
            for included in group.includes
            for ref in own_refs[included]
        ]
        members += own_refs[group.name]
        complete_groups.append(_with_members(group, members))
    return TestSet(validated, Group("", Points(None, "sum"), tuple(complete_groups)))


def _with_members(group: Group, members: list[CaseRef]) -> Group:
    """The group with these cases, and with the points that each of them can earn."""
    assert isinstance(group.scoring, Points)
    per_case = float(group.scoring.maximum or 0)
    if group.scoring.mode == "sum" and members:
        per_case /= len(members)
    scoring = group.scoring._replace(per_case=per_case)
    return group._replace(scoring=scoring, members=tuple(members))
