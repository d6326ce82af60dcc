"""Draws generator calls for a hunt: from every generator, small sizes first, the same for the same seed."""

import re
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import NamedTuple

from harness.model.problem import Problem
from harness.model.tests import Generated

_ROUNDS_PER_DOUBLING = 12
_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)")


class Template(NamedTuple):
    call: Generated
    guessed: bool  # scaled down from a case, so the generator may well refuse some sizes


def templates_of(problem: Problem) -> list[Template]:
    """Those under `stress:`, and for each generator that is not there, the calls of its cases."""
    found = [Template(call, False) for call in problem.tools.stress]
    calls = [case.input for case in problem.tests.cases.values() if isinstance(case.input, Generated)]
    for name, _ in problem.tools.generators:
        if all(call.generator != name for call in problem.tools.stress):
            own = [call for call in calls if call.generator == name] or [Generated(name, ())]
            widened = (tuple(_widen(arg) for arg in call.args if not arg.startswith("seed=")) for call in own)
            found += [Template(Generated(name, args), True) for args in dict.fromkeys(widened)]
    return found


def _widen(arg: str) -> str:
    return re.sub(r"(^|=)([1-9]\d*)$", r"\g<1>1..\2", arg)


def draw_calls(templates: list[Template], seed: int) -> Iterator[Generated]:
    rng = Random(seed)
    widest = max((int(high) - int(low) for t in templates for low, high in _RANGE.findall(str(t.call))), default=1)
    top = max(2, widest.bit_length())
    # However wide the ranges, the largest sizes are reached after about a hundred rounds.
    step = max(1 / _ROUNDS_PER_DOUBLING, top / 100)
    for turn in count():
        level = 1 + turn * step
        for template in templates:
            span = int(2 ** (level if level < top else rng.uniform(2, top + 1)))
            args = (_drawn(arg, rng, span) for arg in template.call.args)
            yield Generated(template.call.generator, (*args, f"seed={rng.randrange(10**9)}"))


def _drawn(arg: str, rng: Random, span: int) -> str:
    name, equals, choices = arg.rpartition("=")
    value = rng.choice(choices.split("|"))
    if bounds := _RANGE.fullmatch(value):
        low, high = sorted(map(int, bounds.groups()))
        high = min(high, low + span)
        # Faults gather at the ends of a range.
        value = str(rng.choice([low, high, high, *(rng.randint(low, high) for _ in range(7))]))
    return f"{name}{equals}{value}"
