"""Finds the bounds of kit and testlib validators that a group's cases do not reach."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import Literal

from harness import files, kit
from harness.authoring.memo import CheckMemo
from harness.authoring.verify.findings import Finding, UnreachedBound
from harness.errors import JudgeError
from harness.judging.conventions import CONVENTIONS
from harness.judging.evaluate import CaseFiles, without_data
from harness.judging.jury_builder import uses_kit
from harness.judging.session import Session
from harness.judging.tools import (
    BuiltTools,
    ValidatorCall,
    validator_calls,
    validator_spawn,
)
from harness.model.problem import Problem
from harness.model.programs import Program, Source
from harness.model.task_types import JuryProgram
from harness.model.test_set import Case, CaseRef, Group, TestSet
from harness.process.monitor.batch import run_batch
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.store.digests import key_of
from harness.text import decode, plural, with_constants

_TESTLIB_OPTION = "--testOverviewLogFileName"
_TESTLIB_LOG = "overview.log"
# `registerValidation()` takes no options. This line after the source asks for the log.
_REGISTERS_WITHOUT_OPTIONS = rb"registerValidation\s*\(\s*\)"
_TESTLIB_LOG_REQUEST = (
    "\nstatic const int judge_log_request = "
    f'(::validator.setTestOverviewLogFileName("{_TESTLIB_LOG}"), 0);\n'
)
_TESTLIB_HITS = re.compile(r'(?m)^"(.*)":( min-value-hit)?( max-value-hit)?$')
_TESTLIB_BOUNDS = re.compile(r'(?m)^constant-bounds "(.*)": (\S+) (\S+)$')


class BoundName(NamedTuple):
    """One end of the range of one value that a validator reads."""

    validator: str
    name: str
    line: int  # of the validator's source, or 0 if it is not reported
    side: Literal["minimum", "maximum"]


class BoundUse(NamedTuple):
    """How near to a bound some inputs come."""

    bound: float | None  # None if it varies, or is not reported
    closest: float | None
    reached: bool


Bounds = dict[BoundName, BoundUse]


class BoundsProtocol(Enum):
    """How a validator is asked for its bounds."""

    KIT_VARIABLE = auto()
    TESTLIB_OPTION = auto()
    TESTLIB_REBUILT = auto()


class MeasuredBounds(NamedTuple):
    """What the validators report of a test set."""

    by_group: dict[str, Bounds]
    silent_validators: list[str]  # those of testlib that report nothing


def measure_bounds(
    session: Session,
    problem: Problem,
    tools: BuiltTools,
    case_files: Mapping[str, CaseFiles],
    digests: Mapping[str, str],
) -> MeasuredBounds:
    """Returns each group's bounds, from the validators that can report theirs."""
    ways = {}
    reporting = []
    for validator, program in tools.validators:
        way, asked = _way_to_ask(session, validator, program)
        if way:
            ways[validator] = way
            reporting.append((validator, asked))
    if not reporting:
        return MeasuredBounds({}, [])
    tools = tools._replace(validators=tuple(reporting), generators={}, reference=None)

    jobs = {}
    keys_by_group: dict[str, list[str]] = {}
    for group, ref in _direct_members(problem.tests):
        case = _as_in_group(problem.tests.cases[ref.case], group)
        case_tools = tools.for_case(case._replace(input=without_data(case).input))
        for call in validator_calls(case, case_tools):
            key = key_of(
                digests[case.name],
                call.program.key,
                call.validator,
                (call.group_args, case.solution_args, case.files),
            )
            keys_by_group.setdefault(group.name, []).append(key)
            jobs[key] = _BoundsJob(
                call,
                without_data(case),
                case_tools,
                case_files[case.name].input,
                ways[call.validator],
            )

    programs = [program for _, program in reporting]
    logs = CheckMemo(session, problem, "bounds", programs).results(jobs)
    bounds = {key: jobs[key].parse(log) for key, log in logs.items() if log is not None}
    by_group = {
        group: merged(bounds[key] for key in keys)
        for group, keys in keys_by_group.items()
        # A case that gave no report may be the one that reaches a bound.
        if all(key in bounds for key in keys)
    }
    heard = {name.validator for bounds in by_group.values() for name in bounds}
    asked_testlib = {
        _file_name(job.call.validator)
        for job in jobs.values()
        if job.way is not BoundsProtocol.KIT_VARIABLE
    }
    return MeasuredBounds(by_group, sorted(asked_testlib - heard))


def unreached_bounds(
    tests: TestSet, bounds_by_group: Mapping[str, Bounds]
) -> list[UnreachedBound]:
    """Lists what each group leaves unreached. Samples are not meant to reach much."""
    arguments = {group.name: group.validator_args for group in tests.root.groups()}

    def identity(group: str, name: BoundName, use: BoundUse) -> object:
        if name.side == "maximum" and use.bound is None and use.closest is None:
            # Its value is not reported, and a group's arguments may well change it.
            return name, arguments[group]
        return name, use.bound

    reached = {
        identity(group, name, use)
        for group, bounds in bounds_by_group.items()
        for name, use in bounds.items()
        if use.reached
    }
    secret_groups = {ref.group for ref in tests.refs() if not tests.is_sample(ref)}
    unreached = []
    for group, bounds in bounds_by_group.items():
        if secret_groups and group not in secret_groups:
            continue
        unreached += [
            UnreachedBound(
                group=group,
                validator=name.validator,
                name=_shown_name(name, bounds),
                side=name.side,
                bound=use.bound,
                closest=use.closest,
                reached_elsewhere=identity(group, name, use) in reached,
            )
            for name, use in bounds.items()
            if not use.reached
        ]
    return unreached


def check_bounds(
    measured: MeasuredBounds, unreached: Sequence[UnreachedBound]
) -> Iterator[Finding]:
    """Warns of a bound that no case reaches, and notes one that only others do."""
    for validator in measured.silent_validators:
        advice = 'it must name its values, with no digit: readInt(1, 100, "n")'
        yield Finding("note", f"{validator} reports no bounds", [advice])
    names = {name for bounds in measured.by_group.values() for name in bounds}
    if not names:
        return
    with_validator = len({name.validator for name in names}) > 1
    nowhere = []
    elsewhere = []
    # A test set that is too small is the worse fault, and only a few lines are shown.
    for bound in sorted(unreached, key=lambda bound: bound.side != "maximum"):
        if bound.reached_elsewhere:
            elsewhere.append(_describe(bound, with_validator))
        else:
            nowhere.append(_describe(bound, with_validator))

    if nowhere:
        yield Finding("warning", "no case reaches these bounds", nowhere)
    else:
        count = plural(len(names), "bound")
        yield Finding("ok", f"the cases reach the validator's {count}")
    if elsewhere:
        yield Finding("note", "only other groups reach these bounds", elsewhere)


def merged(reports: Iterable[Bounds]) -> Bounds:
    """Returns the bounds of several inputs together."""
    together: Bounds = {}
    for bounds in reports:
        for name, use in bounds.items():
            earlier = together.get(name, use)
            values = {use.closest, earlier.closest}
            known = [value for value in values if value is not None]
            closest = max(known, default=None)
            if name.side == "minimum":
                closest = min(known, default=None)
            together[name] = BoundUse(
                bound=use.bound if use.bound == earlier.bound else None,
                closest=closest,
                reached=use.reached or earlier.reached,
            )
    return together


def parse_kit_log(validator: str, log: str) -> Bounds:
    """Reads what a kit validator prints. As in testlib, ~ in a name waives a bound."""
    bounds = {}
    for line in log.split("\n"):
        if not line.startswith(kit.BOUNDS_PREFIX):
            continue
        read = json.loads(line.removeprefix(kit.BOUNDS_PREFIX))
        name = BoundName(validator, read["name"].strip("~"), read["line"], "minimum")
        if not read["name"].startswith("~"):
            bounds[name] = BoundUse(read["low"], read["least"], read["low_reached"])
        if not read["name"].endswith("~"):
            use = BoundUse(read["high"], read["greatest"], read["high_reached"])
            bounds[name._replace(side="maximum")] = use
    return bounds


def parse_testlib_log(validator: str, log: str) -> Bounds:
    """Reads testlib's overview log. Only recent versions give the bounds' values."""
    ranges = {name: (low, high) for name, low, high in _TESTLIB_BOUNDS.findall(log)}
    bounds = {}
    for name, hit_low, hit_high in _TESTLIB_HITS.findall(log):
        low, high = map(_testlib_number, ranges.get(name, ("?", "?")))
        minimum = BoundName(validator, name, 0, "minimum")
        bounds[minimum] = BoundUse(low, None, bool(hit_low))
        bounds[minimum._replace(side="maximum")] = BoundUse(high, None, bool(hit_high))
    return bounds


def _testlib_number(text: str) -> float | None:
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    if re.fullmatch(r"-?\d+\.\d+", text):
        return float(text)
    return None


def _way_to_ask(
    session: Session, validator: JuryProgram, program: Program
) -> tuple[BoundsProtocol | None, Program]:
    """Returns how to get a validator's bounds, and the program that reports them."""
    if uses_kit(program):
        return BoundsProtocol.KIT_VARIABLE, program
    if len(program.argv) > 1:
        return None, program  # it is not compiled
    if re.search(_REGISTERS_WITHOUT_OPTIONS, _content(validator.source.path)):
        with suppress(JudgeError):
            return BoundsProtocol.TESTLIB_REBUILT, _built_with_log(
                session, validator.source
            )
        return BoundsProtocol.TESTLIB_OPTION, program  # which will be noted as silent
    if _TESTLIB_OPTION.encode() in _content(program.argv[0]):
        return BoundsProtocol.TESTLIB_OPTION, program
    return None, program


def _built_with_log(session: Session, source: Source) -> Program:
    text = with_constants(files.read(source.path), source.constants)
    changed = (os.path.basename(source.path), text + _TESTLIB_LOG_REQUEST.encode())
    return session.programs.jury_program(source._replace(replaced_files=(changed,)))


def _content(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    return files.read(path)


def _file_name(validator: JuryProgram) -> str:
    return os.path.basename(validator.source.path)


def _direct_members(tests: TestSet) -> Iterator[tuple[Group, CaseRef]]:
    for group in tests.root.groups():
        for member in group.members:
            if isinstance(member, CaseRef):
                yield group, member


def _as_in_group(case: Case, group: Group) -> Case:
    """Returns a case with the constraints of only one of the groups that hold it."""
    if group.validator_args in case.validations:
        return case._replace(validations=(group.validator_args,))
    return case._replace(validations=case.validations[:1])


def _shown_name(name: BoundName, bounds: Bounds) -> str:
    lines = {other.line for other in bounds if other.name == name.name}
    if len(lines) > 1:
        return f"{name.name} (line {name.line})"
    return name.name


def _describe(bound: UnreachedBound, with_validator: bool) -> str:
    text = f"{bound.group}: {bound.name}"
    if with_validator:
        text += f" of {bound.validator}"
    text += f" never reaches its {bound.side}"
    if bound.bound is None:
        return text
    text += f", {bound.bound}"
    if bound.closest is None:
        return text
    extreme = "smallest" if bound.side == "minimum" else "largest"
    return f"{text}; the {extreme} is {bound.closest}"


class _BoundsJob(NamedTuple):
    """Returns a validator's log of an input's bounds, or None if it gives none."""

    call: ValidatorCall
    case: Case
    tools: BuiltTools
    path: str
    way: BoundsProtocol

    def run(self, worker: Worker) -> str | None:
        spawn = validator_spawn(worker, self.call, self.case, self.tools, self.path)
        if self.way is BoundsProtocol.TESTLIB_OPTION:
            spawn = spawn._replace(args=(*spawn.args, _TESTLIB_OPTION, _TESTLIB_LOG))
        elif self.way is BoundsProtocol.KIT_VARIABLE:
            spawn = spawn._replace(env=((kit.BOUNDS_VARIABLE, "1"),))
        run, output = run_batch(worker, spawn, self.path)
        valid_statuses = CONVENTIONS[self.call.validator.convention].valid_statuses
        if run.stop or run.status not in valid_statuses:
            return None
        if self.way is BoundsProtocol.KIT_VARIABLE:
            # Anything else that it prints may be long.
            lines = re.findall(f"{kit.BOUNDS_PREFIX}.*", decode(output.read()))
            return "\n".join(lines)
        log = f"{worker.scratch(spawn.role).path}/{_TESTLIB_LOG}"
        if not files.is_plain_file(log):
            return ""
        return decode(files.read(log))

    def parse(self, log: str) -> Bounds:
        validator = _file_name(self.call.validator)
        if self.way is BoundsProtocol.KIT_VARIABLE:
            return parse_kit_log(validator, log)
        return parse_testlib_log(validator, log)
