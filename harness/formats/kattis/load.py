"""Loads a package as a problem. Drafts moved files about, so the files present count for more than the version."""

import errno
import os
import re

from harness import files
from harness.errors import UsageError
from harness.formats.kattis.groups import ScoringStyle, missing_cases, read_data
from harness.formats.kattis.programs import (
    NamedValidators,
    output_validators,
    programs_in,
    without_strays,
)
from harness.formats.kattis.reader import PackageReader, Settings, as_text
from harness.formats.kattis.submissions import read_submissions
from harness.formats.packages import Package
from harness.formats.settings import MAP
from harness.model.limits import MAX_INPUT_MB, Limits
from harness.model.problem import (
    PackageOrigin,
    Problem,
    Scoring,
    TimeLimitInference,
    TimeMargins,
    Tools,
)
from harness.model.programs import Overlay, Source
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
_TYPES = (
    "pass-fail",
    "scoring",
    "interactive",
    "multi-pass",
    "default",
    "custom",
    "score",
)
_KEYS = (
    *(
        "problem_format_version",
        "type",
        "name",
        "uuid",
        "version",
        "author",
        "credits",
        "source",
        "source_url",
    ),
    *(
        "license",
        "rights_owner",
        "embargo_until",
        "limits",
        "validation",
        "validator_flags",
        "grading",
    ),
    *("scoring", "keywords", "languages", "allow_file_writing", "constants"),
)
_LIMIT_KEYS = (
    *(
        "time_limit",
        "time_multiplier",
        "time_safety_margin",
        "time_multipliers",
        "time_resolution",
        "memory",
    ),
    *(
        "output",
        "code",
        "compilation_time",
        "compilation_memory",
        "validation_time",
        "validation_memory",
    ),
    *("validation_output", "validation_passes"),
)
_PUBLIC = ("attachments", "include")
_NOT_RUN = {
    "static_validator": "static validator",
    "answer_validators": "answer validator",
    "answer_validator": "answer validator",
}
_READ = (
    *("data", "submissions", "include", "graders", "grader"),
    *(
        "input_validators",
        "input_format_validators",
        "output_validators",
        "output_validator",
    ),
)


def load(package: Package, store: Store) -> Problem:
    path, root, name = package.path, package.root, package.name
    if not os.path.isdir(f"{root}/data"):
        raise UsageError(
            f"{files.shown(path)} is not a problem package: it has no data folder"
        )
    _check_folders(path, root)
    reader = PackageReader(root, store)
    if not os.path.isfile(f"{root}/problem.yaml"):
        reader.note("there is no problem.yaml, so every setting has its default")
    meta = reader.load(f"{root}/problem.yaml", _KEYS)
    reader.read_constants(meta.get("constants"))
    version, traits = _version(reader, meta), _traits(reader, meta)
    flags = meta["validator_flags"].words() if "validator_flags" in meta else ()
    validators = NamedValidators(
        of_input=programs_in(reader, "input_validators", "input_format_validators"),
        of_output=_output_validators(reader, meta, version, traits),
    )
    jury = tuple(JuryProgram(source, args=flags) for source in validators.of_output)
    style = ScoringStyle(
        version=version,
        scored=bool(traits & {"scoring", "score"}),
        needs_answers=not traits & {"interactive", "multi-pass"},
        needs_scores="score" in traits and bool(jury),
    )
    tests, invalid_inputs = read_data(reader, style, validators)
    try:
        for args in (
            () if jury else {case.checker_args for case in tests.cases.values()}
        ):
            compare.parse_flags((*flags, *args))
    except ValueError as error:
        raise UsageError(f"{files.shown(path)}: default validator: {error}") from None
    graders = programs_in(reader, "graders", "grader")
    if not graders and any(
        isinstance(g.scoring, LegacyGrading) and g.scoring.custom
        for g in tests.groups()
    ):
        raise UsageError(
            f"{files.shown(path)}: 'grading: custom' needs a program in graders/"
        )
    if len(graders) > 1:
        reader.note(
            f"of several graders, only {os.path.basename(graders[0].path)} is used"
        )
    for folder, what in _NOT_RUN.items():
        if os.path.isdir(f"{root}/{folder}"):
            reader.note(f"the {what} is not run")
    given = reader.settings(meta.get("limits"), _LIMIT_KEYS)
    if "code" in given:
        reader.note("the limit on code size is not enforced")
    time_s = _stated_time_limit(reader, given)
    overlay = Overlay(without_strays(reader, f"{root}/include"), reader.constants)
    submissions = read_submissions(reader, version, overlay, tests)
    objective = reader.settings(meta.get("grading") or meta.get("scoring"), None).get(
        "objective"
    )
    if "languages" in meta and meta["languages"].words() != ("all",):
        reader.note("the list of allowed languages is not enforced")
    passes = (
        given["validation_passes"].integer(1) if "validation_passes" in given else 2
    )
    passes = passes if "multi-pass" in traits else 1
    task_type: TaskType = BatchTask(jury, compare=flags, passes=passes)
    if "interactive" in traits:
        task_type = InteractiveTask(_interactor(reader, jury, tests), passes=passes)
    margins = _margins(reader, given, version)
    resolution = (
        given["time_resolution"].number(0.001)
        if "time_resolution" in given and not time_s
        else 1
    )
    return Problem(
        name=name,
        title=_title(meta) or name,
        origin=PackageOrigin(path),
        limits=_limits(given, time_s),
        task_type=task_type,
        tests=tests,
        submissions=submissions,
        overlay=overlay,
        tools=Tools(
            validators=tuple(map(JuryProgram, validators.of_input)),
            invalid_inputs=invalid_inputs,
        ),
        scoring=Scoring(
            scored=style.scored,
            minimise=bool(objective and objective.choice(("max", "min")) == "min"),
            legacy_grader=graders[0] if graders else None,
        ),
        inference=None if time_s else TimeLimitInference(margins.accepted, resolution),
        margins=margins,
        private=(
            path,
            *(
                p
                for p in files.listing(root)
                if os.path.isdir(p) and os.path.basename(p) not in _PUBLIC
            ),
        ),
        notes=reader.notes,
        statement=_statement(root),
        missing_cases=missing_cases(reader, tests),
    )


def _check_folders(path: str, root: str) -> None:
    """Refuses, before any work is done, a tree that could not be walked to its end."""
    for folder in _READ:
        try:
            files.walk(f"{root}/{folder}")
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise UsageError(
                    f"{files.shown(path)} is refused for its {folder} folder: {error.strerror}"
                ) from None


def _statement(root: str) -> str:
    """The English one if there is one, and a text before a PDF."""
    paths = (
        path
        for folder in ("statement", "problem_statement")
        for path in files.listing(f"{root}/{folder}")
    )
    found = [
        path
        for path in paths
        if re.fullmatch(r"problem(\.[\w-]+)?\.(md|tex|pdf)", os.path.basename(path))
    ]
    return min(
        found,
        key=lambda path: (
            path.endswith(".pdf"),
            not re.search(r"m(\.en)?\.\w+$", path),
        ),
        default="",
    )


def _interactor(
    reader: PackageReader, jury: tuple[JuryProgram, ...], tests: TestSet
) -> JuryProgram:
    by_name = {os.path.basename(each.source.path): each for each in jury}
    chosen = sorted(
        {case.checker or next(iter(by_name)) for case in tests.cases.values()}
    )
    if len(chosen) > 1:
        raise UsageError(
            f"a problem can have only one interactor, but the groups use {' and '.join(chosen)}"
        )
    interactor = by_name[chosen[0]] if chosen else jury[0]
    if len(jury) > 1:
        reader.note(
            f"of several output validators, only {os.path.basename(interactor.source.path)} is the interactor"
        )
    return interactor


def _version(reader: PackageReader, meta: Settings) -> str:
    version = (
        meta["problem_format_version"].text()
        if "problem_format_version" in meta
        else "legacy"
    )
    if version not in _VERSIONS:
        reader.note(f"format version '{version}' is unknown, and is read as 2025-09")
    return (
        "legacy"
        if version.startswith("legacy")
        else "draft"
        if version.startswith("2023")
        else "2025-09"
    )


def _traits(reader: PackageReader, meta: Settings) -> set[str]:
    traits: set[str] = set()
    for node in (meta[key] for key in ("type", "validation") if key in meta):
        if node.kind == MAP:
            traits |= {
                key
                for key, value in reader.settings(node, None).items()
                if value.boolean()
            }
        else:
            traits |= set(node.words())
        if "submit-answer" in traits:
            raise node.error("submit-answer problems have no program to judge")
    traits = {"multi-pass" if trait == "multipass" else trait for trait in traits}
    for trait in sorted(traits - set(_TYPES)):
        reader.note(f"problem.yaml: unknown problem type '{trait}' is ignored")
    return traits


def _title(meta: Settings) -> str:
    if "name" not in meta or meta["name"].kind != MAP:
        return meta["name"].text() if "name" in meta else ""
    names = meta["name"].entries()
    return next(
        (node.text() for node in (names.get("en"), *names.values()) if node), ""
    )


def _output_validators(
    reader: PackageReader, meta: Settings, version: str, traits: set[str]
) -> list[Source]:
    found = output_validators(reader)
    required = bool(traits & {"custom", "interactive", "multi-pass"})
    if required and not found:
        raise (meta.get("validation") or meta["type"]).error(
            "needs an output validator, and the package has none"
        )
    if found and not required and version == "legacy":
        reader.note(
            "the output validator is not used, because problem.yaml does not say 'validation: custom'"
        )
        return []
    return found


def _stated_time_limit(reader: PackageReader, given: Settings) -> float | None:
    if "time_limit" in given:
        return given["time_limit"].number(0.001, 86400)
    for name, pattern in (
        (".timelimit", r"()(\S+)"),
        ("domjudge-problem.ini", r"(?m)^\s*timelimit\s*=\s*(['\"]?)(.*?)\1\s*$"),
    ):
        path = f"{reader.root}/{name}"
        if os.path.isfile(path) and (
            match := re.search(pattern, as_text(files.read(path)))
        ):
            seconds = compare.to_float(match[2].encode())
            if seconds is None or seconds <= 0:
                raise UsageError(
                    f"{files.shown(path)}: expected a time limit in seconds, found '{match[2]}'"
                )
            return seconds
    return None


def _limits(given: Settings, time_s: float | None) -> Limits:
    default = Limits()
    return Limits(
        time_s=time_s or default.time_s,
        memory_mb=given["memory"].integer(1, 1 << 20) if "memory" in given else 2048,
        output_mb=given["output"].integer(1, MAX_INPUT_MB)
        if "output" in given
        else default.output_mb,
        jury_time_s=given["validation_time"].number(0.001)
        if "validation_time" in given
        else 60,
        jury_memory_mb=given["validation_memory"].integer(1)
        if "validation_memory" in given
        else default.jury_memory_mb,
    )


def _margins(reader: PackageReader, given: Settings, version: str) -> TimeMargins:
    multipliers = reader.settings(
        given.get("time_multipliers"), ("ac_to_time_limit", "time_limit_to_tle")
    )
    accepted = multipliers.get("ac_to_time_limit") or given.get("time_multiplier")
    too_slow = multipliers.get("time_limit_to_tle") or given.get("time_safety_margin")
    default = (
        TimeMargins(accepted=5, too_slow=2)
        if version == "legacy"
        else TimeMargins(accepted=2, too_slow=1.5)
    )
    return TimeMargins(
        accepted=accepted.number(0.001) if accepted else default.accepted,
        too_slow=too_slow.number(0.001) if too_slow else default.too_slow,
    )
