"""Runs a Python generator with its random choices made for it, and reads them back.

A `SteeredCall` follows habits, and can be replayed with some of its values changed.
A `PrefixedCall` names one outcome of a call, so that all can be walked through.
`steered_generator` is the other side, in the generator's process.
"""

import json
import os
from typing import Any

from harness import files
from harness.judging.cases import GeneratorFault, run_generator_spawn
from harness.judging.tools import BuiltTools
from harness.model.test_set import GeneratedData
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn
from harness.records import NamedTuple
from harness.search.generator_source import PythonGenerator

_RUNNER = f"{os.path.dirname(__file__)}/steered_generator.py"
# Habits can lead a generator to a request that it cannot meet.
_MAX_STEERED_CPU_S = 4
# Steering makes a draw several times as slow, and a corner may take a million.
_FULL_SIZE_CORNER_CPU_S = 8


class SiteDraws(NamedTuple):
    """What one place in a generator has drawn, or is to draw."""

    name: str
    seed: int  # it picks the habits, which take over where `values` ends
    values: tuple[int, ...]
    draws: int  # more than the values, if there were too many to record
    low: int
    high: int
    is_size: bool = False  # its values say how many other draws there are


class SteeredCall(NamedTuple):
    """A generator call whose draws follow habits. Once it has run, it has `sites`."""

    call: GeneratedData
    seed: int | None  # it picks the habits; with None there are none
    span: int | None = None  # how far a size may lie above the least that is allowed
    sites: tuple[SiteDraws, ...] = ()
    departs: bool = True  # from the input that the call makes on its own
    # For a corner, the name of a pattern by that of a site, and its largest argument
    # that is a size.
    patterns: tuple[tuple[str, str], ...] = ()
    largest_size: int = 0

    @property
    def generator(self) -> str:
        """The name of its generator."""
        return self.call.generator

    def __str__(self) -> str:
        if self.departs:
            return f"{self.call}, steered"
        return str(self.call)


class Choice(NamedTuple):
    """One draw of a generator: which alternative it took, counted from 0."""

    taken: int
    alternatives: int


class PrefixedCall(NamedTuple):
    """A generator call that takes these alternatives, and then always the first.

    Once it has run, the other fields are filled in.
    """

    call: GeneratedData
    prefix: tuple[int, ...] = ()
    choices: tuple[Choice, ...] = ()  # all that it made
    # Randomness that cannot be walked through, in words, such as "a random float".
    hidden_source: str = ""

    def __str__(self) -> str:
        return str(self.call)


class EndlessChoices(GeneratorFault):
    """A generator keeps drawing, as one does that loops until a draw is new."""


def plain_call(source: object) -> GeneratedData | None:
    """The call that makes an input by itself, and so can be stored in its place."""
    if isinstance(source, GeneratedData):
        return source
    if isinstance(source, SteeredCall) and not source.departs:
        return source.call
    return None


def run_steered_call(
    worker: Worker, source: SteeredCall, tools: BuiltTools, generator: PythonGenerator
) -> tuple[bytes, SteeredCall]:
    """Returns the input, and the call with all that it drew. Raises GeneratorFault."""
    spawn = _spawn_of(source.call, tools)
    limits = spawn.resource_limits
    if source.patterns and source.span is None:
        cpu_s = _FULL_SIZE_CORNER_CPU_S
        limits = limits._replace(cpu_s=cpu_s, wall_s=2 * cpu_s)
    elif source.departs:
        limits = limits._replace(cpu_s=min(limits.cpu_s, _MAX_STEERED_CPU_S))
    spawn = spawn._replace(resource_limits=limits)
    plan = steering_plan(source, generator)
    data, record = _run(worker, source.call, tools, spawn, plan)
    return data, with_record(source, record)


def steering_plan(source: SteeredCall, generator: PythonGenerator) -> dict[str, Any]:
    """What `steered_generator` is told of a steered call."""
    return _common_plan(generator) | {
        "seed": source.seed,
        "span": source.span,
        "sites": {site.name: (site.seed, site.values) for site in source.sites},
        "patterns": dict(source.patterns),
        "largest_size": source.largest_size,
        "size_lines": generator.size_lines,
        "retry_lines": generator.retry_lines,
    }


def with_record(source: SteeredCall, record: dict[str, Any]) -> SteeredCall:
    """A steered call with what `steered_generator` has recorded of it."""
    sites = tuple(
        SiteDraws(name, seed, tuple(values), draws, low, high, name in record["sizes"])
        for name, seed, values, draws, low, high in record.get("sites", ())
    )
    return source._replace(sites=sites, departs=record.get("departs", source.departs))


def run_prefixed_call(
    worker: Worker, source: PrefixedCall, tools: BuiltTools, generator: PythonGenerator
) -> tuple[bytes, PrefixedCall]:
    """Returns the input, and the call with all its choices. Raises GeneratorFault."""
    plan = _common_plan(generator) | {"seed": 0, "prefix": source.prefix}
    data, record = _run(worker, source.call, tools, _spawn_of(source.call, tools), plan)
    if record.get("endless"):
        raise EndlessChoices(
            f"the generator call '{source.call}' is still drawing after "
            f"{len(record['choices']):,} choices; it is too large, or it draws "
            "again until a value suits it, where 'sample' would not"
        )
    return data, source._replace(
        choices=tuple(Choice(*choice) for choice in record.get("choices", ())),
        hidden_source=record.get(
            "hidden", "draws that it ended too abruptly to record"
        ),
    )


def _common_plan(generator: PythonGenerator) -> dict[str, Any]:
    return {
        "folder": generator.folder,
        "modules": generator.modules,
        "constants": generator.constants,
    }


def _spawn_of(call: GeneratedData, tools: BuiltTools) -> Spawn:
    """How to start a generator under `steered_generator`."""
    program = tools.generators[call.generator]
    interpreter, script = program.argv
    program = program._replace(argv=(interpreter, _RUNNER, script))
    if program.python_files:
        program = program._replace(python_files=(_RUNNER, *program.python_files))
    return tools.spawn(program, call.args)


def _run(
    worker: Worker,
    call: GeneratedData,
    tools: BuiltTools,
    spawn: Spawn,
    plan: dict[str, Any],
) -> tuple[bytes, dict[str, Any]]:
    # A record in the generator's working folder would cost it a new sandbox each time.
    folder = worker.fresh_folder("steering")
    spawn = spawn._replace(writable=(folder,))
    record_path = f"{folder}/record"
    plan_path = f"{folder}/plan"
    with open(plan_path, "x") as file:
        file.write(json.dumps(plan | {"record_path": record_path}))
    chunks = run_generator_spawn(worker, call, tools, spawn, plan_path)
    data = b"".join(chunks)
    if not files.is_plain_file(record_path):
        return data, {}  # it has left by os._exit
    return data, json.loads(files.read(record_path))
