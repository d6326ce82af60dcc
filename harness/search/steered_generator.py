"""Runs a Python generator, and makes its random choices for it.

    python steered_generator.py GENERATOR [ARGUMENT...] < PLAN

Every draw from the `random` module, and so from the kit's `rng`, is first made as
usual. A chooser may then put another possible outcome in its place. So the generator
prints an input that it could have made on its own. The choices go to `RECORD_FILE`.

This file runs in the generator's interpreter, so it stands alone, as the kit does.
"""

from __future__ import annotations

import atexit
import builtins
import json
import os
import random
import sys
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random
from types import FrameType, ModuleType
from typing import Any, NamedTuple, NoReturn

RECORD_FILE = ".choices"
MAX_RECORDED_VALUES = 2000  # of one site
FLOAT_STEPS = 1 << 53  # `random()` gives a multiple of one over this
_MAX_WALKED_CHOICES = 10_000

# A loop that draws until it is content might never be, under a habit. So there habits
# hold for the first few draws, then for half of the draws, and then no longer.
_RETRIES_FULLY_STEERED = 30
_RETRIES_HALF_STEERED = 1000
_MAX_STEERED_DRAWS = 1_000_000  # of any site


# Habits. Each gives a value for a site's next draw, which is then moved into its range.


def _near_low(site: DrawSite, low: int, high: int) -> int:
    return low + site.up_to(min(site.width, high - low))


def _near_high(site: DrawSite, low: int, high: int) -> int:
    return high - site.up_to(min(site.width, high - low))


def _near_zero(site: DrawSite, low: int, high: int) -> int:
    if low >= 0:
        return _near_low(site, low, high)
    if high <= 0:
        return _near_high(site, low, high)
    low = max(low, -site.width)
    return low + site.up_to(min(high, site.width) - low)


def _only_ends(site: DrawSite, low: int, high: int) -> int:
    if site.rng.random() < 0.5:
        return low
    return high


def _any_magnitude(site: DrawSite, low: int, high: int) -> int:
    distance = site.up_to(1 << site.up_to((high - low).bit_length()))
    if low < 0 < high:
        return site.rng.choice((distance, -distance))
    return low + distance


def _one_sign(site: DrawSite, low: int, high: int) -> int:
    """Stays in one half of the range."""
    distance = site.up_to((high - low) // 2)
    if site.pool[0] % 2:
        return low + distance
    return high - distance


def _lower_part(site: DrawSite, low: int, high: int) -> int:
    """As for items of which many fit, or for intervals that are short."""
    parts = (3, 5, 10, 30)[site.pool[0] % 4]
    return low + site.up_to((high - low) // parts)


def _from_pool(site: DrawSite, low: int, high: int) -> int:
    return low + site.rng.choice(site.pool) % (high - low + 1)


def _periodic(site: DrawSite, low: int, high: int) -> int:
    return low + site.pool[site.draws % len(site.pool)] % (high - low + 1)


def _near_earlier(site: DrawSite, low: int, high: int) -> int:
    """An earlier value of any site, or one beside it."""
    value = site.rng.choice(site.shared.values or [low]) + site.rng.choice(
        (0, 0, 0, 1, -1)
    )
    if low <= value <= high:
        return value
    return _any_magnitude(site, low, high)


def _near_latest(site: DrawSite, low: int, high: int) -> int:
    """The latest value of any site or a little more, as for a loop in a graph."""
    return site.shared.latest + site.up_to(site.width)


def _sum_of_earlier(site: DrawSite, low: int, high: int) -> int:
    """The sum of a few earlier values in a row, or the difference of two."""
    earlier = site.shared.values or [low]
    start = site.up_to(len(earlier) - 1)
    if site.rng.random() < 0.25:
        value = abs(earlier[start] - site.rng.choice(earlier))
    else:
        value = sum(earlier[start : start + site.rng.choice((2, 2, 3, 20))])
    if low <= value <= high:
        return value
    return _near_earlier(site, low, high)


def _rising(site: DrawSite, low: int, high: int) -> int:
    if site.last is None or site.last >= high:
        return low
    return site.last + max(1, site.width // 2) - site.up_to(site.width % 2)


def _falling(site: DrawSite, low: int, high: int) -> int:
    if site.last is None or site.last <= low:
        return high
    return site.last - max(1, site.width // 2) + site.up_to(site.width % 2)


def _wandering(site: DrawSite, low: int, high: int) -> int:
    if site.last is None:
        return low + site.up_to(high - low)
    return site.last + site.up_to(2 * site.width) - site.width


def _near_power_of_two(site: DrawSite, low: int, high: int) -> int:
    bits = max(high, -low, 1).bit_length() - 1
    exponent = max(site.up_to(bits), site.up_to(bits))
    return (1 << exponent) + site.up_to(2) - 1


def _near_fraction(site: DrawSite, low: int, high: int) -> int:
    """Beside a point at which a search would split the range."""
    parts = site.rng.choice((2, 2, 2, 3, 4, 8))
    point = low + (high - low) * (1 + site.up_to(parts - 2)) // parts
    return point + site.up_to(2) - 1


def _round_number(site: DrawSite, low: int, high: int) -> int:
    """A square, a power of ten, or a small multiple of a number that the site keeps."""
    top = max(high, 1)
    kind = site.pool[0] % 4
    if kind == 0:
        return site.up_to(1 << (top.bit_length() - 1) // 2) ** 2
    if kind == 1:
        return int(10 ** site.up_to(len(str(top)) - 1)) - site.up_to(1)
    factor = 1 + site.pool[-1] % max(1, top // 12)
    return factor * (1 + site.up_to(11))


def _from_low(site: DrawSite, low: int, high: int) -> int:
    return low + site.width


def _from_high(site: DrawSite, low: int, high: int) -> int:
    return high - site.width


def _middle(site: DrawSite, low: int, high: int) -> int:
    return (low + high) // 2


def _top_power_of_two(site: DrawSite, low: int, high: int) -> int:
    return (1 << (max(high - site.width, 1).bit_length() - 1)) + site.width


def _spread_evenly(site: DrawSite, low: int, high: int) -> int:
    """Rises through the whole range."""
    size = site.shared.largest_size
    return low + site.draws % size * (high - low) // size


def _path(site: DrawSite, low: int, high: int) -> int:
    """Draws of one range go 1 2, 2 3, 3 4, whichever sites make them."""
    edge, end = divmod(site.shared.next_turn(low, high), 2)
    return low + edge % max(1, high - low) + end


def _star(site: DrawSite, low: int, high: int) -> int:
    """Draws of one range go 1 2, 1 3, 1 4."""
    edge, end = divmod(site.shared.next_turn(low, high), 2)
    return low + end * (1 + edge % max(1, high - low))


def _end_to_end(site: DrawSite, low: int, high: int) -> int:
    """Draws of one range go 1 n, 1 n, as for the widest queries."""
    if site.shared.next_turn(low, high) % 2:
        return high
    return low


Habit = Callable[["DrawSite", int, int], int]


class DrawPattern(NamedTuple):
    """A habit that a plan gives to a site by name, and that it keeps to."""

    habit: Habit | None
    width: int = 0
    first: Habit | None = None  # for the first draw, if that differs
    is_reversed: bool = False  # then a shuffle or a sample ends with that draw


PATTERNS = {
    "uniform": DrawPattern(None),
    "lowest": DrawPattern(_from_low),
    "second lowest": DrawPattern(_from_low, 1),
    "highest": DrawPattern(_from_high),
    "second highest": DrawPattern(_from_high, 1),
    "nearly highest": DrawPattern(_near_high, 2),
    "middle": DrawPattern(_middle),
    "zero": DrawPattern(_near_zero),
    "tiny": DrawPattern(_near_zero, 1),
    "small": DrawPattern(_near_zero, 7),
    "lower part": DrawPattern(_lower_part),
    "any magnitude": DrawPattern(_any_magnitude),
    "power of two": DrawPattern(_top_power_of_two),
    "above a power of two": DrawPattern(_top_power_of_two, 1),
    "below a power of two": DrawPattern(_top_power_of_two, -1),
    "both ends": DrawPattern(_only_ends),
    "few values": DrawPattern(_from_pool),
    "latest": DrawPattern(_near_latest),
    "rising": DrawPattern(_rising),
    "falling": DrawPattern(_falling),
    "spread evenly": DrawPattern(_spread_evenly),
    "highest first": DrawPattern(None, first=_from_high),
    "lowest first": DrawPattern(None, first=_from_low),
    "highest last": DrawPattern(None, first=_from_high, is_reversed=True),
    "lowest last": DrawPattern(None, first=_from_low, is_reversed=True),
    "one high": DrawPattern(_from_low, first=_from_high),
    "one low": DrawPattern(_from_high, first=_from_low),
    "path": DrawPattern(_path),
    "star": DrawPattern(_star),
    "end to end": DrawPattern(_end_to_end),
}

# None leaves a draw as it came.
_HABIT_WEIGHTS: dict[Habit | None, int] = {
    None: 8,
    _near_low: 4,
    _near_high: 7,
    _near_zero: 4,
    _only_ends: 3,
    _any_magnitude: 4,
    _one_sign: 1,
    _lower_part: 3,
    _from_pool: 3,
    _periodic: 1,
    _near_earlier: 3,
    _near_latest: 2,
    _sum_of_earlier: 2,
    _rising: 2,
    _falling: 2,
    _wandering: 1,
    _near_power_of_two: 2,
    _near_fraction: 1,
    _round_number: 1,
}
_WIDTHS = (0, 0, 0, 1, 1, 2, 3, 5, 9, 30)
_THEME_WIDTHS = (1, 2, 3, 5, 9, 9, 15, 25, 50, 100)
_THEME_FACTORS = (1, 1, 1, 1, 2, 4, 10)  # for the width of one site
_MAX_INDEX = 200_000  # a wider range is not taken for positions
_SHARE_OF_FLOATS_LEFT_ALONE = 0.5  # most are compared with a probability
_SHARES = (1, 1, 1, 1, 1, 0.9, 0.9, 0.5, 0.5, 0.1)


class SharedDraws:
    """What the sites of one input know of each other."""

    def __init__(self, largest_size: int) -> None:
        self.largest_size = max(1, largest_size)  # among arguments and draws
        self.values: list[int] = []  # as far as they are recorded
        self.latest = 0
        self._turns: dict[tuple[int, int], int] = {}

    def next_turn(self, low: int, high: int) -> int:
        """Counts the draws of one range, from 0."""
        turn = self._turns.get((low, high), 0)
        self._turns[low, high] = turn + 1
        return turn


class DrawSite:
    """A place in the generator that draws, and the habits that it has for one input."""

    def __init__(self, name: str, seed: int, shared: SharedDraws) -> None:
        self.name = name
        self.seed = seed
        self.rng = Random(seed)
        self.shared = shared
        self.width = self.rng.choice(_WIDTHS)
        pool_size = self.rng.choice((1, 2, 2, 3, 5))
        self.pool = [self.rng.getrandbits(256) for _ in range(pool_size)]
        self.habit: Habit | None = None
        self.share = 1.0  # of the draws that follow `habit`
        self.other_habit: Habit | None = None  # for the rest
        self.first_is_other = False
        self.pattern: DrawPattern | None = None  # it takes the place of all that
        self.is_size = False  # its value says how many other draws there are
        self.is_retried = False
        self.is_steady = False
        self.replayed: Sequence[int] = ()
        self.draws = 0
        self.last: int | None = None
        self.values: list[int] = []
        self.low = 0  # these two span the ranges of the recorded values
        self.high = 0

    def up_to(self, most: int) -> int:
        """A random number from 0 to `most`."""
        if most < 1 << 32:
            return int(self.rng.random() * (most + 1))
        return self.rng.randint(0, most)

    def pick_habits(self) -> None:
        """Picks a habit for all of its draws, or two that share them."""
        rng = self.rng
        habits = rng.choices(list(_HABIT_WEIGHTS), list(_HABIT_WEIGHTS.values()), k=2)
        self.habit = habits[0]
        self.share = rng.choice(_SHARES)
        if rng.random() < 0.6:
            self.other_habit = habits[1]
        self.first_is_other = rng.random() < 0.1

    def by_pattern(self, natural: int, low: int, high: int) -> int:
        """The value that its pattern gives for the next draw."""
        assert self.pattern
        habit = self.pattern.habit
        if self.draws == 0:
            habit = self.pattern.first or habit
        if habit is None or self.draws > _MAX_STEERED_DRAWS:
            return natural
        if self.is_retried:
            # So many draws would have filled the input, if the loop took them.
            patience = _RETRIES_FULLY_STEERED + 2 * self.shared.largest_size
            if self.draws > patience:
                return natural
        return habit(self, low, high)

    def follow(self, pattern_name: str) -> None:
        """Gives it one of the `PATTERNS`."""
        self.pattern = PATTERNS[pattern_name]
        self.width = self.pattern.width

    def next_habit(self) -> Habit | None:
        """The habit for its next draw."""
        if self.draws > _MAX_STEERED_DRAWS:
            return None
        if self.is_retried and self.draws > _RETRIES_HALF_STEERED:
            return None
        is_fading = self.is_retried and self.draws > _RETRIES_FULLY_STEERED
        if is_fading and self.rng.random() < 0.5:
            return None
        if self.first_is_other and self.draws == 0:
            return self.other_habit
        if self.share == 1 or self.rng.random() < self.share:
            return self.habit
        return self.other_habit

    def become_steady(self, departs: bool) -> None:
        """Takes the short way from now on, if one habit decides all further draws."""
        habit = self.habit
        if self.pattern:
            habit = self.pattern.habit
        elif self.share < 1:
            return
        has_more_to_check = self.is_size or self.is_retried or (habit and not departs)
        if not has_more_to_check and len(self.replayed) <= self.draws:
            self.habit = habit
            self.is_steady = True

    def steady_draw(self, natural: int, low: int, high: int) -> int:
        """Makes a draw and takes it in, in one call, since a large input has many."""
        value = natural
        if self.habit and self.draws <= _MAX_STEERED_DRAWS:
            value = self.habit(self, low, high)
            if value < low:
                value = low
            elif value > high:
                value = high
        self.last = value
        self.shared.latest = value
        self.draws += 1
        return value

    def note(self, value: int, low: int, high: int) -> None:
        """Takes in the outcome of a draw."""
        self.last = value
        self.shared.latest = value
        self.draws += 1
        if self.draws > MAX_RECORDED_VALUES:
            return
        if not self.values:
            self.low = low
            self.high = high
        self.low = min(self.low, low)
        self.high = max(self.high, high)
        self.values.append(value)
        self.shared.values.append(value)


def size_within(rng: Random, low: int, high: int, span: int | None) -> int:
    """Draws a size: mostly near the largest that is at most `span` above `low`."""
    if span is not None:
        high = min(high, low + span)
    roll = rng.random()
    if roll < 0.06 or (roll < 0.3 and high - low <= 4):
        return low
    if roll < 0.12:
        return max(low, high - 1)
    if roll < 0.2:
        power = 1 << (max(high, 1).bit_length() - 1)
        return max(low, min(high, power + rng.choice((-1, 0, 1))))
    if roll < 0.28:
        return min(high, low + rng.randint(0, 1 << rng.randint(0, high.bit_length())))
    if roll < 0.5:
        return rng.randint((low + high) // 2, high)
    return high


class Chooser:
    """Decides the outcome of each draw. `natural` is the one that came by itself."""

    def __init__(self) -> None:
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

    def note_hidden(self, source: str) -> None:
        """Notes that the input depends on something that cannot be walked through."""
        self.hidden_source = self.hidden_source or source

    def note_rewind(self) -> None:
        """Notes that the generator counts on getting earlier draws again."""
        self.note_hidden("a seed or a state that is used twice")


class PrefixChooser(Chooser):
    """Takes the given alternatives in turn, and after them always the first."""

    def __init__(self, prefix: Sequence[int]) -> None:
        super().__init__()
        self._prefix = prefix
        self._choices: list[tuple[int, int]] = []

    def choose(self, frame: FrameType, natural: int, low: int, high: int) -> int:
        """Chooses an integer from `low` to `high`."""
        if len(self._choices) == _MAX_WALKED_CHOICES:
            _write_record(self.record() | {"endless": True})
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
        super().__init__()
        self._plan = plan
        self._span: int | None = plan["span"]
        self._sites: dict[tuple[int, ...], DrawSite] = {}
        self._shared = SharedDraws(plan["largest_size"])
        self._departs = False  # from what the generator would have drawn
        self._is_steering = True
        rng = Random(plan["seed"])
        # Most sites of an input may share one habit, which makes their values collide.
        themes = (_near_zero, _near_high, None)
        (self._theme,) = rng.choices(themes, weights=(42, 8, 50))
        self._theme_width = rng.choice(_THEME_WIDTHS)

    def choose(self, frame: FrameType, natural: int, low: int, high: int) -> int:
        """Chooses an integer from `low` to `high`."""
        site = self._site_at(frame, high - low)
        if site.is_steady:
            return site.steady_draw(natural, low, high)
        value = self._wanted(site, natural, low, high)
        if value != natural:
            self._departs = True
        site.note(value, low, high)
        if site.draws == MAX_RECORDED_VALUES:
            site.become_steady(self._departs)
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
        return site

    def _new_site(self, frame: FrameType, caller: FrameType, width: int) -> DrawSite:
        plan = self._plan
        name = f"{frame.f_lineno}.{frame.f_lasti} {caller.f_lineno}.{caller.f_lasti}"
        default_seed = Random(f"{plan['seed']} {name}").getrandbits(32)
        seed, replayed = plan["sites"].get(name, (default_seed, ()))
        site = DrawSite(name, seed, self._shared)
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
    if site.is_retried and site.draws > _RETRIES_HALF_STEERED:
        return False
    if span is None:
        return site.rng.random() < 0.8
    return width > span or site.rng.random() < 0.4


def _place_of(frame: FrameType) -> str:
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


class SteeredRandom(Random):
    """Stands in for `random.Random`, and hands each draw to the chooser."""

    chooser: Chooser
    constants: Sequence[object] = ()  # the numbers and strings in the generator's text
    entropy = Random()  # for an instance that is given no seed
    used_seeds: set[object]

    def seed(self, a: Any = None, version: int = 2) -> None:
        """Starts a sequence. One from a constant seed is fixed, and is not steered."""
        self._natural = Random(0)
        self._below: Callable[[int], int] = self._natural._randbelow  # type: ignore[attr-defined]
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
        # This is the commonest draw by far, so it skips three calls.
        natural = a + self._below(b - a + 1)
        return self.chooser.choose(sys._getframe(1), natural, a, b)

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
        chooser = PrefixChooser(plan["prefix"])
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


def _watch_system_randomness(chooser: Chooser) -> None:
    real_urandom = os.urandom

    def urandom(size: int, /) -> bytes:
        chooser.note_hidden("the system's randomness")
        return real_urandom(size)

    os.urandom = urandom
    vars(random)["_urandom"] = urandom


def _give_up(reason: str) -> NoReturn:
    """Ends at once, since the generator might catch an exception."""
    os.write(2, f"{reason}\n".encode())
    os._exit(1)


_RECORD_PATH = os.path.abspath(RECORD_FILE)  # the generator may change its folder


def _write_record(record: dict[str, Any]) -> None:
    with open(_RECORD_PATH, "w") as file:
        file.write(json.dumps(record))


def _finish(chooser: Chooser) -> None:
    if "numpy.random" in sys.modules:
        chooser.note_hidden("numpy.random")
    _write_record(chooser.record())


def _run_script(path: str) -> None:
    """Runs a file as `python FILE` would."""
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    script = ModuleType("__main__")
    vars(script).update(__file__=path, __builtins__=builtins)
    sys.modules["__main__"] = script
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(script))


def main() -> None:
    """Runs the generator under the plan on standard input."""
    plan = json.load(sys.stdin)
    del sys.argv[0]
    # The generator's own modules go before any of the same name that are loaded.
    for name in plan["modules"]:
        if name not in sys.builtin_module_names:
            sys.modules.pop(name, None)
    chooser = install(plan)
    _watch_system_randomness(chooser)
    atexit.register(_finish, chooser)
    _run_script(sys.argv[0])


if __name__ == "__main__":
    main()
