"""Writes a problem as a legacy Kattis package, the generation that the most judges read."""

import os
import re
import uuid
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

import yaml

from harness import files, kit
from harness.authoring import latex
from harness.authoring.transaction import Transaction
from harness.build.gather import contents, with_helpers
from harness.build.permit import Permit
from harness.errors import UsageError
from harness.judging.inputs import prepare
from harness.judging.session import Session
from harness.model.problem import InWorkspace, Problem
from harness.model.protocol import Batch, Dialogue, JuryProgram
from harness.model.tests import Points
from harness.model.verdict import FOLDERS
from harness.text import number

# A path in the package, and its text or the file to copy.
Entry = tuple[str, bytes | str]

_SAMPLES = "samples"
_FOLDER_OF = {verdict: folder for folder, verdict in FOLDERS.items()}


def export(session: Session, problem: Problem, folder: str) -> None:
    """The folder appears whole or not at all."""
    if not isinstance(problem.origin, InWorkspace):
        raise UsageError(f"{problem.name} is a package already")
    jury = (*problem.tools.validators, *problem.protocol.programs)
    if any(each.convention != "kattis" for each in jury) or len(problem.protocol.programs) > 1:
        raise UsageError(
            "a package can hold only jury programs of the kattis convention, and no checker after an interactor"
        )
    folder = os.path.realpath(folder)
    if os.path.exists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise UsageError(f"{files.shown(folder)} exists and is not an empty folder; nothing was written")
    entries = [*_description(problem, problem.origin), *_data(session, problem), *_programs(session, problem)]
    with Transaction() as transaction:
        draft = transaction.draft_folder(folder)
        for name, content in entries:
            os.makedirs(os.path.dirname(path := f"{draft}/{name}"), exist_ok=True)
            files.write(path, content if isinstance(content, bytes) else files.chunks(content))
            if name.endswith(("/build", "/run")) or (isinstance(content, str) and os.access(content, os.X_OK)):
                os.chmod(path, 0o755)


def _yaml(settings: dict[str, Any]) -> bytes:
    given = {key: value for key, value in settings.items() if value != ""}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True).encode()


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _description(problem: Problem, origin: InWorkspace) -> Iterator[Entry]:
    match problem.protocol:
        case Dialogue(interactor=interactor):
            validation, flags = "custom interactive", interactor.args
        case Batch(checkers=(checker,)):
            validation, flags = "custom", checker.args
        case Batch(compare=flags):
            validation = "default"
    settings = {
        "name": problem.title,
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"adversarial-judge {problem.name}")),
        "type": "scoring",
        "validation": validation,
        "validator_flags": " ".join(flags),
        "limits": {"memory": problem.limits.memory_mb, "output": problem.limits.output_mb},
        "grading": {"show_test_data_groups": True},
    }
    yield "problem.yaml", _yaml(settings)
    yield ".timelimit", f"{number(problem.limits.time_s)}\n".encode()
    statement = f"{origin.folder}/statement.md"
    text = files.read(statement).decode("utf-8-sig", "replace") if os.path.isfile(statement) else ""
    yield "problem_statement/problem.en.tex", latex.statement(problem.title, text).encode()


def _data(session: Session, problem: Problem) -> Iterator[Entry]:
    groups = [group for group in problem.tests.groups() if group.name]
    ready = prepare(session, problem, list(problem.tests.cases.values()))
    total = 0.0
    for place, group in enumerate(groups):
        assert isinstance(group.scoring, Points)
        points, mode, _, per_case = group.scoring
        is_sample = group.name == _SAMPLES and not points
        folder = "data/sample" if is_sample else f"data/secret/{place:0{len(str(len(groups)))}}-{_safe(group.name)}"
        total += points or 0
        own_args = [arg for _, args in group.validator_args for arg in args]
        settings = {
            "on_reject": "break" if mode == "min" else "continue",
            "accept_score": per_case,
            "range": f"0 {points}",
            "grader_flags": "first_error min" if mode == "min" else "first_error sum",
            "input_validator_flags": " ".join(
                [*(arg for each in problem.tools.validators for arg in each.args), *own_args]
            ),
            "output_validator_flags": " ".join(group.checker_args),
        }
        yield f"{folder}/testdata.yaml", _yaml(settings)
        cases = list(group.refs())
        for index, case in enumerate(cases, 1):
            stem = f"{folder}/{index:0{len(str(len(cases)))}}-{_safe(case.name)}"
            yield from ((f"{stem}.in", ready[case.case].input), (f"{stem}.ans", ready[case.case].answer))
            if case.why:
                yield f"{stem}.desc", f"{case.why}\n".encode()
    # As here, the verdict is that of the first failing case.
    upper = _yaml({"on_reject": "continue", "range": f"0 {total}", "grader_flags": "first_error sum"})
    yield from (("data/testdata.yaml", upper), ("data/secret/testdata.yaml", upper))


def _programs(session: Session, problem: Problem) -> Iterator[Entry]:
    for validator in problem.tools.validators:
        yield from _jury_program("input_validators/validator", validator)
    role = "interactor" if isinstance(problem.protocol, Dialogue) else "checker"
    for judge in problem.protocol.programs:
        yield from _jury_program(f"output_validators/{role}", judge)
    for name, source, expectation in problem.submissions:
        label, _, file = name.partition("/")
        folder = _FOLDER_OF[FOLDERS[label].kattis] if label in FOLDERS else ""
        if folder in ("", "compile_error") or expectation is None:
            session.progress.note(f"{name} is left out: the package has no folder for what it should earn")
        elif os.path.isdir(source.path):
            yield from ((f"submissions/{folder}/{file}/{part}", path) for part, path in contents(source.path).items())
        elif len(needed := with_helpers(source.path, Permit())) == 1:
            yield f"submissions/{folder}/{file}", source.path
        else:
            stem, extension = os.path.splitext(file)
            yield f"submissions/{folder}/{stem}/main{extension}", source.path
            beside = ((os.path.relpath(path, os.path.dirname(source.path)), path) for path in needed[1:])
            yield from ((f"submissions/{folder}/{stem}/{_inside(part)}", path) for part, path in beside)


def _inside(name: str) -> str:
    if name.startswith(".."):
        raise UsageError(f"the helper {name} lies outside its program's folder, so it cannot be exported")
    return name


def _jury_program(folder: str, program: JuryProgram) -> Iterator[Entry]:
    path, home = program.source.path, program.source.home
    if os.path.isdir(path):
        yield from ((f"{folder}/{part}", original) for part, original in contents(path).items())
        return
    is_python = path.endswith(".py")
    main, *helpers = with_helpers(path, Permit(for_jury=True), home)
    for original in helpers if is_python else (main, *helpers):  # a Python main file becomes the run script
        part = os.path.relpath(original, os.path.dirname(path))
        if os.path.samefile(original, kit.__file__):
            yield from ((f"{folder}/harness/kit.py", original), (f"{folder}/harness/__init__.py", b'"""The kit."""\n'))
        else:  # a module from elsewhere in the workspace is found as well beside its importer
            yield (
                f"{folder}/{os.path.basename(part) if is_python and part.startswith('..') else _inside(part)}",
                original,
            )
    if is_python:
        yield f"{folder}/build", b"#!/bin/sh\n"  # problemtools takes a run script only beside a build script
        yield f"{folder}/run", b"#!/usr/bin/env python3\n" + files.read(path).removeprefix(BOM_UTF8)
