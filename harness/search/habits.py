"""The habits that the places in a generator follow when they draw.

It runs in the generator's interpreter, so it needs only the standard library.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import floor, isqrt
from random import Random
from types import CodeType
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

MAX_RECORDED_VALUES = 2000  # of one site
FLOAT_STEPS = 1 << 53  # `random()` gives a multiple of one over this

# A loop that draws until it is content might never be, under a habit. So there habits
# hold for the first few draws, then for half of the draws, and then no longer.
_RETRIES_FULLY_STEERED = 30
RETRIES_HALF_STEERED = 1000
MAX_STEERED_DRAWS = 1_000_000  # of any site


Habit = Callable[["DrawSite", int, int], int]


# Habits. Each gives a value for a site's next draw, which is then moved into its range.
# The first three make half of all draws, so they do without `min` where they can.


def _near_low(site: DrawSite, low: int, high: int) -> int:
    if high - low > site.width:
        return low + site.up_to(site.width)
    return low + site.up_to(high - low)


def _near_high(site: DrawSite, low: int, high: int) -> int:
    if high - low > site.width:
        return high - site.up_to(site.width)
    return high - site.up_to(high - low)


def _near_zero(site: DrawSite, low: int, high: int) -> int:
    if low >= 0:
        return _near_low(site, low, high)
    if high <= 0:
        return _near_high(site, low, high)
    width = site.width
    if low <= -width and width <= high:
        return site.up_to(2 * width) - width
    low = max(low, -width)
    return low + site.up_to(min(high, width) - low)


def _only_ends(site: DrawSite, low: int, high: int) -> int:
    if site.random() < 0.5:
        return low
    return high


def _any_magnitude(site: DrawSite, low: int, high: int) -> int:
    distance = site.up_to(1 << site.up_to((high - low).bit_length()))
    if low < 0 < high:
        return site.one_of((distance, -distance))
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
    return low + site.one_of(site.pool) % (high - low + 1)


def _periodic(site: DrawSite, low: int, high: int) -> int:
    return low + site.pool[site.draws % len(site.pool)] % (high - low + 1)


def _near_earlier(site: DrawSite, low: int, high: int) -> int:
    """An earlier value of any site, or one beside it."""
    value = site.one_of(site.shared.values or [low]) + site.one_of((0, 0, 0, 1, -1))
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
    if site.random() < 0.25:
        value = abs(earlier[start] - site.one_of(earlier))
    else:
        value = sum(earlier[start : start + site.one_of((2, 2, 3, 20))])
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
    parts = site.one_of((2, 2, 2, 3, 4, 8))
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


def _mountain(site: DrawSite, low: int, high: int) -> int:
    """Rises through the whole range, and falls again."""
    size = site.shared.largest_size
    position = site.draws % size
    return low + 2 * min(position, size - position) * (high - low) // size


def _valley(site: DrawSite, low: int, high: int) -> int:
    return low + high - _mountain(site, low, high)


def _two_halves(site: DrawSite, low: int, high: int) -> int:
    size = site.shared.largest_size
    if 2 * (site.draws % size) < size:
        return low
    return high


def _high_at_the_end(site: DrawSite, low: int, high: int) -> int:
    """As in aaaab, where a scan from each position fails as late as it can."""
    if (site.draws + 1) % site.shared.largest_size == 0:
        return high
    return low


def _low_at_the_end(site: DrawSite, low: int, high: int) -> int:
    return low + high - _high_at_the_end(site, low, high)


def _near_square(site: DrawSite, low: int, high: int) -> int:
    """A large square or a number beside it, whose root a float gets wrong."""
    root = isqrt(max(high, 0))
    root -= site.up_to(root // 2)
    return root * root + site.up_to(2) - 1


def _assorted(site: DrawSite, low: int, high: int) -> int:
    """Another kind of edge value each time, as for many tests in one input."""
    kinds = (
        _near_low,
        _near_high,
        _near_zero,
        _near_latest,
        _near_power_of_two,
        _near_square,
        _any_magnitude,
    )
    return site.rng.choice(kinds)(site, low, high)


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
    "beside the latest": DrawPattern(_near_latest, 2),
    "a few": DrawPattern(_from_low, 5),
    "rising": DrawPattern(_rising),
    "falling": DrawPattern(_falling),
    "spread evenly": DrawPattern(_spread_evenly),
    "highest first": DrawPattern(None, first=_from_high),
    "lowest first": DrawPattern(None, first=_from_low),
    "highest last": DrawPattern(None, first=_from_high, is_reversed=True),
    "lowest last": DrawPattern(None, first=_from_low, is_reversed=True),
    "one high": DrawPattern(_from_low, first=_from_high),
    "one low": DrawPattern(_from_high, first=_from_low),
    "high at the end": DrawPattern(_high_at_the_end),
    "low at the end": DrawPattern(_low_at_the_end),
    "two halves": DrawPattern(_two_halves),
    "mountain": DrawPattern(_mountain),
    "valley": DrawPattern(_valley),
    "periodic": DrawPattern(_periodic),
    "beside a square": DrawPattern(_near_square),
    "assorted": DrawPattern(_assorted, 1),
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
# Most sites of an input may share one habit, which makes their values collide.
THEME_WEIGHTS: dict[Habit | None, int] = {_near_zero: 42, _near_high: 8, None: 50}
_WIDTHS = (0, 0, 0, 1, 1, 2, 3, 5, 9, 30)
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
        # A method of `Random` takes longer to look up than to run.
        self.random = self.rng.random
        self._random_bits = self.rng.getrandbits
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
        self.is_steady = False  # its draws are past being recorded, replayed or checked
        self.code: CodeType | None = None  # of the function that draws
        self.caller_code: CodeType | None = None
        self.caller_offset = 0
        self.replayed: Sequence[int] = ()
        self.draws = 0
        self.last: int | None = None
        self.values: list[int] = []
        self.low = 0  # these two span the ranges of the recorded values
        self.high = 0

    def up_to(self, most: int) -> int:
        """A random number from 0 to `most`."""
        if most < 1 << 32:
            return floor(self.random() * (most + 1))
        return self.rng.randint(0, most)

    def one_of(self, items: Sequence[Item]) -> Item:
        """A random item, as by `rng.choice`, which takes twice as long."""
        count = len(items)
        index = count
        while index >= count:
            index = self._random_bits(count.bit_length())
        return items[index]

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
        if habit is None or self.draws > MAX_STEERED_DRAWS:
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
        if self.draws > MAX_STEERED_DRAWS:
            return None
        if self.is_retried and self.draws > RETRIES_HALF_STEERED:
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
        """Takes the short way from now on, if its habits alone decide further draws.

        `departs` says that the input is already known to differ from the natural one.
        """
        if self.is_size or self.draws < len(self.replayed):
            return
        if self.pattern and self.is_retried:
            return
        if self.pattern:
            self.habit = self.pattern.habit
        if self.is_retried:  # its habits have faded
            self.habit = None
        if self.pattern or self.is_retried or not (self.habit or self.other_habit):
            self.share = 1
            self.other_habit = None
        self.is_steady = departs or not (self.habit or self.other_habit)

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
        if low < self.low:
            self.low = low
        if high > self.high:
            self.high = high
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
