"""Draws generator calls from templates, and varies the arguments of a call.

A template is a call whose arguments may hold ranges, `n=1..100` or `p=0.1..0.9`,
and choices, `kind=path|star`. The same seed always gives the same calls.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import count
from random import Random

from harness.model.problem import FolderOrigin, PackageOrigin, Problem
from harness.model.test_set import GeneratedData
from harness.records import NamedTuple

_ROUNDS_PER_DOUBLING = 12
_ROUNDS_TO_LARGEST_SIZE = 100  # at most, however wide the ranges are
_MAX_IDLE_ROUNDS = 2000
_MAX_TRIES = 20
_UNLIMITED_SPAN = 1 << 256
_EXTRA_DECIMALS = 2  # of a float that is drawn, beyond those of its range's ends

_RANGE = re.compile(r"(?<![\d.])(-?\d+)\.\.(-?\d+)(?![\d.])")
_FLOAT = r"-?\d+(?:\.\d+)?(?:[eE]-?\d{1,2})?"
_FLOAT_RANGE = re.compile(rf"({_FLOAT})\.\.({_FLOAT})")
# A number on its own, or straight after a short option, as in -n5.
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,30}(?![\w.])|(?<=^-[A-Za-z])\d{1,30}$")
_POSITIVE_VALUE = re.compile(r"(^|=)([1-9]\d*)$")
_OPTION = re.compile(r"--?[A-Za-z][A-Za-z_-]*")


# Picks an integer from a range, given the name of its argument and its ends.
IntegerPicker = Callable[[str, int, int], int]


class CallTemplate(NamedTuple):
    """A generator call with ranges and choices, from which real calls are drawn."""

    call: GeneratedData
    # It is scaled down from a case's call, so the generator may refuse some sizes.
    guessed: bool
    # The generator may pick its own seed, so the same call is worth making again.
    repeatable: bool = False


class RangedArgument(NamedTuple):
    """An integer argument of a call, and the least that a template allows for it."""

    call: GeneratedData
    position: int
    value: int
    low: int

    def call_with(self, value: int) -> GeneratedData:
        """The call with another value for this argument."""
        args = list(self.call.args)
        name, equals, _ = args[self.position].rpartition("=")
        args[self.position] = f"{name}{equals}{value}"
        return self.call._replace(args=tuple(args))


def templates_of(problem: Problem) -> list[CallTemplate]:
    """The calls under `stress:`, and guesses for each generator that is not there."""
    stated_calls = problem.tools.stress
    example_calls = [
        case.input
        for case in problem.tests.cases.values()
        if isinstance(case.input, GeneratedData)
    ]
    if isinstance(problem.origin, PackageOrigin):
        # A package has no ranges: its calls are those that made its tests.
        example_calls += stated_calls
        stated_calls = ()

    repeatable = isinstance(problem.origin, FolderOrigin)
    templates = [
        CallTemplate(call, guessed=False, repeatable=repeatable)
        for call in stated_calls
    ]
    stated_generators = {call.generator for call in stated_calls}
    for generator, _ in problem.tools.generators:
        if generator not in stated_generators:
            templates += _guessed_templates(generator, example_calls)
    return templates


def _guessed_templates(
    generator: str, example_calls: Sequence[GeneratedData]
) -> list[CallTemplate]:
    own_calls = [call for call in example_calls if call.generator == generator]
    if not own_calls:
        own_calls = [GeneratedData(generator, ())]
    distinct = dict.fromkeys(map(_with_ranges, own_calls))
    return [CallTemplate(call, guessed=True) for call in distinct]


def _with_ranges(call: GeneratedData) -> GeneratedData:
    """Turns `n=50` into `n=1..50`, and drops the seed."""
    args = []
    for arg in call.args:
        if call.word_for_word or not arg.startswith("seed="):
            args.append(_POSITIVE_VALUE.sub(r"\g<1>1..\2", arg))
    return call._replace(args=tuple(args))


def draw_calls(templates: Sequence[CallTemplate], seed: int) -> Iterator[GeneratedData]:
    """Draws from every template in turn, with small sizes first.

    It ends only if every call is passed word for word, and no new one turns up.
    """
    rng = Random(seed)
    widest_bits = max(2, _widest_range(templates).bit_length())
    bits_per_round = max(
        1 / _ROUNDS_PER_DOUBLING, widest_bits / _ROUNDS_TO_LARGEST_SIZE
    )
    used_up: set[GeneratedData] = set()
    last_useful_round = 0
    for round_number in count():
        if round_number - last_useful_round > _MAX_IDLE_ROUNDS:
            return
        for template in templates:
            bits = 1 + round_number * bits_per_round
            if bits >= widest_bits:
                bits = rng.uniform(2, widest_bits + 1)
            call = _draw_call(template.call, rng, span=int(2**bits))
            if call in used_up:
                continue
            if call.word_for_word and not template.repeatable:
                used_up.add(call)
            last_useful_round = round_number
            yield call


def any_call(template: GeneratedData, rng: Random) -> GeneratedData:
    """Draws one call, of any size that the template's ranges allow."""
    return _draw_call(template, rng, _UNLIMITED_SPAN)


def _widest_range(templates: Sequence[CallTemplate]) -> int:
    widths = [
        int(high) - int(low)
        for template in templates
        for low, high in _RANGE.findall(str(template.call))
    ]
    return max(widths, default=1)


def _draw_call(template: GeneratedData, rng: Random, span: int) -> GeneratedData:
    """Draws a call whose numbers are at most `span` above their ranges' low ends."""
    return call_with(template, rng, _picker_within(rng, span))


def call_with(
    template: GeneratedData, rng: Random, pick: IntegerPicker
) -> GeneratedData:
    """Draws a call, and leaves its ranges of integers to `pick`."""
    drawn_args = [_draw_argument(arg, rng, pick) for arg in template.args]
    seed = _random_seed(rng)
    if not template.word_for_word:
        return template._replace(args=(*drawn_args, f"seed={seed}"))
    args = []
    for written, drawn in zip(template.args, drawn_args, strict=True):
        # The empty choice of `-sorted|` leaves the word out.
        if drawn or not written:
            args.append(drawn.replace("{seed}", seed))
    return template._replace(args=tuple(args))


def _picker_within(rng: Random, span: int) -> IntegerPicker:
    def pick(name: str, low: int, high: int) -> int:
        high = min(high, low + span)
        # Faults gather at the ends of a range.
        uniform = [rng.randint(low, high) for _ in range(7)]
        return rng.choice([low, high, high, *uniform])

    return pick


def _draw_argument(arg: str, rng: Random, pick: IntegerPicker) -> str:
    name, equals, choices = arg.rpartition("=")
    value = rng.choice(choices.split("|"))
    bounds = _RANGE.fullmatch(value)
    float_bounds = _FLOAT_RANGE.fullmatch(value)
    if bounds:
        low, high = sorted(map(int, bounds.groups()))
        value = str(pick(name, low, high))
    elif float_bounds:
        start, end = sorted(map(Decimal, float_bounds.groups()))
        value = _draw_float(start, end, rng)
    return f"{name}{equals}{value}"


def _draw_float(low: Decimal, high: Decimal, rng: Random) -> str:
    places = max(len(f"{end:f}".partition(".")[2]) for end in (low, high))
    places += _EXTRA_DECIMALS
    pick = _picker_within(rng, _UNLIMITED_SPAN)
    steps = pick("", int(low.scaleb(places)), int(high.scaleb(places)))
    return f"{Decimal(steps).scaleb(-places).normalize():f}"


def integer_ranges(template: GeneratedData) -> Iterator[tuple[str, int, int]]:
    """Each range of integers in a template: its argument's name, and its ends."""
    for arg in template.args:
        name, _, choices = arg.rpartition("=")
        for bounds in map(_RANGE.fullmatch, choices.split("|")):
            if bounds:
                low, high = sorted(map(int, bounds.groups()))
                yield name, low, high


def lowerable_arguments(
    call: GeneratedData, templates: Sequence[CallTemplate]
) -> Iterator[RangedArgument]:
    """The arguments of a call that lie above the low end of their ranges."""
    lows: dict[int, int] = {}
    for template in templates:
        if template.call.generator != call.generator:
            continue
        written = dict(
            zip(_roles_of(template.call.args), template.call.args, strict=True)
        )
        for position, role in enumerate(_roles_of(call.args)):
            only_it = template.call._replace(args=(written.get(role, ""),))
            value = call.args[position].rpartition("=")[2]
            for _, low, high in integer_ranges(only_it):
                if _NUMBER.fullmatch(value) and low < int(value) <= high:
                    # Only what every template allows is sure to suit the others.
                    lows[position] = max(low, lows.get(position, low))
    for position, low in lows.items():
        value = call.args[position].rpartition("=")[2]
        yield RangedArgument(call, position, int(value), low)


def _random_seed(rng: Random) -> str:
    return str(rng.randrange(10**9))


def varied(
    call: GeneratedData,
    examples: Sequence[GeneratedData],
    rng: Random,
    beyond_examples: bool = True,
) -> GeneratedData:
    """Changes an argument or two of a call.

    The `examples`, calls or templates, show what the arguments may be. Only a
    validator can vouch for the values that `beyond_examples` allows.
    """
    related = [other for other in examples if other.generator == call.generator]
    vary = _vary_named_argument
    if call.word_for_word:
        vary = _vary_word
    for _ in range(_MAX_TRIES):
        changed = call
        for _ in range(rng.choice([1, 1, 1, 2])):
            changed = vary(changed, related, rng, beyond_examples)
        if changed != call:
            return changed
    return call


def _vary_named_argument(
    call: GeneratedData,
    related: list[GeneratedData],
    rng: Random,
    beyond_examples: bool,
) -> GeneratedData:
    """Changes a `name=value` argument, or adds one that only other calls have."""
    examples: dict[str, list[str]] = {}
    for other in (call, *related):
        for arg in other.args:
            name, equals, value = arg.partition("=")
            if equals and name != "seed":
                examples.setdefault(name, []).append(value)
    own_values = dict(arg.split("=", 1) for arg in call.args if "=" in arg)

    name = rng.choice([*own_values, *own_values, *examples, "seed"])
    if name == "seed":
        value = _random_seed(rng)
    elif name in own_values:
        value = _vary_value(own_values[name], examples[name], rng, beyond_examples)
    else:
        value = _draw_example(examples[name], rng)

    args = list(call.args)
    for position, arg in enumerate(args):
        if arg.startswith(f"{name}="):
            args[position] = f"{name}={value}"
    if name not in own_values:
        args.append(f"{name}={value}")
    return call._replace(args=tuple(args))


def _vary_word(
    call: GeneratedData,
    related: list[GeneratedData],
    rng: Random,
    beyond_examples: bool,
) -> GeneratedData:
    """Changes one word, by the example of the words with its role in other calls."""
    if not call.args:
        return call
    position = rng.randrange(len(call.args))
    name, equals, value = call.args[position].rpartition("=")
    role = _roles_of(call.args)[position]
    examples = [value]
    for other in related:
        for arg, other_role in zip(other.args, _roles_of(other.args), strict=True):
            if other_role == role:
                examples.append(arg.rpartition("=")[2])

    value = _vary_value(value, examples, rng, beyond_examples)
    args = list(call.args)
    if name or value:
        args[position] = f"{name}{equals}{value}"
    else:
        del args[position]
    return call._replace(args=tuple(args))


def _roles_of(args: Sequence[str]) -> list[str]:
    """What each word stands for: its name, the option before it, or its position."""
    roles = []
    positions = count()
    previous = ""
    for arg in args:
        option = _OPTION.match(arg)
        if "=" in arg:
            roles.append(arg.rpartition("=")[0] + "=")
        elif option:
            roles.append(option[0])
        elif _OPTION.fullmatch(previous):
            roles.append(f"{previous} ")
        else:
            roles.append(str(next(positions)))
        previous = arg
    return roles


def _draw_example(examples: list[str], rng: Random) -> str:
    value = _draw_argument(
        rng.choice(examples), rng, _picker_within(rng, _UNLIMITED_SPAN)
    )
    return value.replace("{seed}", _random_seed(rng))


def _vary_value(
    value: str, examples: list[str], rng: Random, beyond_examples: bool
) -> str:
    """Draws one of the examples, or moves a number in the value."""
    numbers = list(_NUMBER.finditer(value))
    has_range = any(_RANGE.search(example) for example in examples)
    is_seed = "{seed}" in "".join(examples)
    is_float = any("." in example.replace("..", "") for example in examples)
    may_move = numbers and (has_range or beyond_examples) and not (is_seed or is_float)
    if not may_move or rng.random() < 0.3:
        return _draw_example(examples, rng)

    number = rng.choice(numbers)
    old = int(number[0])
    known = [old]
    for example in examples:
        known += map(int, _NUMBER.findall(example.replace("..", " ")))
    low = min(known)
    high = max(known)
    step = rng.randint(1, 1 + (max(high - low, abs(old)) >> rng.randrange(8)))
    new = rng.choice(
        [old + 1, old - 1, old + step, old - step, old * 2, old // 2, low, high]
    )
    # A range is binding. Plain values are examples, and the limit may lie beyond them.
    if has_range or rng.random() < 0.5:
        new = max(low, min(high, new))
    # It is never more negative than an example.
    new = max(new, min(low, 0))
    return f"{value[: number.start()]}{new}{value[number.end() :]}"
