"""Describes any input by the things that wrong solutions trip over.

Nothing here knows a problem's format. The first line is taken for parameters, and the
lines and columns below it for lists. A wrong guess only makes two inputs look unlike.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations
from operator import eq, gt, lt, sub

from harness.records import NamedTuple
from harness.search.rows import Row, Rows, is_number, without_pins

MAX_BYTES_READ = 4 << 20
QUERIES = "number of queries"
ANSWER = "answer"
ANSWER_LINES = "number of answers"
PARAMETER_NAMES = ("first number", "second number", "third number", "fourth number")
ALL_DATA = "the data"

_MAX_COLUMNS = 4
_MAX_EXACT_VALUE = 3
_VALUES_SAMPLED = 2000
_MIN_VARIED_VALUES = 6
_MIN_VALUES_OF_A_SHAPE = 9
_FEW = 6  # one in so many
_SHORT_PERIODS = (2, 3, 5)
_ANSWER_BYTES_KEPT = 40
_FRACTION = re.compile(rb"\.(?<=\d\.)\d+")
# Tokens of these bytes alone are integers, unless one is a word of digits.
_INTEGER_BYTES = b"0123456789- "
_LEADING_ZERO = re.compile(rb" 0\d")
_MAX_INTEGER_LENGTH = 19

Trait = tuple[object, ...]


class InputProfile(NamedTuple):
    """What an input is like."""

    traits: frozenset[Trait]
    coincidences: frozenset[Trait]  # such as a number that is beside another
    measures: dict[str, int]  # by a name that can follow "the largest"
    parameters: tuple[int, ...]
    values: int  # how many there are besides the parameters
    spread: int  # from the least of them to the greatest
    disorder: float  # from 0 to 1: how far it is from sorted, all alike, or trivial
    answer: bytes  # its start


def profile_of(
    data: bytes, answer: bytes, queries: int | None, last_message: bytes = b""
) -> InputProfile:
    """Describes an input.

    For a dialogue, `answer` is what the interactor sent, and `last_message` the last
    line of the solution.
    """
    text = _FRACTION.sub(b"", without_pins(data))
    rows = list(map(bytes.split, text.splitlines()))
    parameters: list[int] = []
    if rows and len(rows[0]) <= len(PARAMETER_NAMES) and all(map(is_number, rows[0])):
        parameters = list(map(int, rows.pop(0)))
    lists = _lists_in(rows)
    measures = dict(zip(PARAMETER_NAMES, parameters, strict=False))
    numbers = dict(measures)
    if len(rows) > 1 and len(rows[-1]) == 1 and is_number(rows[-1][0]):
        numbers["last line"] = int(rows[-1][0])

    # It tells where the secret lay, even if the input does not.
    for number, token in enumerate(filter(is_number, last_message.split()[:3])):
        numbers[f"guess {number}"] = int(token)

    answer_tokens = _FRACTION.sub(b"", answer).split()
    replies = _values_of(answer_tokens)
    if queries is not None:
        replies = list(map(_as_one_value, answer_tokens))
        measures[QUERIES] = queries
    elif replies:
        numbers[ANSWER] = replies[0]
        if is_number(answer_tokens[0]):
            measures[ANSWER] = max(replies)
        measures |= _count_of_answers(answer)
    measures_of_lists = _measures_of(lists)
    measures |= measures_of_lists
    all_values = lists.get(ALL_DATA, [])
    measures["total change in the data"] = _total_change(all_values)

    traits = set(_traits_of(numbers, lists))
    if len(replies) > 1:
        traits.update(("replies", trait) for trait in _list_traits(replies))
    if len(rows) > 2:
        traits.add(("repeated line", len(set(map(tuple, rows))) < len(rows)))
    disorder = sum(map(_disorder_of, lists.values())) / max(1, len(lists))
    if len(replies) == 1 and replies[0] in measures_of_lists.values():
        disorder /= 2  # it was right to take everything, or only the best
    return InputProfile(
        traits=frozenset(traits),
        coincidences=frozenset(_coincidences_of(numbers, measures_of_lists)),
        measures=measures,
        parameters=tuple(parameters),
        values=len(all_values),
        spread=max(all_values, default=0) - min(all_values, default=0),
        disorder=disorder,
        answer=answer[:_ANSWER_BYTES_KEPT],
    )


def _measures_of(lists: dict[str, list[int]]) -> dict[str, int]:
    measures = {}
    for name, values in lists.items():
        measures[f"maximum of {name}"] = max(values)
        measures[f"minimum of {name}"] = min(values)
        measures[f"sum of {name}"] = sum(values)
    return measures


def _count_of_answers(answer: bytes) -> dict[str, int]:
    """Nothing if the lines are all alike, since they then tell no more than one."""
    lines = answer.splitlines()
    if len(set(lines)) < 2:
        return {}
    return {ANSWER_LINES: len(lines)}


def _total_change(values: list[int]) -> int:
    """It is highest where values leap from end to end, and differences overflow."""
    return sum(map(abs, map(sub, values, values[1:])))


def _as_one_value(reply: bytes) -> int:
    """A reply such as "higher" is no list of characters."""
    if is_number(reply):
        return int(reply)
    return sum(reply)


def _disorder_of(values: list[int]) -> float:
    """Half for often going up and often down, and half for having varied values."""
    start = values[:_VALUES_SAMPLED]
    is_mixed = 5 * min(_rises_and_falls(start)) >= len(start) - 1
    is_varied = len(set(start)) >= min(len(start), _MIN_VARIED_VALUES)
    return (is_mixed + is_varied) / 2


def _rises_and_falls(values: Sequence[int]) -> tuple[int, int]:
    following = values[1:]
    return sum(map(lt, values, following)), sum(map(gt, values, following))


def _lists_in(rows: Rows) -> dict[str, list[int]]:
    """All the values, the first two lines of several, and the columns of a table."""
    lists = {ALL_DATA: _values_of(list(chain.from_iterable(rows)))}
    if len(rows) > 1:
        ((width, count),) = Counter(map(len, rows)).most_common(1)
        is_table = count > 1 and width <= _MAX_COLUMNS
        for number, row in enumerate(rows[:2], 1):
            if len(rows) <= _MAX_COLUMNS or len(row) != width:
                lists[f"data line {number}"] = _values_of(row)
        if is_table and width > 1:
            table = [row for row in rows if len(row) == width]
            for number, column in enumerate(zip(*table, strict=True), 1):
                lists[f"column {number}"] = _values_of(list(column))
    return {name: values for name, values in lists.items() if values}


def _values_of(tokens: Row) -> list[int]:
    """Each integer, and the code of each character of any other word."""
    if _may_all_be_integers(tokens):
        with suppress(ValueError):
            return list(map(int, tokens))
    values: list[int] = []
    for token in tokens:
        has_leading_zero = len(token) > 1 and token[:1] == b"0"
        is_bit_string = len(token) > _MAX_INTEGER_LENGTH or has_leading_zero
        if is_number(token) and not is_bit_string:
            values.append(int(token))
        else:
            values += token
    return values


def _may_all_be_integers(tokens: Row) -> bool:
    """A quick test, which spares a long list the look at each of its tokens."""
    text = b" " + b" ".join(tokens)
    if text.translate(None, _INTEGER_BYTES) or _LEADING_ZERO.search(text):
        return False
    return max(map(len, tokens), default=0) <= _MAX_INTEGER_LENGTH


def _traits_of(numbers: dict[str, int], lists: dict[str, list[int]]) -> Iterator[Trait]:
    for name, value in numbers.items():
        for trait in _number_traits(value):
            yield name, trait
    for (name, value), (other_name, other) in combinations(numbers.items(), 2):
        yield name, other_name, _relation(value, other)

    for name, values in lists.items():
        for trait in _list_traits(values):
            yield name, trait
        landmarks = {"min": min(values), "max": max(values), "sum": sum(values)}
        landmarks["min and max"] = landmarks["min"] + landmarks["max"]
        for number_name, number in numbers.items():
            yield name, number_name, "holds", number in values
            for landmark, value in landmarks.items():
                yield name, number_name, landmark, (number > value) - (number < value)

    parts = {name: values for name, values in lists.items() if name != ALL_DATA}
    for (name, values), (other_name, others) in combinations(parts.items(), 2):
        yield name, other_name, "overlap", not set(values).isdisjoint(others)
        matches = sum(map(eq, values, others))
        yield name, other_name, "matches", matches > 0, matches == len(values)


def _coincidences_of(
    numbers: dict[str, int], measures_of_lists: dict[str, int]
) -> Iterator[Trait]:
    """The equalities that a wrong bound or comparison needs, and that chance avoids."""
    for name, value in numbers.items():
        if abs(value) < _MAX_EXACT_VALUE:
            yield name, "is", value
            continue
        for other_name, other in (numbers | measures_of_lists).items():
            if other_name == name:
                continue
            if other == value or (other_name in numbers and other == value - 1):
                yield name, other_name, value - other
            elif other_name in numbers and abs(2 * other - value) <= 1:
                yield name, other_name, "half"
            elif other_name in numbers and other != 0 and other % value == 0:
                yield name, other_name, "divides"


def _number_traits(value: int) -> Iterator[Trait]:
    if abs(value) <= _MAX_EXACT_VALUE:
        yield "is", value
        return
    yield "magnitude", value < 0, value.bit_length() // 4
    yield "parity", value % 2
    for offset in (-1, 0, 1):
        if (value + offset).bit_count() == 1:
            yield "beside a power of two", offset


def _relation(value: int, other: int) -> Trait:
    if abs(value - other) <= 2:
        return "differs by", value - other
    smaller, larger = sorted((abs(value), abs(other)))
    if abs(2 * smaller - larger) <= 2:
        return "half", value < other, 2 * smaller - larger
    return "apart", value < other, min(4, 5 * smaller // larger)


def _list_traits(values: Sequence[int]) -> Iterator[Trait]:
    least = min(values)
    most = max(values)
    yield "signs", (least > 0) - (least < 0), (most > 0) - (most < 0)
    yield "magnitude", max(most, -least).bit_length() // 5
    yield "has zero", 0 in values
    yield "length", min(len(values), 4)
    if len(values) == 1:
        return
    distinct = len(set(values))
    yield "distinct values", min(distinct, 4)
    if distinct == 1:
        return
    yield "repeats", distinct < len(values), 2 * distinct < len(values)
    yield "spread", min(4, (most - least).bit_length() // 3)
    yield "tied ends", values.count(least) > 1, values.count(most) > 1
    yield "first", values[0] == least, values[0] == most
    yield "last", values[-1] == least, values[-1] == most
    rises, falls = _rises_and_falls(values)
    yield "steps", rises > 0, falls > 0, rises + falls < len(values) - 1
    if len(values) >= _MIN_VALUES_OF_A_SHAPE:
        yield from _shape_traits(values, rises, falls)


def _shape_traits(values: Sequence[int], rises: int, falls: int) -> Iterator[Trait]:
    """The shapes that chance never gives a long list. A shortcut may take one amiss."""
    if 0 < _FEW * min(rises, falls) <= rises + falls:
        yield "nearly sorted", rises > falls
    if _FEW * (rises + falls) <= len(values):
        yield ("long runs",)
    middle = len(values) // 2
    first_rises, first_falls = _rises_and_falls(values[:middle][:_VALUES_SAMPLED])
    last_rises, last_falls = _rises_and_falls(values[middle + 1 :][-_VALUES_SAMPLED:])
    if first_falls == last_rises == 0 < min(first_rises, last_falls):
        yield ("mountain",)
    if first_rises == last_falls == 0 < min(first_falls, last_rises):
        yield ("valley",)
    if values == values[::-1]:
        yield ("palindrome",)
    start = values[:_VALUES_SAMPLED]
    if any(start[period:] == start[:-period] for period in _SHORT_PERIODS):
        yield ("periodic",)
