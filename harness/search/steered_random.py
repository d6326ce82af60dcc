"""Stands in for the `random` module, and makes a generator's choices for it.

Every draw from that module, and so from the kit's `rng`, is first made as usual. A
chooser may then put another possible outcome in its place. So the generator prints an
input that it could have made on its own.

It runs in the generator's interpreter, so it needs only the standard library and
`habits`. A launcher imports it ahead of its warm forks.
"""

from __future__ import annotations

import json
import os
import random
import sys
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from types import FrameType
from typing import Any, NoReturn

from harness.search.habits import (
    FLOAT_STEPS,
    MAX_RECORDED_VALUES,
    MAX_STEERED_DRAWS,
    RETRIES_HALF_STEERED,
    THEME_WEIGHTS,
    DrawSite,
    SharedDraws,
    size_within,
)

_MAX_WALKED_CHOICES = 10_000
_THEME_WIDTHS = (1, 2, 3, 5, 9, 9, 15, 25, 50, 100)
_THEME_FACTORS = (1, 1, 1, 1, 2, 4, 10)  # for the width of one site
_MAX_INDEX = 200_000  # a wider range is not taken for positions
_SHARE_OF_FLOATS_LEFT_ALONE = 0.5  # most are compared with a probability


class Chooser:
    """Decides the outcome of each draw. `natural` is the one that came by itself."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self.hidden_source = ""  # of randomness that is not among the choices

    def choose(self, frame: FrameType, natural: int, low: int, high: int) -> int:
        """Chooses an integer from `low` to `high`."""
        raise NotImplementedError

    def choose_distinct(
        self, frame: FrameType, natural: list[int], count: int
    ) -> list[int]:
        """Chooses as many different numbers below `count` as `natural` has."""
        raise NotImplementedError

    def record(self) -> dict[str, Any]:
        """What it has chosen."""
        raise NotImplementedError

    def save_record(self, **more: object) -> None:
        """Writes what it has chosen to the file that the plan names."""
        with open(self._plan["record_path"], "wb") as file:
            file.write(json.dumps(self.record() | more).encode())

    def note_hidden(self, source: str) -> None:
        """Notes that the input depends on something that cannot be walked through."""
        self.hidden_source = self.hidden_source or source

    def note_rewind(self) -> None:
        """Notes that the generator counts on getting earlier draws again."""
        self.note_hidden("a seed or a state that is used twice")


class PrefixChooser(Chooser):
    """Takes the given alternatives in turn, and after them always the first."""

    def __init__(self, plan: dict[str, Any]) -> None:
        super().__init__(plan)
        self._prefix: Sequence[int] = plan["prefix"]
        self._choices: list[tuple[int, int]] = []

    def choose(self, frame: FrameType, natural: int, low: int, high: int) -> int:
        """Chooses an integer from `low` to `high`."""
        if len(self._choices) == _MAX_WALKED_CHOICES:
            self.save_record(endless=True)
            os._exit(0)
        index = 0
        if len(self._choices) < len(self._prefix):
            index = min(self._prefix[len(self._choices)], high - low)
        self._choices.append((index, high - low + 1))
        return low + index

    def choose_distinct(
        self, frame: FrameType, natural: list[int], count: int
    ) -> list[int]:
        """Makes one choice for each number, among those that are left."""
        chosen: list[int] = []
        for _ in natural:
            number = self.choose(frame, 0, 0, count - len(chosen) - 1)
            for taken in sorted(chosen):
                if taken <= number:
                    number += 1
            chosen.append(number)
        return chosen

    def record(self) -> dict[str, Any]:
        """Each choice, with its number of alternatives."""
        return {"choices": self._choices, "hidden": self.hidden_source}


class HabitChooser(Chooser):
    """Gives each site the values that the plan lists for it, and then follows habits.

    With no seed in the plan there are no habits.
    """

    def __init__(self, plan: dict[str, Any]) -> None:
        super().__init__(plan)
        self._span: int | None = plan["span"]
        self._sites: dict[tuple[int, ...], DrawSite] = {}
        # The latest site to have drawn at each offset into a function's bytecode.
        self._sites_by_offset: dict[int, DrawSite] = {}
        self._shared = SharedDraws(plan["largest_size"])
        self._departs = False  # from what the generator would have drawn
        self._is_steering = True
        rng = Random(plan["seed"])
        (self._theme,) = rng.choices(list(THEME_WEIGHTS), list(THEME_WEIGHTS.values()))
        self._theme_width = rng.choice(_THEME_WIDTHS)

    def choose(self, frame: FrameType, natural: int, low: int, high: int) -> int:
        """Chooses an integer from `low` to `high`."""
        # A large input has a million draws, so those of a steady site are made right
        # here, with no call but that of its habit.
        caller = frame.f_back or frame
        site = self._sites_by_offset.get(frame.f_lasti)
        if (
            site is None
            or site.code is not frame.f_code
            or site.caller_offset != caller.f_lasti
            or site.caller_code is not caller.f_code
        ):
            site = self._site_at(frame, high - low)
        if not site.is_steady:
            return self._choose_and_record(site, natural, low, high)

        habit = site.habit
        if site.share < 1 and site.random() >= site.share:
            habit = site.other_habit
        if habit is None or site.draws > MAX_STEERED_DRAWS:
            value = natural
        else:
            value = habit(site, low, high)
            if value < low:
                value = low
            elif value > high:
                value = high
        site.last = value
        site.shared.latest = value
        site.draws += 1
        return value

    def choose_distinct(
        self, frame: FrameType, natural: list[int], count: int
    ) -> list[int]:
        """Where a habit repeats itself, takes a number beside the last one."""
        site = self._site_at(frame, count - 1)
        chosen: dict[int, None] = {}
        spares = iter(natural)
        for proposal in natural:
            number = self._wanted(site, proposal, 0, count - 1)
            if number in chosen and number != proposal and site.last is not None:
                number = site.last + 1
                if number in chosen or number >= count:
                    number = site.last - 1
            while number in chosen or number < 0:
                number = next(spares)
            chosen[number] = None
            site.note(number, 0, count - 1)
        numbers = list(chosen)
        if site.pattern and site.pattern.is_reversed:
            numbers.reverse()
        if numbers != natural:
            self._departs = True
        return numbers

    def note_rewind(self) -> None:
        """Stops steering, or the generator if it is too late for that."""
        if self._departs:
            _give_up("it uses a seed or a state twice, so it cannot be steered")
        self._is_steering = False

    def record(self) -> dict[str, Any]:
        """What each site has drawn, in the order of their first draws."""
        sites = [
            (site.name, site.seed, site.values, site.draws, site.low, site.high)
            for site in self._sites.values()
        ]
        sizes = [site.name for site in self._sites.values() if site.is_size]
        return {"sites": sites, "sizes": sizes, "departs": self._departs}

    def _choose_and_record(
        self, site: DrawSite, natural: int, low: int, high: int
    ) -> int:
        value = self._wanted(site, natural, low, high)
        if value != natural:
            self._departs = True
        site.note(value, low, high)
        if site.draws % MAX_RECORDED_VALUES == 0:
            site.become_steady(self._departs)
        return value

    def _wanted(self, site: DrawSite, natural: int, low: int, high: int) -> int:
        if not self._is_steering:
            return natural
        # A habit runs even where it is overruled, to be in step for the later draws.
        value = self._by_habit(site, natural, low, high)
        if site.draws < len(site.replayed):
            value = site.replayed[site.draws]
        if value < low:
            value = low
        elif value > high:
            value = high
        if site.is_size and value > self._shared.largest_size:
            self._shared.largest_size = value
        return value

    def _by_habit(self, site: DrawSite, natural: int, low: int, high: int) -> int:
        span = self._span
        if site.pattern and site.is_size and span is not None:
            high = min(high, low + span)
            natural = low + (natural - low) % (high - low + 1)
            return min(high, site.by_pattern(natural, low, high))
        if site.pattern:
            return site.by_pattern(natural, low, high)
        if site.is_size and _is_sized_by_span(site, high - low, span):
            return size_within(site.rng, low, high, span)
        if site.habit or site.other_habit:
            habit = site.next_habit()
            if habit:
                return habit(site, low, high)
        return natural

    def _site_at(self, frame: FrameType, width: int) -> DrawSite:
        # The caller counts too, since many generators draw through a small helper.
        caller = frame.f_back or frame
        key = (id(frame.f_code), frame.f_lasti, id(caller.f_code), caller.f_lasti)
        site = self._sites.get(key)
        if site is None:
            site = self._new_site(frame, caller, width)
            self._sites[key] = site
        self._sites_by_offset[frame.f_lasti] = site
        return site

    def _new_site(self, frame: FrameType, caller: FrameType, width: int) -> DrawSite:
        plan = self._plan
        name = f"{frame.f_lineno}.{frame.f_lasti} {caller.f_lineno}.{caller.f_lasti}"
        default_seed = Random(f"{plan['seed']} {name}").getrandbits(32)
        seed, replayed = plan["sites"].get(name, (default_seed, ()))
        site = DrawSite(name, seed, self._shared)
        site.code = frame.f_code
        site.caller_code = caller.f_code
        site.caller_offset = caller.f_lasti
        site.replayed = replayed
        if plan["seed"] is None:
            return site

        site.is_retried = self._is_in_retry_loop(frame)
        is_float = width == FLOAT_STEPS - 1
        if not is_float:
            self._give_habits(site, width)
        elif site.rng.random() >= _SHARE_OF_FLOATS_LEFT_ALONE:
            site.pick_habits()
        sizes = plan["size_lines"]
        is_on_size_line = _place_of(frame) in sizes or _place_of(caller) in sizes
        site.is_size = is_on_size_line and not is_float
        if name in plan["patterns"]:
            site.follow(plan["patterns"][name])
        return site

    def _give_habits(self, site: DrawSite, width: int) -> None:
        """Positions, such as the ends of an edge, are often best left uniform."""
        span = self._span
        share_left_alone = 0.0
        if span is None and width <= _MAX_INDEX:
            share_left_alone = 0.25
        elif span is not None and width <= span:
            share_left_alone = 0.8 if self._theme else 0.4
        if site.rng.random() < share_left_alone:
            return
        if self._theme and site.rng.random() < 0.85:
            site.habit = self._theme
            site.width = self._theme_width * site.rng.choice(_THEME_FACTORS)
        else:
            site.pick_habits()

    def _is_in_retry_loop(self, frame: FrameType | None) -> bool:
        while frame:
            # The module's own distributions, such as the normal one, retry too.
            if frame.f_code.co_filename == random.__file__:
                return True
            if _place_of(frame) in self._plan["retry_lines"]:
                return True
            frame = frame.f_back
        return False


def _is_sized_by_span(site: DrawSite, width: int, span: int | None) -> bool:
    """Where the span does not bind, a size may follow its habits as any value does."""
    if site.is_retried and site.draws > RETRIES_HALF_STEERED:
        return False
    if span is None:
        return site.rng.random() < 0.8
    return width > span or site.rng.random() < 0.4


def _place_of(frame: FrameType) -> str:
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


class SteeredRandom(Random):
    """Stands in for `random.Random`, and hands each draw to the chooser."""

    __slots__ = ("_chooser", "_is_fixed", "_natural_bits")  # quick to look up

    chooser: Chooser
    constants: Sequence[object] = ()  # the numbers and strings in the generator's text
    entropy = Random()  # for an instance that is given no seed
    used_seeds: set[object]

    def seed(self, a: Any = None, version: int = 2) -> None:
        """Starts a sequence. One from a constant seed is fixed, and is not steered."""
        self._natural = Random(0)
        self._natural_bits = self._natural.getrandbits
        self._chooser = self.chooser
        self._is_fixed = a is not None and a in self.constants
        if a is None:
            self._natural.seed(self.entropy.getrandbits(64))
        else:
            self._natural.seed(a, version)
        if a is not None and not self._is_fixed:
            if repr(a) in self.used_seeds:
                self.chooser.note_rewind()
            self.used_seeds.add(repr(a))
        self.gauss_next = None

    def getstate(self) -> tuple[Any, ...]:
        """The state of the natural draws."""
        return self._natural.getstate()

    def setstate(self, state: tuple[Any, ...]) -> None:
        """Goes back to an earlier state."""
        self.chooser.note_rewind()
        self._natural.setstate(state)

    def random(self) -> float:
        """A float from 0 to below 1."""
        if not self._is_fixed:
            self.chooser.note_hidden("a random float")
        natural = int(self._natural.random() * FLOAT_STEPS)
        return self._choose(natural, 0, FLOAT_STEPS - 1) / FLOAT_STEPS

    def getrandbits(self, k: int, /) -> int:
        """An integer of `k` bits."""
        return self._choose(self._natural.getrandbits(k), 0, (1 << k) - 1)

    def randint(self, a: int, b: int) -> int:
        """An integer from `a` to `b`."""
        if self._is_fixed or type(a) is not int or type(b) is not int or a > b:
            return self._choose(self._natural.randint(a, b), int(a), int(b))
        # This is the commonest draw by far, so it does the module's work in one call.
        count = b - a + 1
        bits = count.bit_length()
        natural_bits = self._natural_bits
        offset = natural_bits(bits)
        while offset >= count:
            offset = natural_bits(bits)
        return self._chooser.choose(sys._getframe(1), a + offset, a, b)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        """An integer of a range."""
        natural = self._natural.randrange(start, stop, step)
        if stop is None:
            return self._choose(natural, 0, int(start) - 1)
        if step == 1:
            return self._choose(natural, int(start), int(stop) - 1)
        values = range(int(start), int(stop), int(step))
        last_index = values.index(values[-1])
        return values[self._choose(values.index(natural), 0, last_index)]

    def choice(self, seq: Any) -> Any:
        """One item of a sequence."""
        natural = self._natural.choice(range(len(seq)))
        return seq[self._choose(natural, 0, len(seq) - 1)]

    def choices(
        self,
        population: Any,
        weights: Any = None,
        *,
        cum_weights: Any = None,
        k: int = 1,
    ) -> list[Any]:
        """`k` items, with repeats. One that has no weight is never among them."""
        if weights is not None and cum_weights is None:
            cum_weights = list(accumulate(weights))
            weights = None
        indices: Sequence[int] = range(len(population))
        naturals = self._natural.choices(indices, weights, cum_weights=cum_weights, k=k)
        if cum_weights is not None:
            totals = [0, *cum_weights]
            indices = [index for index in indices if totals[index + 1] > totals[index]]
            ranks = {index: rank for rank, index in enumerate(indices)}
            naturals = [ranks[index] for index in naturals]
        items = []
        for natural in naturals:
            rank = self._choose(natural, 0, len(indices) - 1)
            items.append(population[indices[rank]])
        return items

    def sample(self, population: Any, k: int, *, counts: Any = None) -> list[Any]:
        """`k` items, without repeats."""
        if counts is not None:
            totals = list(accumulate(counts))
            natural = self._natural.sample(range(totals[-1]), k)
            chosen = self._choose_distinct(natural, totals[-1])
            return [population[bisect(totals, index)] for index in chosen]
        if not isinstance(population, Sequence):
            self.chooser.note_hidden("a sample of something that is no sequence")
            return self._natural.sample(population, k)
        natural = self._natural.sample(range(len(population)), k)
        chosen = self._choose_distinct(natural, len(population))
        return [population[index] for index in chosen]

    def shuffle(self, x: Any) -> None:
        """Reorders a list."""
        natural = list(range(len(x)))
        self._natural.shuffle(natural)
        items = [x[index] for index in self._choose_distinct(natural, len(x))]
        for position, item in enumerate(items):
            x[position] = item

    def _choose(self, natural: int, low: int, high: int) -> int:
        if self._is_fixed:
            return natural
        return self.chooser.choose(sys._getframe(2), natural, low, high)

    def _choose_distinct(self, natural: list[int], count: int) -> list[int]:
        if self._is_fixed:
            return natural
        return self.chooser.choose_distinct(sys._getframe(2), natural, count)


def install(plan: dict[str, Any]) -> Chooser:
    """Puts the `random` module under a new chooser, which follows the plan."""
    chooser: Chooser
    if "prefix" in plan:
        chooser = PrefixChooser(plan)
    else:
        chooser = HabitChooser(plan)
    SteeredRandom.chooser = chooser
    SteeredRandom.used_seeds = set()
    SteeredRandom.entropy = Random(plan["seed"])
    SteeredRandom.constants = plan["constants"]

    shared = SteeredRandom()
    for name in random.__all__:
        if hasattr(shared, name):
            setattr(random, name, getattr(shared, name))
    vars(random)["Random"] = SteeredRandom
    return chooser


def _give_up(reason: str) -> NoReturn:
    """Ends at once, since the generator might catch an exception."""
    os.write(2, f"{reason}\n".encode())
    os._exit(1)
