"""Loads a Kattis package as a problem.

Drafts of the format moved files about, so the files that a package has count for more
than the version that it states.
"""

import errno
import os
import re

from harness import files
from harness.errors import UsageError
from harness.formats.kattis.groups import ScoringStyle, missing_cases, read_data
from harness.formats.kattis.programs import (
    Validators,
    output_validators,
    programs_in,
    without_strays,
)
from harness.formats.kattis.submissions import read_submissions
from harness.formats.package_reader import PackageReader, as_text
from harness.formats.packages import Package
from harness.formats.settings import (
    LIST,
    MAP,
    MEMORY_RANGE_MB,
    TIME_RANGE_S,
    Node,
    Settings,
)
from harness.model.limits import MAX_INPUT_MB, Limits
from harness.model.problem import (
    Credits,
    PackageOrigin,
    Problem,
    Scoring,
    TimeLimitInference,
    TimeMargins,
    Tools,
)
from harness.model.programs import Overlay, Source, Strings
from harness.model.task_types import BatchTask, InteractiveTask, JuryProgram, TaskType
from harness.model.test_set import LegacyGrading, TestSet
from harness.rules import compare
from harness.store.store import Store

_VERSIONS = (
    "legacy",
    "legacy-icpc",
    "2023-07-draft",
    "2023-07",
    "2025-09-draft",
    "2025-09",
)
# The words of `type` and of `validation`.
_TYPES = (
    "pass-fail",
    "scoring",
    "interactive",
    "multi-pass",
    "default",
    "custom",
    "score",
)
_PROBLEM_KEYS = (
    "problem_format_version",
    "type",
    "name",
    "uuid",
    "version",
    "author",
    "credits",
    "source",
    "source_url",
    "license",
    "rights_owner",
    "embargo_until",
    "limits",
    "validation",
    "validator_flags",
    "grading",
    "scoring",
    "keywords",
    "languages",
    "allow_file_writing",
    "constants",
)
_LIMIT_KEYS = (
    "time_limit",
    "time_multiplier",
    "time_safety_margin",
    "time_multipliers",
    "time_resolution",
    "memory",
    "output",
    "code",
    "compilation_time",
    "compilation_memory",
    "validation_time",
    "validation_memory",
    "validation_output",
    "validation_passes",
)
_FOLDERS_READ = (
    "data",
    "submissions",
    "include",
    "graders",
    "grader",
    "input_validators",
    "input_format_validators",
    "output_validators",
    "output_validator",
)
_FOLDERS_NOT_RUN = {
    "static_validator": "static validator",
    "answer_validators": "answer validator",
    "answer_validator": "answer validator",
}
_PUBLIC_FOLDERS = ("attachments", "include")
# Where Kattis's tools and DOMjudge keep a time limit that problem.yaml lacks.
_TIME_LIMIT_FILES = {
    ".timelimit": r"(?P<seconds>\S+)",
    "domjudge-problem.ini": r"(?m)^\s*timelimit\s*=\s*(['\"]?)(?P<seconds>.*?)\1\s*$",
}
_DEFAULT_LIMITS = Limits(memory_mb=2048, jury_time_s=60)


def load(package: Package, store: Store) -> Problem:
    """Loads the package."""
    _check_folders(package)
    reader = PackageReader(package, store)
    config = _read_problem_yaml(reader)
    version = _read_version(reader, config)
    types = _read_types(reader, config)

    flags = config.words("validator_flags")
    validators = Validators(
        of_input=programs_in(reader, "input_validators", "input_format_validators"),
        of_output=_output_validators_in_use(reader, config, version, types),
    )
    style = ScoringStyle(
        version=version,
        scored="scoring" in types or "score" in types,
        needs_answers="interactive" not in types and "multi-pass" not in types,
        needs_scores="score" in types and bool(validators.of_output),
    )
    tests, invalid_inputs = read_data(reader, style, validators)
    if not validators.of_output:
        _check_default_validator_flags(reader, flags, tests)
    grader = _find_grader(reader, tests)
    _note_programs_not_run(reader)

    limits = reader.settings(config.get("limits"), _LIMIT_KEYS)
    if "code" in limits:
        reader.note("the limit on code size is not enforced")
    time_s = _stated_time_limit(reader, limits)
    include = without_strays(reader, f"{package.root}/include")
    overlay = Overlay(folder=include, constants=reader.constants)
    submissions = read_submissions(reader, version, overlay, tests)
    scoring = reader.settings(config.first("grading", "scoring"))
    if config.words("languages", default=("all",)) != ("all",):
        reader.note("the list of allowed languages is not enforced")
    jury = tuple(JuryProgram(source, args=flags) for source in validators.of_output)
    task_type = _task_type(reader, types, jury, flags, limits, tests)
    margins = _time_margins(reader, limits, version)
    inference = None
    if time_s is None:
        resolution = limits.number("time_resolution", 0.001, default=1)
        inference = TimeLimitInference(margins.accepted, resolution)

    attachments = f"{package.root}/attachments"
    return Problem(
        name=package.name,
        title=_title(config) or package.name,
        origin=PackageOrigin(package.path),
        limits=_read_limits(limits, time_s),
        task_type=task_type,
        tests=tests,
        submissions=submissions,
        overlay=overlay,
        tools=Tools(
            validators=tuple(JuryProgram(source) for source in validators.of_input),
            invalid_inputs=invalid_inputs,
        ),
        scoring=Scoring(
            scored=style.scored,
            minimise=scoring.choice("objective", ("max", "min")) == "min",
            legacy_grader=grader,
        ),
        inference=inference,
        margins=margins,
        private=reader.private_paths(_PUBLIC_FOLDERS),
        notes=reader.notes,
        statement=_find_statement(package.root),
        missing_cases=missing_cases(reader, tests),
        credits=_read_credits(config),
        constants=reader.constants,
        attachments=(attachments,) if os.path.isdir(attachments) else (),
    )


def _check_folders(package: Package) -> None:
    """Refuses, before any work is done, a tree that could not be walked to its end."""
    shown = files.display_path(package.path)
    if not os.path.isdir(f"{package.root}/data"):
        raise UsageError(f"{shown} is not a problem package: it has no data folder")
    for folder in _FOLDERS_READ:
        try:
            files.walk(f"{package.root}/{folder}")
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise UsageError(
                    f"{shown} is refused for its {folder} folder: {error.strerror}"
                ) from None


def _read_problem_yaml(reader: PackageReader) -> Settings:
    if not reader.has("problem.yaml"):
        reader.note("there is no problem.yaml, so every setting has its default")
    config = reader.load(f"{reader.root}/problem.yaml", _PROBLEM_KEYS)
    reader.read_constants(config.get("constants"))
    return config


def _read_version(reader: PackageReader, config: Settings) -> str:
    """The generation of the format: legacy, draft or 2025-09."""
    version = config.text("problem_format_version", default="legacy")
    if version not in _VERSIONS:
        reader.note(f"format version '{version}' is unknown, and is read as 2025-09")
    if version.startswith("legacy"):
        return "legacy"
    if version.startswith("2023"):
        return "draft"
    return "2025-09"


def _read_types(reader: PackageReader, config: Settings) -> set[str]:
    """The words of `type` and `validation` together, such as scoring, interactive."""
    types: set[str] = set()
    for key in ("type", "validation"):
        if key not in config:
            continue
        node = config[key]
        if node.kind == MAP:
            switches = reader.settings(node)
            types.update(name for name in switches if switches.boolean(name))
        else:
            types.update(node.words())
        if "submit-answer" in types:
            raise node.error("submit-answer problems have no program to judge")
    if "multipass" in types:
        types.remove("multipass")
        types.add("multi-pass")
    for name in sorted(types.difference(_TYPES)):
        reader.note(f"problem.yaml: unknown problem type '{name}' is ignored")
    return types


def _output_validators_in_use(
    reader: PackageReader, config: Settings, version: str, types: set[str]
) -> list[Source]:
    found = output_validators(reader)
    is_required = not types.isdisjoint(("custom", "interactive", "multi-pass"))
    if is_required and not found:
        node = config.get("validation") or config["type"]
        raise node.error("needs an output validator, and the package has none")
    if found and not is_required and version == "legacy":
        reader.note(
            "the output validator is not used, "
            "because problem.yaml does not say 'validation: custom'"
        )
        return []
    return found


def _check_default_validator_flags(
    reader: PackageReader, flags: Strings, tests: TestSet
) -> None:
    for case_flags in {case.checker_args for case in tests.cases.values()}:
        try:
            compare.parse_flags((*flags, *case_flags))
        except ValueError as error:
            raise reader.error(f"default validator: {error}") from None


def _find_grader(reader: PackageReader, tests: TestSet) -> Source | None:
    """The program that scores the groups with `grading: custom`."""
    graders = programs_in(reader, "graders", "grader")
    if len(graders) > 1:
        name = os.path.basename(graders[0].path)
        reader.note(f"of several graders, only {name} is used")
    if graders:
        return graders[0]
    for group in tests.groups():
        if isinstance(group.scoring, LegacyGrading) and group.scoring.custom:
            raise reader.error("'grading: custom' needs a program in graders/")
    return None


def _note_programs_not_run(reader: PackageReader) -> None:
    for folder, program in _FOLDERS_NOT_RUN.items():
        if os.path.isdir(f"{reader.root}/{folder}"):
            reader.note(f"the {program} is not run")


def _task_type(
    reader: PackageReader,
    types: set[str],
    jury: tuple[JuryProgram, ...],
    flags: Strings,
    limits: Settings,
    tests: TestSet,
) -> TaskType:
    most_passes = limits.integer("validation_passes", 1, default=2)
    passes = most_passes if "multi-pass" in types else 1
    if "interactive" in types:
        return InteractiveTask(_choose_interactor(reader, jury, tests), passes=passes)
    return BatchTask(checkers=jury, compare=flags, passes=passes)


def _choose_interactor(
    reader: PackageReader, jury: tuple[JuryProgram, ...], tests: TestSet
) -> JuryProgram:
    """The output validator that all the cases name, or else the first."""
    by_name = {os.path.basename(program.source.path): program for program in jury}
    first = next(iter(by_name))
    in_use = sorted({case.checker or first for case in tests.cases.values()})
    if len(in_use) > 1:
        raise UsageError(
            "a problem can have only one interactor, "
            f"but the groups use {' and '.join(in_use)}"
        )
    name = in_use[0] if in_use else first
    if len(jury) > 1:
        reader.note(f"of several output validators, only {name} is the interactor")
    return by_name[name]


def _stated_time_limit(reader: PackageReader, limits: Settings) -> float | None:
    if "time_limit" in limits:
        return limits["time_limit"].number(*TIME_RANGE_S)
    for name, pattern in _TIME_LIMIT_FILES.items():
        if not reader.has(name):
            continue
        path = f"{reader.root}/{name}"
        match = re.search(pattern, as_text(files.read(path)))
        if not match:
            continue
        seconds = compare.to_float(match["seconds"].encode())
        if seconds is None or seconds <= 0:
            raise UsageError(
                f"{files.display_path(path)}: expected a time limit in seconds, "
                f"found '{match['seconds']}'"
            )
        return seconds
    return None


def _read_limits(limits: Settings, time_s: float | None) -> Limits:
    usual = _DEFAULT_LIMITS
    return Limits(
        time_s=time_s or usual.time_s,
        memory_mb=limits.integer("memory", *MEMORY_RANGE_MB, default=usual.memory_mb),
        output_mb=limits.integer("output", 1, MAX_INPUT_MB, default=usual.output_mb),
        jury_time_s=limits.number("validation_time", 0.001, default=usual.jury_time_s),
        jury_memory_mb=limits.integer(
            "validation_memory", 1, default=usual.jury_memory_mb
        ),
    )


def _time_margins(reader: PackageReader, limits: Settings, version: str) -> TimeMargins:
    multipliers = reader.settings(
        limits.get("time_multipliers"), ("ac_to_time_limit", "time_limit_to_tle")
    )
    if version == "legacy":
        margins = TimeMargins(accepted=5, too_slow=2, is_stated=True)
    else:
        margins = TimeMargins(accepted=2, too_slow=1.5, is_stated=True)
    accepted = multipliers.get("ac_to_time_limit") or limits.get("time_multiplier")
    if accepted:
        margins = margins._replace(accepted=accepted.number(0.001))
    too_slow = multipliers.get("time_limit_to_tle") or limits.get("time_safety_margin")
    if too_slow:
        margins = margins._replace(too_slow=too_slow.number(0.001))
    return margins


def _title(config: Settings) -> str:
    """The problem's name, in English if it has several."""
    if "name" not in config or config["name"].kind != MAP:
        return config.text("name")
    by_language = config["name"].entries()
    title = by_language.first("en", *by_language)
    return title.text() if title else ""


def _read_credits(config: Settings) -> Credits:
    """Reads the keys of every version. A value of an odd shape is passed over."""
    authors = config.first("author", "credits")
    if authors and authors.kind == MAP and "authors" in authors.entries():
        authors = authors.entries()["authors"]
    urls = _texts(config.get("source_url"), "url")
    if "source" in config:
        sources = config["source"].one_or_more()
        for source in sources:
            if source.kind == MAP:
                urls += _texts(source, "url")
    return Credits(
        author=", ".join(_texts(authors, "name")),
        source=", ".join(_texts(config.get("source"), "name")),
        source_url=urls[0] if urls else "",
        license=", ".join(_texts(config.get("license"), "name")),
        rights_owner=", ".join(_texts(config.get("rights_owner"), "name")),
    )


def _texts(node: Node | None, key: str) -> list[str]:
    """The text of a value, of a list's items, or of one key of a mapping."""
    if node is None or node.is_null:
        return []
    if node.kind == LIST:
        return [text for item in node.items() for text in _texts(item, key)]
    if node.kind == MAP:
        return _texts(node.entries().get(key), key)
    return [" ".join(node.text().split())]


def _find_statement(root: str) -> str:
    """The statement's path: a text before a PDF, and English before the others."""
    paths = [
        *files.listing(f"{root}/statement"),
        *files.listing(f"{root}/problem_statement"),
    ]
    statements = [
        path
        for path in paths
        if re.fullmatch(r"problem(\.[\w-]+)?\.(md|tex|pdf)", os.path.basename(path))
    ]

    def preference(path: str) -> tuple[bool, bool]:
        is_english = re.search(r"m(\.en)?\.\w+$", path)
        return path.endswith(".pdf"), not is_english

    return min(statements, key=preference, default="")
