"""Loads a package as a problem. Drafts moved files about, so the files present count for more than the version."""

import os
import re

from harness import files
from harness.errors import UsageError
from harness.formats.kattis.data import Style, read_data
from harness.formats.kattis.reader import Reader, Settings
from harness.formats.kattis.submissions import read_submissions
from harness.formats.yaml.raw import MAP
from harness.model.limits import MAX_INPUT_MB, Limits
from harness.model.problem import Inference, InPackage, Problem, Scoring, Tools
from harness.model.programs import Overlay, Source
from harness.model.protocol import Batch, Dialogue, JuryProgram
from harness.model.tests import LegacyGrading
from harness.rules import compare
from harness.store.store import Store
from harness.text import decode

_VERSIONS = ("legacy", "legacy-icpc", "2023-07-draft", "2023-07", "2025-09-draft", "2025-09")
_TYPES = ("pass-fail", "scoring", "interactive", "multi-pass", "default", "custom", "score")
_KEYS = (
    *("problem_format_version", "type", "name", "uuid", "version", "author", "credits", "source", "source_url"),
    *("license", "rights_owner", "embargo_until", "limits", "validation", "validator_flags", "grading"),
    *("scoring", "keywords", "languages", "allow_file_writing", "constants"),
)
_LIMIT_KEYS = (
    *("time_limit", "time_multiplier", "time_safety_margin", "time_multipliers", "time_resolution", "memory"),
    *("output", "code", "compilation_time", "compilation_memory", "validation_time", "validation_memory"),
    *("validation_output", "validation_passes"),
)
_PUBLIC = ("attachments", "include")
_NOT_PROGRAMS = (".h", ".hpp", ".md", ".txt")


def load_package(path: str, store: Store) -> Problem:
    root = path = os.path.abspath(path)
    name = os.path.basename(path)
    if os.path.isfile(path):
        from harness.formats.kattis.archive import unpack

        root, name = unpack(path, store), os.path.splitext(name)[0]
    if not os.path.isdir(f"{root}/data"):
        raise UsageError(f"{files.shown(path)} is not a problem package: it has no data folder")
    reader = Reader(root, store)
    if not os.path.isfile(f"{root}/problem.yaml"):
        reader.note("there is no problem.yaml, so every setting has its default")
    meta = reader.load(f"{root}/problem.yaml", _KEYS)
    reader.read_constants(meta.get("constants"))
    version, traits = _version(reader, meta), _traits(reader, meta)
    flags = meta["validator_flags"].words() if "validator_flags" in meta else ()
    jury = tuple(JuryProgram(source, args=flags) for source in _output_validators(reader, meta, version, traits))
    interactive = "interactive" in traits
    scored = bool(traits & {"scoring", "score"})
    tests = read_data(reader, Style(version, scored, needs_answers=not traits & {"interactive", "multi-pass"}))
    try:
        for args in () if jury else {case.checker_args for case in tests.cases.values()}:
            compare.parse_flags((*flags, *args))
    except ValueError as error:
        raise UsageError(f"{files.shown(path)}: default validator: {error}") from None
    graders = _programs(reader, "graders", "grader")
    if not graders and any(isinstance(g.scoring, LegacyGrading) and g.scoring.custom for g in tests.groups()):
        raise UsageError(f"{files.shown(path)}: 'grading: custom' needs a program in graders/")
    if os.path.isdir(f"{root}/static_validator"):
        reader.note("the static validator is not run")
    if interactive and len(jury) > 1:
        reader.note("of several output validators, only the first is the interactor")
    given = reader.settings(meta.get("limits"), _LIMIT_KEYS)
    if "code" in given:
        reader.note("the limit on code size is not enforced")
    time_s = _stated_time_limit(reader, given)
    overlay = Overlay(f"{root}/include", reader.constants)
    submissions = read_submissions(reader, version, overlay)
    objective = reader.settings(meta.get("grading") or meta.get("scoring"), None).get("objective")
    if "languages" in meta and meta["languages"].words() != ("all",):
        reader.note("the list of allowed languages is not enforced")
    passes = given["validation_passes"].integer(1) if "validation_passes" in given else 2
    passes = passes if "multi-pass" in traits else 1
    validators = _programs(reader, "input_validators", "input_format_validators")
    return Problem(
        name=name,
        title=_title(meta) or name,
        origin=InPackage(path),
        limits=_limits(given, time_s),
        protocol=Dialogue(jury[0], passes=passes) if interactive else Batch(jury, compare=flags, passes=passes),
        tests=tests,
        submissions=submissions,
        overlay=overlay,
        tools=Tools(validators=tuple(map(JuryProgram, validators))),
        scoring=Scoring(
            scored=scored,
            minimise=bool(objective and objective.text() == "min"),
            legacy_grader=graders[0] if graders else None,
        ),
        inference=None if time_s else _inference(reader, given, version),
        private=(path, *(p for p in files.listing(root) if os.path.isdir(p) and os.path.basename(p) not in _PUBLIC)),
        notes=tuple(reader.notes),
    )


def _version(reader: Reader, meta: Settings) -> str:
    version = meta["problem_format_version"].text() if "problem_format_version" in meta else "legacy"
    if version not in _VERSIONS:
        reader.note(f"format version '{version}' is unknown, and is read as 2025-09")
    return "legacy" if version.startswith("legacy") else "draft" if version.startswith("2023") else "2025-09"


def _traits(reader: Reader, meta: Settings) -> set[str]:
    traits: set[str] = set()
    for node in (meta[key] for key in ("type", "validation") if key in meta):
        if node.kind == MAP:
            traits |= {key for key, value in reader.settings(node, None).items() if value.boolean()}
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
    return next((node.text() for node in (names.get("en"), *names.values()) if node), "")


def _programs(reader: Reader, *folders: str) -> list[Source]:
    paths = [path for folder in folders for path in files.listing(f"{reader.root}/{folder}")]
    return [Source(path, constants=reader.constants) for path in paths if not path.endswith(_NOT_PROGRAMS)]


def _output_validators(reader: Reader, meta: Settings, version: str, traits: set[str]) -> list[Source]:
    found = _programs(reader, "output_validator")
    if found and not (
        len(files.listing(folder := f"{reader.root}/output_validator")) == 1 and os.path.isdir(found[0].path)
    ):
        found = [found[0]._replace(path=folder)]
    found = found or _programs(reader, "output_validators")
    required = bool(traits & {"custom", "interactive", "multi-pass"})
    if required and not found:
        raise (meta.get("validation") or meta["type"]).error("needs an output validator, and the package has none")
    if found and not required and version == "legacy":
        reader.note("the output validator is not used, because problem.yaml does not say 'validation: custom'")
        return []
    return found


def _stated_time_limit(reader: Reader, given: Settings) -> float | None:
    if "time_limit" in given:
        return given["time_limit"].number(0.001, 86400)
    for name, pattern in (
        (".timelimit", r"()(\S+)"),
        ("domjudge-problem.ini", r"(?m)^\s*timelimit\s*=\s*(['\"]?)(.*?)\1\s*$"),
    ):
        path = f"{reader.root}/{name}"
        if os.path.isfile(path) and (match := re.search(pattern, decode(files.read(path)).removeprefix("\ufeff"))):
            seconds = compare.to_float(match[2].encode())
            if seconds is None or seconds <= 0:
                raise UsageError(f"{files.shown(path)}: expected a time limit in seconds, found '{match[2]}'")
            return seconds
    return None


def _limits(given: Settings, time_s: float | None) -> Limits:
    default = Limits()
    return Limits(
        time_s=time_s or default.time_s,
        memory_mb=given["memory"].integer(1, 1 << 20) if "memory" in given else 2048,
        output_mb=given["output"].integer(1, MAX_INPUT_MB) if "output" in given else default.output_mb,
        jury_time_s=given["validation_time"].number(0.001) if "validation_time" in given else 60,
        jury_memory_mb=given["validation_memory"].integer(1)
        if "validation_memory" in given
        else default.jury_memory_mb,
    )


def _inference(reader: Reader, given: Settings, version: str) -> Inference:
    multipliers = reader.settings(given.get("time_multipliers"), ("ac_to_time_limit", "time_limit_to_tle"))
    multiplier = multipliers.get("ac_to_time_limit") or given.get("time_multiplier")
    return Inference(
        multiplier.number(0.001) if multiplier else 5 if version == "legacy" else 2,
        given["time_resolution"].number(0.001) if "time_resolution" in given else 1,
    )
