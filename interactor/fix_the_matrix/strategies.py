"""The adversary. A strategy is a function that picks one legal action against the H that it is given.

To add one, write a function like those below and mark it with @strategy: its name then works in test cases.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import permutations
from operator import xor
from random import Random

from matrix import EDITS, SIZE, WEIGHT, Action, Matrix, Order, transpose

Strategy = Callable[[Matrix, Random, int], Action]
STRATEGIES: dict[str, Strategy] = {}

ORDERS = list(permutations(range(SIZE)))
IDENTITY = ORDERS[0]
NO_EDITS = (0,) * SIZE
_ORDERS_TRIED = 60

# How a line can pass for a line of H: a bit for that target, above the cells that flip. Two clash if they share a bit.
Way = int
_CELLS = (1 << SIZE) - 1
_TARGET_BITS = [1 << (SIZE + index) for index in range(SIZE)]


def strategy(function: Strategy) -> Strategy:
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
    return Action(
        kind,
        rng.choice(ORDERS),
        rng.sample((rng.choice(EDITS[1:]), *NO_EDITS[1:]), SIZE),
    )


@strategy
def all_edited(h: Matrix, rng: Random, kind: int) -> Action:
    """Every line has an edit."""
    return Action(kind, rng.choice(ORDERS), rng.choices(EDITS[1:], k=SIZE))


@strategy
def stripe(h: Matrix, rng: Random, kind: int) -> Action:
    """Every line has an edit in the same position."""
    return Action(kind, rng.choice(ORDERS), (rng.choice(EDITS[1:]),) * SIZE)


@strategy
def in_place(h: Matrix, rng: Random, kind: int) -> Action:
    """Edits, with every line left where it is."""
    return Action(kind, IDENTITY, rng.choices(EDITS, k=SIZE))


@strategy
def repeat(h: Matrix, rng: Random, kind: int) -> Action:
    """The last request again."""
    return h.asked[-1] if h.asked else random(h, rng, kind)


@strategy
def recall(h: Matrix, rng: Random, kind: int) -> Action:
    """Some earlier request again."""
    return rng.choice(h.asked) if h.asked else random(h, rng, kind)


@strategy
def swapped(h: Matrix, rng: Random, kind: int) -> Action:
    """The last request, with two of its lines swapped."""
    last, places = repeat(h, rng, kind), list(IDENTITY)
    first, second = rng.sample(places, 2)
    places[first], places[second] = second, first
    return Action(
        last.kind,
        [last.order[place] for place in places],
        [last.edits[place] for place in places],
    )


@strategy
def close(h: Matrix, rng: Random, kind: int) -> Action:
    """Edits two of the closest lines towards each other. Within distance 2 they meet, and no reply is right."""
    pairs = h.pairs(kind)
    _, first, second = rng.choice([pair for pair in pairs if pair[0] == pairs[0][0]])
    differing = [
        edit for edit in EDITS if edit & (h.lines[kind][first] ^ h.lines[kind][second])
    ]
    towards = dict(zip((first, second), [*rng.sample(differing, len(differing)), 0, 0]))
    order = rng.choice(ORDERS)
    return Action(
        kind, order, [towards.get(index, rng.choice(EDITS)) for index in order]
    )


@strategy
def ambiguous(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types."""
    return _fitting_both(h, rng, kind, lambda ours, theirs: True)


@strategy
def ambiguous_in_place(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types with nothing moved: no two edits share a row or a column."""
    kept = rng.randint(0, SIZE)
    edits = [*rng.sample(EDITS[1:], kept), *NO_EDITS[kept:]]
    return Action(kind, IDENTITY, rng.sample(edits, SIZE))


@strategy
def ambiguous_moved(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, and each moves at least four lines."""
    return _fitting_both(
        h, rng, kind, lambda ours, theirs: min(_moved(ours), _moved(theirs)) >= 4
    )


@strategy
def ambiguous_uneven(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, and the other type needs at least two edits fewer."""
    return _fitting_both(
        h, rng, kind, lambda ours, theirs: _edits(ours) - _edits(theirs) >= 2
    )


@strategy
def ambiguous_full(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, with every line edited in each."""
    return _fitting_both(
        h, rng, kind, lambda ours, theirs: _edits(ours) + _edits(theirs) >= 11
    )


@strategy
def ambiguous_unedited(h: Matrix, rng: Random, kind: int) -> Action:
    """Moves lines and edits none, and still fits the other type."""
    actions = (
        Action(kind, order, NO_EDITS) for order in _from_anywhere(rng, ORDERS[1:])
    )
    return next(
        (action for action in actions if _fits_other(h, action)),
        Action(kind, IDENTITY, NO_EDITS),
    )


@strategy
def ambiguous_alike(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types with one and the same order, which moves something."""
    return _fitting_pair(h, rng, kind, ORDERS[1:], lambda order: order)


@strategy
def ambiguous_inverse(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, and each order undoes the other."""
    return _fitting_pair(
        h, rng, kind, ORDERS[1:], lambda order: tuple(map(order.index, IDENTITY))
    )


@strategy
def ambiguous_swap(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, and this one moves just two lines."""
    return _fitting_pair(h, rng, kind, _swaps(), lambda order: None)


@strategy
def ambiguous_apart(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types with twelve different edits, so the two rearranged matrices differ as much as they can."""
    return _fitting_both(
        h, rng, kind, lambda ours, theirs: _apart(ours, theirs) == 2 * SIZE
    )


@strategy
def ambiguous_crowded(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types with all of its edits in one position. Each pair of edit counts that H allows takes its turn."""
    choices = _crowded(h, kind)
    turn = sum(action.kind == kind for action in h.asked)
    return (
        rng.choice(choices[turn % len(choices)]) if choices else ambiguous(h, rng, kind)
    )


@strategy
def ambiguous_ends(h: Matrix, rng: Random, kind: int) -> Action:
    """Fits both types, with the lexicographically last and first orders that can, working inwards."""
    used = {action.order for action in h.asked if action.kind == kind}
    orders = ORDERS[1:] if len(used) % 2 else ORDERS[:0:-1]
    order = next(
        (
            order
            for order in orders
            if order not in used and _can_fit_both(h, kind, order)
        ),
        IDENTITY,
    )
    return next(_readings(h, rng, kind, order))[0]


@strategy
def twins(h: Matrix, rng: Random, kind: int) -> Action:
    """Pairs of requests that differ in one cell. The first fits one type, and the second both."""
    second = bool(h.asked) and not _fits_other(h, h.asked[-1])
    base = h.asked[-1] if second else ambiguous(h, rng, kind)
    changed = (
        Action(
            base.kind, base.order, (*base.edits[:place], edit, *base.edits[place + 1 :])
        )
        for place in rng.sample(IDENTITY, SIZE)
        for edit in ([0] if base.edits[place] else rng.sample(EDITS[1:], SIZE))
    )
    return next(
        (action for action in changed if _fits_other(h, action) == second), None
    ) or ambiguous(h, rng, kind)


@strategy
def nearly_ambiguous(h: Matrix, rng: Random, kind: int) -> Action:
    """One edit away from fitting both types."""
    base = ambiguous(h, rng, kind)
    for _ in range(20):
        edits = list(base.edits)
        edits[rng.randrange(SIZE)] = rng.choice(EDITS)
        if not _fits_other(h, action := Action(kind, base.order, edits)):
            break
    return action


@strategy
def decoy(h: Matrix, rng: Random, kind: int) -> Action:
    """Each line of the other type is near a line of H, but two are near the same one."""
    for _ in range(_ORDERS_TRIED):
        for action, crossing in _readings(h, rng, kind, rng.choice(ORDERS), repeats=1):
            if len(set(crossing.order)) < SIZE:
                return action
    return random(h, rng, kind)


def _moved(action: Action) -> int:
    return sum(index != place for place, index in enumerate(action.order))


def _edits(action: Action) -> int:
    return SIZE - list(action.edits).count(0)


def _apart(ours: Action, theirs: Action) -> int:
    return sum(
        WEIGHT[own ^ crossing]
        for own, crossing in zip(ours.edits, transpose(theirs.edits))
    )


@cache
def _swaps() -> list[Order]:
    return [order for order in ORDERS if sum(map(int.__ne__, order, IDENTITY)) == 2]


@cache
def _crowded(h: Matrix, kind: int) -> list[list[Action]]:
    """The actions that move something, edit one crossing line at most, and fit both types, by their two edit counts."""
    other = 1 - kind
    found: dict[tuple[int, int], list[Action]] = {}
    for order in ORDERS[1:]:
        crossing = transpose([h.lines[kind][index] for index in order])
        sources = [h.sources[other][line][:1] for line in crossing]
        if sources.count([]) > 1:
            continue
        for place in IDENTITY:
            unused = set(IDENTITY).difference(*sources[:place], *sources[place + 1 :])
            if len(unused) > 1:
                continue
            original = h.lines[other][unused.pop()]
            elsewhere = sum(
                line not in h.lines[other]
                for line in crossing[:place] + crossing[place + 1 :]
            )
            for edit in EDITS:
                flips = [
                    crossing[place] ^ original ^ edit if index == place else 0
                    for index in IDENTITY
                ]
                counts = WEIGHT[flips[place]], elsewhere + bool(edit)
                found.setdefault(counts, []).append(
                    Action(kind, order, transpose(flips))
                )
    return [found[counts] for counts in sorted(found, reverse=True)]


def _from_anywhere(rng: Random, orders: list[Order]) -> list[Order]:
    start = rng.randrange(len(orders))
    return orders[start:] + orders[:start]


def _fits_other(h: Matrix, action: Action) -> bool:
    other = 1 - action.kind
    return bool(h.orders(other, h.apply(action)[other]))


@cache
def _can_fit_both(h: Matrix, kind: int, order: Order) -> bool:
    return any(_readings(h, Random(0), kind, order))


def _fitting_both(
    h: Matrix, rng: Random, kind: int, wanted: Callable[[Action, Action], bool]
) -> Action:
    """Some matrices allow no request of the wanted sort; they get a plainer ambiguous one."""
    plainer = None
    for _ in range(_ORDERS_TRIED):
        for _, (action, crossing) in zip(
            range(4), _readings(h, rng, kind, rng.choice(ORDERS))
        ):
            if wanted(action, crossing):
                return action
            plainer = action
    return plainer or ambiguous_in_place(h, rng, kind)


def _fitting_pair(
    h: Matrix,
    rng: Random,
    kind: int,
    orders: list[Order],
    partner: Callable[[Order], Order | None],
) -> Action:
    """Has one of these orders, and fits the other type with that order's partner, or with any if it has none."""
    for order in rng.sample(orders, len(orders)):
        for action, _ in _readings(h, rng, kind, order, crossing_order=partner(order)):
            return action
    return ambiguous(h, rng, kind)


@cache
def _ways_to_reach(targets: tuple[int, ...], line: int) -> list[Way]:
    return [
        bit | flips
        for bit, target in zip(_TARGET_BITS, targets)
        for flips in _flips_to_near(line ^ target)
    ]


@cache
def _flips_to_near(difference: int) -> list[int]:
    """Each is the few cells that must flip to leave one edit at most."""
    return [flips for edit in EDITS if WEIGHT[flips := difference ^ edit] <= 2]


def _readings(
    h: Matrix,
    rng: Random,
    kind: int,
    order: Order,
    repeats: int = 0,
    crossing_order: Order | None = None,
) -> Iterator[tuple[Action, Action]]:
    """Actions with this order, each with a way to read its result as an action of the other type.

    Every crossing line must come within one edit of a line of H. The flips that bring it there are the action's
    own edits, so no two crossing lines may flip the same position.
    """
    other = 1 - kind
    crossing = transpose([h.lines[kind][index] for index in order])
    options = [_ways_to_reach(h.lines[other], line) for line in crossing]
    if crossing_order:
        options = [
            [way for way in ways if way & _TARGET_BITS[index]]
            for ways, index in zip(options, crossing_order)
        ]

    def reading(ways: list[Way]) -> tuple[Action, Action]:
        flips = [way & _CELLS for way in ways]
        sources = tuple([_TARGET_BITS.index(way & ~_CELLS) for way in ways])
        return Action(kind, order, transpose(flips)), h.explain(
            other, sources, list(map(xor, crossing, flips))
        )

    return map(reading, _choices(options, repeats, offset=rng.randrange(720)))


def _choices(
    options: list[list[Way]], repeats: int, offset: int
) -> Iterator[list[Way]]:
    """One way for each line, of which no two clash, except that `repeats` of them may share a target."""
    places = sorted(
        IDENTITY, key=list(map(len, options)).__getitem__
    )  # the tightest first
    chosen = [0] * SIZE

    def extend(
        depth: int, ways: list[Way], used: int, spare: int
    ) -> Iterator[list[Way]]:
        start = offset % len(ways)
        for way in ways[start:] + ways[:start]:
            chosen[places[depth]] = way
            if depth == SIZE - 1:
                yield chosen.copy()
                continue
            left = spare - 1 if used & way else spare
            barred = (used | way) & _CELLS if left else used | way
            if further := [
                each for each in options[places[depth + 1]] if not each & barred
            ]:
                yield from extend(depth + 1, further, used | way, left)

    return extend(0, options[places[0]], 0, repeats) if all(options) else iter(())
