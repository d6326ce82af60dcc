"""The adversary. A strategy picks one legal action of a kind against the solution's H.

To add one, write a function like those below and mark it with @strategy. Its name then
works in test cases.

A request is ambiguous if it fits both types: an action on rows gives it, and so does
one on columns. The crossing lines of an action on rows are the columns, and vice versa.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice, permutations
from operator import ne, xor
from random import Random

from extremes import GOALS, WHOLE_GOALS, best_ambiguous, climb
from matrix import BIT_COUNTS, EDITS, SIZE, Action, Matrix, Order, transpose

Strategy = Callable[[Matrix, Random, int], Action]
STRATEGIES: dict[str, Strategy] = {}

ORDERS = list(permutations(range(SIZE)))
IDENTITY = ORDERS[0]
NO_EDITS = (0,) * SIZE

_FLIPS = EDITS[1:]  # the edits that change a cell
_ORDERS_TRIED = 60
_TRIES_PER_ORDER = 4
_EDITS_TRIED = 20


def strategy(function: Strategy) -> Strategy:
    """Registers a strategy under its function's name."""
    STRATEGIES[function.__name__] = function
    return function


@strategy
def random(h: Matrix, rng: Random, kind: int) -> Action:
    """Any order and any edits."""
    return Action(kind, rng.choice(ORDERS), rng.choices(EDITS, k=SIZE))


@strategy
def unedited(h: Matrix, rng: Random, kind: int) -> Action:
    """Only the order changes."""
    return Action(kind, rng.choice(ORDERS), NO_EDITS)


@strategy
def one_edit(h: Matrix, rng: Random, kind: int) -> Action:
    """One cell is flipped."""
    order = rng.choice(ORDERS)
    edits = (rng.choice(_FLIPS), *NO_EDITS[1:])
    return Action(kind, order, rng.sample(edits, SIZE))


@strategy
def all_edited(h: Matrix, rng: Random, kind: int) -> Action:
    """Every line has an edit."""
    return Action(kind, rng.choice(ORDERS), rng.choices(_FLIPS, k=SIZE))


@strategy
def stripe(h: Matrix, rng: Random, kind: int) -> Action:
    """Every line has an edit in the same position."""
    return Action(kind, rng.choice(ORDERS), (rng.choice(_FLIPS),) * SIZE)


@strategy
def in_place(h: Matrix, rng: Random, kind: int) -> Action:
    """Edits, with every line left where it is."""
    return Action(kind, IDENTITY, rng.choices(EDITS, k=SIZE))


@strategy
def repeat(h: Matrix, rng: Random, kind: int) -> Action:
    """The last request again."""
    if not h.asked:
        return random(h, rng, kind)
    return h.asked[-1]


@strategy
def recall(h: Matrix, rng: Random, kind: int) -> Action:
    """Some earlier request again."""
    if not h.asked:
        return random(h, rng, kind)
    return rng.choice(h.asked)


@strategy
def swapped(h: Matrix, rng: Random, kind: int) -> Action:
    """The last request, with two of its lines swapped."""
    last = repeat(h, rng, kind)
    first, second = rng.sample(IDENTITY, 2)
    order = list(last.order)
    edits = list(last.edits)
    order[first], order[second] = order[second], order[first]
    edits[first], edits[second] = edits[second], edits[first]
    return Action(last.kind, order, edits)


@strategy
def close(h: Matrix, rng: Random, kind: int) -> Action:
    """Edits two of the closest lines towards each other.

    Within distance 2 they meet, and no reply is right.
    """
    pairs = h.pairs(kind)
    least_distance = pairs[0][0]
    _, first, second = rng.choice([pair for pair in pairs if pair[0] == least_distance])
    difference = h.lines[kind][first] ^ h.lines[kind][second]
    flips = [flip for flip in _FLIPS if flip & difference]
    first_edit, second_edit, *_ = [*rng.sample(flips, len(flips)), 0, 0]

    order = rng.choice(ORDERS)
    edits = [rng.choice(EDITS) for _ in order]
    edits[order.index(first)] = first_edit
    edits[order.index(second)] = second_edit
    return Action(kind, order, edits)


@strategy
def ambiguous(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types."""
    return _find_ambiguous(h, rng, kind, lambda action, other: True)


@strategy
def ambiguous_in_place(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types with nothing moved: no two edits share a row or a column."""
    count = rng.randint(0, SIZE)
    edits = [*rng.sample(_FLIPS, count), *NO_EDITS[count:]]
    return Action(kind, IDENTITY, rng.sample(edits, SIZE))


@strategy
def ambiguous_moved(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, and each moves at least four lines."""

    def is_wanted(action: Action, other: Action) -> bool:
        return _lines_moved(action.order) >= 4 and _lines_moved(other.order) >= 4

    return _find_ambiguous(h, rng, kind, is_wanted)


@strategy
def ambiguous_uneven(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, and the other type needs at least two edits fewer."""

    def is_wanted(action: Action, other: Action) -> bool:
        return _edit_count(action) - _edit_count(other) >= 2

    return _find_ambiguous(h, rng, kind, is_wanted)


@strategy
def ambiguous_full(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, with every line edited in each, or all but one."""

    def is_wanted(action: Action, other: Action) -> bool:
        return _edit_count(action) + _edit_count(other) >= 2 * SIZE - 1

    return _find_ambiguous(h, rng, kind, is_wanted)


@strategy
def ambiguous_unedited(h: Matrix, rng: Random, kind: int) -> Action:
    """Moves lines and edits none, and still fits the other type."""
    orders = ORDERS[1:]
    for order in _rotated(orders, rng.randrange(len(orders))):
        action = Action(kind, order, NO_EDITS)
        if _is_ambiguous(h, action):
            return action
    return Action(kind, IDENTITY, NO_EDITS)


@strategy
def ambiguous_alike(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types with one and the same order, which moves something."""
    return _find_with_orders(h, rng, kind, ORDERS[1:], other_order=lambda order: order)


@strategy
def ambiguous_inverse(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, and each order undoes the other."""
    return _find_with_orders(h, rng, kind, ORDERS[1:], other_order=_inverse)


@strategy
def ambiguous_swap(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, and this one moves just two lines."""
    return _find_with_orders(h, rng, kind, _swaps(), other_order=lambda order: None)


@strategy
def ambiguous_apart(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types with twelve different edits.

    So the two rearranged matrices differ as much as they can.
    """

    def is_wanted(action: Action, other: Action) -> bool:
        differences = map(xor, action.edits, transpose(other.edits))
        return sum(BIT_COUNTS[cells] for cells in differences) == 2 * SIZE

    return _find_ambiguous(h, rng, kind, is_wanted)


@strategy
def ambiguous_crowded(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types with all of its edits in one position.

    Each pair of edit counts that H allows takes its turn.
    """
    groups = _crowded_actions(h, kind)
    if not groups:
        return ambiguous(h, rng, kind)
    return rng.choice(groups[_turn(h, kind) % len(groups)])


@strategy
def ambiguous_ends(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, with the last and first orders that can, working inwards."""
    used = {action.order for action in h.asked if action.kind == kind}
    orders = ORDERS[1:]
    if len(used) % 2 == 0:
        orders.reverse()
    chosen = IDENTITY
    for order in orders:
        if order not in used and _can_be_ambiguous(h, kind, order):
            chosen = order
            break
    action, _ = next(_ambiguous_pairs(h, rng, kind, chosen))
    return action


@strategy
def twins(h: Matrix, rng: Random, kind: int) -> Action:
    """Pairs of requests that differ in one cell. Only the second fits both types."""
    is_second = bool(h.asked) and not _is_ambiguous(h, h.asked[-1])
    if is_second:
        base = h.asked[-1]
    else:
        base = ambiguous(h, rng, kind)
    for place in rng.sample(IDENTITY, SIZE):
        if base.edits[place]:
            new_edits = [0]
        else:
            new_edits = rng.sample(_FLIPS, SIZE)
        for edit in new_edits:
            action = _with_edit(base, place, edit)
            if _is_ambiguous(h, action) == is_second:
                return action
    return ambiguous(h, rng, kind)


@strategy
def nearly_ambiguous(h: Matrix, rng: Random, kind: int) -> Action:
    """One edit away from fitting both types."""
    base = ambiguous(h, rng, kind)
    for _ in range(_EDITS_TRIED):
        edit = rng.choice(EDITS)
        action = _with_edit(base, rng.randrange(SIZE), edit)
        if not _is_ambiguous(h, action):
            break
    return action


@strategy
def decoy(h: Matrix, rng: Random, kind: int) -> Action:
    """Each crossing line is near a line of H, but two are near the same one."""
    for _ in range(_ORDERS_TRIED):
        order = rng.choice(ORDERS)
        for action, other in _ambiguous_pairs(h, rng, kind, order, repeats=1):
            if len(set(other.order)) < SIZE:
                return action
    return random(h, rng, kind)


@strategy
def tilted(h: Matrix, rng: Random, kind: int) -> Action:
    """Turns one crossing line into all A or all B. Each line and letter takes its turn.

    In every second round, the lines that need no edit for it get one to that letter.
    """
    round_number, target = divmod(_turn(h, kind), 2 * SIZE)
    position, to_b = divmod(target, 2)
    order = rng.choice(ORDERS)
    edits = []
    for index in order:
        flips = _flips_to(h.lines[kind][index], to_b)
        if _FLIPS[position] in flips:
            edits.append(_FLIPS[position])
        elif flips and round_number % 2:
            edits.append(rng.choice(flips))
        else:
            edits.append(0)
    return Action(kind, order, edits)


@strategy
def one_way(h: Matrix, rng: Random, kind: int) -> Action:
    """Every line has an edit, and all turn A into B, or all B into A."""
    to_b = _turn(h, kind) % 2
    order = rng.choice(ORDERS)
    choices = [_flips_to(h.lines[kind][index], to_b) or [0] for index in order]
    return Action(kind, order, map(rng.choice, choices))


@strategy
def clustered(h: Matrix, rng: Random, kind: int) -> Action:
    """The edits share two or three positions."""
    positions = rng.sample(_FLIPS, rng.randint(2, 3))
    return Action(kind, rng.choice(ORDERS), rng.choices(positions, k=SIZE))


@strategy
def extreme(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits one type, and takes each quantity of extremes.py to its limit in turn."""
    return climb(h, rng, kind, GOALS[_turn(h, kind) % len(GOALS)])


@strategy
def ambiguous_extreme(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, and takes each quantity of the whole T to its limit in turn."""
    goal = WHOLE_GOALS[len(h.asked) % len(WHOLE_GOALS)]
    return best_ambiguous(h, rng, kind, goal, ORDERS)


# Orders and actions.


def _turn(h: Matrix, kind: int) -> int:
    return sum(action.kind == kind for action in h.asked)


def _flips_to(line: int, to_b: int) -> list[int]:
    """Returns the edits that turn an A of a line into B, or else a B into A."""
    return [flip for flip in _FLIPS if bool(line & flip) != bool(to_b)]


def _lines_moved(order: Order) -> int:
    return sum(map(ne, order, IDENTITY))


def _inverse(order: Order) -> Order:
    return tuple(map(order.index, IDENTITY))


@cache
def _swaps() -> list[Order]:
    return [order for order in ORDERS if _lines_moved(order) == 2]


def _rotated(orders: list[Order], start: int) -> list[Order]:
    return orders[start:] + orders[:start]


def _edit_count(action: Action) -> int:
    return SIZE - action.edits.count(0)


def _with_edit(action: Action, place: int, edit: int) -> Action:
    edits = list(action.edits)
    edits[place] = edit
    return Action(action.kind, action.order, edits)


def _is_ambiguous(h: Matrix, action: Action) -> bool:
    other_kind = 1 - action.kind
    return bool(h.orders(other_kind, h.apply(action)[other_kind]))


# The search for ambiguous actions.


def _find_ambiguous(
    h: Matrix, rng: Random, kind: int, is_wanted: Callable[[Action, Action], bool]
) -> Action:
    """`is_wanted` takes an action, and one of the other kind with the same result.

    Some matrices allow no request of the wanted sort. They get any ambiguous one.
    """
    fallback = None
    for _ in range(_ORDERS_TRIED):
        pairs = _ambiguous_pairs(h, rng, kind, rng.choice(ORDERS))
        for action, other in islice(pairs, _TRIES_PER_ORDER):
            if is_wanted(action, other):
                return action
            fallback = action
    return fallback or ambiguous_in_place(h, rng, kind)


def _find_with_orders(
    h: Matrix,
    rng: Random,
    kind: int,
    orders: list[Order],
    other_order: Callable[[Order], Order | None],
) -> Action:
    """Finds an ambiguous action that has one of these orders.

    `other_order` gives the order with which it must fit the other type; None is any.
    """
    for order in rng.sample(orders, len(orders)):
        pairs = _ambiguous_pairs(h, rng, kind, order, other_order=other_order(order))
        pair = next(pairs, None)
        if pair:
            return pair[0]
    return ambiguous(h, rng, kind)


@cache
def _can_be_ambiguous(h: Matrix, kind: int, order: Order) -> bool:
    return any(_ambiguous_pairs(h, Random(0), kind, order))


@cache
def _crowded_actions(h: Matrix, kind: int) -> list[list[Action]]:
    """Returns the ambiguous actions that move something and edit one crossing line.

    They are grouped by their own edit count and that of the other type, most first.
    """
    other_kind = 1 - kind
    originals = h.lines[other_kind]
    by_edit_counts: dict[tuple[int, int], list[Action]] = {}
    for order in ORDERS[1:]:
        crossing = transpose([h.lines[kind][index] for index in order])
        sources = [h.sources[other_kind][line][:1] for line in crossing]
        if sources.count([]) > 1:
            continue
        for place in IDENTITY:
            # Unedited, the other crossing lines must pass for five lines of H.
            unused = set(IDENTITY).difference(*sources[:place], *sources[place + 1 :])
            if len(unused) > 1:
                continue
            difference = crossing[place] ^ originals[unused.pop()]
            rest = crossing[:place] + crossing[place + 1 :]
            edits_in_rest = sum(line not in originals for line in rest)
            for other_edit in EDITS:
                flips = list(NO_EDITS)
                flips[place] = difference ^ other_edit
                other_count = edits_in_rest + BIT_COUNTS[other_edit]
                counts = (BIT_COUNTS[flips[place]], other_count)
                action = Action(kind, order, transpose(flips))
                by_edit_counts.setdefault(counts, []).append(action)
    return [by_edit_counts[counts] for counts in sorted(by_edit_counts, reverse=True)]


# A match says how a crossing line can pass for a line of H. Its low six bits are the
# cells to flip, and one bit above those names the line of H. Two matches clash if they
# share a bit.
Match = int
_CELL_BITS = (1 << SIZE) - 1
_TARGET_BITS = [1 << (SIZE + index) for index in range(SIZE)]


def _ambiguous_pairs(
    h: Matrix,
    rng: Random,
    kind: int,
    order: Order,
    repeats: int = 0,
    other_order: Order | None = None,
) -> Iterator[tuple[Action, Action]]:
    """Yields actions with this order, each with one of the other kind that equals it.

    Every crossing line must come within one edit of a line of H. The flips that bring
    it there are the action's own edits, so no two crossing lines may flip the same
    position. `repeats` of them may come near a line that is already taken.
    """
    other_kind = 1 - kind
    crossing = transpose([h.lines[kind][index] for index in order])
    options = [_matches(h.lines[other_kind], line) for line in crossing]
    if other_order:
        options = [
            [match for match in matches if match & _TARGET_BITS[target]]
            for matches, target in zip(options, other_order)
        ]
    offset = rng.randrange(len(ORDERS))
    if not all(options):
        return
    for matches in _compatible_matches(options, repeats, offset):
        flips = [match & _CELL_BITS for match in matches]
        targets = [_TARGET_BITS.index(match & ~_CELL_BITS) for match in matches]
        edited_crossing = list(map(xor, crossing, flips))
        action = Action(kind, order, transpose(flips))
        yield action, h.explain(other_kind, tuple(targets), edited_crossing)


@cache
def _matches(targets: tuple[int, ...], line: int) -> list[Match]:
    return [
        target_bit | flips
        for target_bit, target in zip(_TARGET_BITS, targets)
        for flips in _flips_to_come_near(line ^ target)
    ]


@cache
def _flips_to_come_near(difference: int) -> list[int]:
    """Returns each set of at most two cells that leaves one difference at most."""
    return [difference ^ edit for edit in EDITS if BIT_COUNTS[difference ^ edit] <= 2]


def _compatible_matches(
    options: list[list[Match]], repeats: int, offset: int
) -> Iterator[list[Match]]:
    """Yields each choice of one match for every line, of which no two clash.

    `repeats` of them may share a target. `offset` varies which choice comes first.
    """
    option_counts = list(map(len, options))
    places = sorted(IDENTITY, key=option_counts.__getitem__)  # the tightest first
    chosen = [0] * SIZE

    def extend(
        depth: int, candidates: list[Match], used_bits: int, repeats_left: int
    ) -> Iterator[list[Match]]:
        start = offset % len(candidates)
        for match in candidates[start:] + candidates[:start]:
            chosen[places[depth]] = match
            if depth == SIZE - 1:
                yield chosen.copy()
                continue
            still_left = repeats_left
            if used_bits & match:
                still_left -= 1
            barred = used_bits | match
            if still_left:
                barred &= _CELL_BITS
            further = [
                option for option in options[places[depth + 1]] if not option & barred
            ]
            if further:
                yield from extend(depth + 1, further, used_bits | match, still_left)

    return extend(0, options[places[0]], 0, repeats)
