"""Draws generator calls for a hunt: from every generator, small sizes first, the same for the same seed."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from typing import NamedTuple

from harness.model.problem import FolderOrigin, PackageOrigin, Problem
from harness.model.test_set import GeneratedData

_ROUNDS_PER_DOUBLING = 12
_IDLE_ROUNDS = 2000
_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)")
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,30}(?![\w.])|(?<=^-[A-Za-z])\d{1,30}$")
_TRIES = 20
_ANY_SPAN = 1 << 256


class CallTemplate(NamedTuple):
    call: GeneratedData
    guessed: (
        bool  # scaled down from a case, so the generator may well refuse some sizes
    )
    repeatable: bool = (
        False  # it may draw its own seed, so the same call is worth making again
    )


def templates_of(problem: Problem) -> list[CallTemplate]:
    """Those under `stress:`, and for each generator that is not there, the calls of its cases."""
    # A package has no ranges: its calls are those that made its tests.
    stated = () if isinstance(problem.origin, PackageOrigin) else problem.tools.stress
    found = [
        CallTemplate(call, False, isinstance(problem.origin, FolderOrigin))
        for call in stated
    ]
    calls = [
        case.input
        for case in problem.tests.cases.values()
        if isinstance(case.input, GeneratedData)
    ]
    calls += [call for call in problem.tools.stress if call not in stated]
    for name, _ in problem.tools.generators:
        if all(call.generator != name for call in stated):
            own = [call for call in calls if call.generator == name] or [
                GeneratedData(name, ())
            ]
            found += [
                CallTemplate(call, True) for call in dict.fromkeys(map(_widened, own))
            ]
    return found


def _widened(call: GeneratedData) -> GeneratedData:
    args = (
        arg for arg in call.args if call.word_for_word or not arg.startswith("seed=")
    )
    return call._replace(
        args=tuple(re.sub(r"(^|=)([1-9]\d*)$", r"\g<1>1..\2", arg) for arg in args)
    )


def draw_calls(templates: list[CallTemplate], seed: int) -> Iterator[GeneratedData]:
    """Ends only if every call is passed word for word, and no new one turns up any more."""
    rng = Random(seed)
    widest = max(
        (
            int(high) - int(low)
            for t in templates
            for low, high in _RANGE.findall(str(t.call))
        ),
        default=1,
    )
    top = max(2, widest.bit_length())
    # However wide the ranges, the largest sizes are reached after about a hundred rounds.
    step = max(1 / _ROUNDS_PER_DOUBLING, top / 100)
    seen: set[GeneratedData] = set()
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


def any_call(template: GeneratedData, rng: Random) -> GeneratedData:
    """Of any size that its ranges allow."""
    return _drawn_call(template, rng, _ANY_SPAN)


def _drawn_call(call: GeneratedData, rng: Random, span: int) -> GeneratedData:
    args = [_drawn(arg, rng, span) for arg in call.args]
    seed = str(rng.randrange(10**9))
    if not call.word_for_word:
        return call._replace(args=(*args, f"seed={seed}"))
    # The empty choice of `-sorted|` leaves the word out.
    kept = (
        arg for arg, written in zip(args, call.args, strict=True) if arg or not written
    )
    return call._replace(args=tuple(arg.replace("{seed}", seed) for arg in kept))


def _drawn(arg: str, rng: Random, span: int) -> str:
    name, equals, choices = arg.rpartition("=")
    value = rng.choice(choices.split("|"))
    if bounds := _RANGE.fullmatch(value):
        low, high = sorted(map(int, bounds.groups()))
        high = min(high, low + span)
        # Faults gather at the ends of a range.
        value = str(
            rng.choice([low, high, high, *(rng.randint(low, high) for _ in range(7))])
        )
    return f"{name}{equals}{value}"


def varied(
    call: GeneratedData,
    calls: Sequence[GeneratedData],
    rng: Random,
    beyond: bool = True,
) -> GeneratedData:
    """The call with an argument or two changed. `calls` show what they may be, by values or as under `stress:`.

    `beyond` allows values that they do not show, which only a validator can vouch for.
    """
    kin = [other for other in calls if other.generator == call.generator]
    for _ in range(_TRIES):
        new = call
        for _ in range(rng.choice([1, 1, 1, 2])):
            new = (_words_varied if call.word_for_word else _named_varied)(
                new, kin, rng, beyond
            )
        if new != call:
            break
    return new


def _named_varied(
    call: GeneratedData, kin: list[GeneratedData], rng: Random, beyond: bool
) -> GeneratedData:
    """Arguments are `name=value`, so one that only other calls have can be added."""
    shown: dict[str, list[str]] = {}
    for other in (call, *kin):
        for arg in other.args:
            name, equals, value = arg.partition("=")
            if equals and name != "seed":
                shown.setdefault(name, []).append(value)
    own = dict(arg.split("=", 1) for arg in call.args if "=" in arg)
    name = rng.choice([*own, *own, *shown, "seed"])
    if name == "seed":
        value = str(rng.randrange(10**9))
    else:
        value = (
            _value_varied(own[name], shown[name], rng, beyond)
            if name in own
            else _any_of(shown[name], rng)
        )
    args = [
        f"{name}={value}" if arg.startswith(f"{name}=") else arg for arg in call.args
    ]
    return call._replace(
        args=tuple(args if name in own else [*args, f"{name}={value}"])
    )


def _words_varied(
    call: GeneratedData, kin: list[GeneratedData], rng: Random, beyond: bool
) -> GeneratedData:
    """A word is compared with those that follow the same option in other calls, or else stand in the same place."""
    if not call.args:
        return call
    place = rng.randrange(len(call.args))
    name, equals, value = call.args[place].rpartition("=")
    part = _parts(call.args)[place]
    peers = (zip(other.args, _parts(other.args), strict=True) for other in kin)
    shown = [
        arg.rpartition("=")[2]
        for pairs in peers
        for arg, its_part in pairs
        if its_part == part
    ]
    value = _value_varied(value, [value, *shown], rng, beyond)
    new = [f"{name}{equals}{value}"] if name or value else []
    return call._replace(args=(*call.args[:place], *new, *call.args[place + 1 :]))


def _parts(args: Sequence[str]) -> list[str]:
    """What each word stands for, as far as its spelling tells."""
    parts, unnamed = [], count()
    for before, arg in zip(("", *args), args, strict=False):
        if "=" in arg:
            parts.append(arg.rpartition("=")[0] + "=")
        elif option := re.match(r"--?[A-Za-z][A-Za-z_-]*", arg):
            parts.append(option[0])
        elif re.fullmatch(r"--?[A-Za-z][A-Za-z_-]*", before):
            parts.append(f"{before} ")
        else:
            parts.append(str(next(unnamed)))
    return parts


def _any_of(shown: list[str], rng: Random) -> str:
    return _drawn(rng.choice(shown), rng, _ANY_SPAN).replace(
        "{seed}", str(rng.randrange(10**9))
    )


def _value_varied(value: str, shown: list[str], rng: Random, beyond: bool) -> str:
    """Another that is shown, or this one with a number moved."""
    numbers = list(_NUMBER.finditer(value))
    ranged = any(_RANGE.search(text) for text in shown)
    if (
        not numbers
        or not (ranged or beyond)
        or "{seed}" in "".join(shown)
        or rng.random() < 0.3
    ):
        return _any_of(shown, rng)
    number = rng.choice(numbers)
    old = int(number[0])
    known = [
        int(found)
        for text in shown
        for found in _NUMBER.findall(text.replace("..", " "))
    ]
    low, high = min(old, *known), max(old, *known)
    step = rng.randint(1, 1 + (max(high - low, abs(old)) >> rng.randrange(8)))
    new = rng.choice(
        [old + 1, old - 1, old + step, old - step, old * 2, old // 2, low, high]
    )
    # A range is the author's word. Plain values are only examples, and the limit may lie beyond them.
    if ranged or rng.random() < 0.5:
        new = max(low, min(high, new))
    return f"{value[: number.start()]}{max(new, min(low, 0))}{value[number.end() :]}"
