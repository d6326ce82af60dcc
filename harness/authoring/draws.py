"""Draws generator calls for a hunt: from every generator, small sizes first, the same for the same seed."""

import re
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import NamedTuple

from harness.model.problem import InFolder, Problem
from harness.model.tests import Generated

_ROUNDS_PER_DOUBLING = 12
_IDLE_ROUNDS = 2000
_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)")


class Template(NamedTuple):
    call: Generated
    guessed: bool  # scaled down from a case, so the generator may well refuse some sizes
    repeatable: bool = False  # it may draw its own seed, so the same call is worth making again


def templates_of(problem: Problem) -> list[Template]:
    """Those under `stress:`, and for each generator that is not there, the calls of its cases."""
    found = [Template(call, False, isinstance(problem.origin, InFolder)) for call in problem.tools.stress]
    calls = [case.input for case in problem.tests.cases.values() if isinstance(case.input, Generated)]
    for name, _ in problem.tools.generators:
        if all(call.generator != name for call in problem.tools.stress):
            own = [call for call in calls if call.generator == name] or [Generated(name, ())]
            found += [Template(call, True) for call in dict.fromkeys(map(_widened, own))]
    return found


def _widened(call: Generated) -> Generated:
    args = (arg for arg in call.args if call.word_for_word or not arg.startswith("seed="))
    return call._replace(args=tuple(re.sub(r"(^|=)([1-9]\d*)$", r"\g<1>1..\2", arg) for arg in args))


def draw_calls(templates: list[Template], seed: int) -> Iterator[Generated]:
    """Ends only if every call is passed word for word, and no new one turns up any more."""
    rng = Random(seed)
    widest = max((int(high) - int(low) for t in templates for low, high in _RANGE.findall(str(t.call))), default=1)
    top = max(2, widest.bit_length())
    # However wide the ranges, the largest sizes are reached after about a hundred rounds.
    step = max(1 / _ROUNDS_PER_DOUBLING, top / 100)
    seen: set[Generated] = set()
    last_new = 0
    for turn in count():
        if turn - last_new > _IDLE_ROUNDS:
            return
        level = 1 + turn * step
        for template in templates:
            span = int(2 ** (level if level < top else rng.uniform(2, top + 1)))
            call = _drawn_call(template.call, rng, span)
            if call not in seen:
                if call.word_for_word and not template.repeatable:
                    seen.add(call)
                last_new = turn
                yield call


def _drawn_call(call: Generated, rng: Random, span: int) -> Generated:
    args = [_drawn(arg, rng, span) for arg in call.args]
    seed = str(rng.randrange(10**9))
    if not call.word_for_word:
        return call._replace(args=(*args, f"seed={seed}"))
    # The empty choice of `-sorted|` leaves the word out.
    kept = (arg for arg, written in zip(args, call.args, strict=True) if arg or not written)
    return call._replace(args=tuple(arg.replace("{seed}", seed) for arg in kept))


def _drawn(arg: str, rng: Random, span: int) -> str:
    name, equals, choices = arg.rpartition("=")
    value = rng.choice(choices.split("|"))
    if bounds := _RANGE.fullmatch(value):
        low, high = sorted(map(int, bounds.groups()))
        high = min(high, low + span)
        # Faults gather at the ends of a range.
        value = str(rng.choice([low, high, high, *(rng.randint(low, high) for _ in range(7))]))
    return f"{name}{equals}{value}"
