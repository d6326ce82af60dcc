"""Looks for the requests that take some quantity as far as H allows.

A solver may lean on a quantity that is moderate in nearly every request, such as how
far T is from H. A goal is a function of H and T that is highest at such an extreme.
It gets H and T by kind, and the kind of the action.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from operator import xor
from random import Random

from ambiguous import AmbiguousActions
from matrix import BIT_COUNTS, EDITS, ROWS, SIZE, Action, Lines, Matrix, Order

Goal = Callable[[Matrix, Sequence[Lines], int], int]

_CLIMBING_STEPS = 300
_ORDERS_SAMPLED = 3
_ACTIONS_PER_ORDER = 40


def climb(h: Matrix, rng: Random, kind: int, goal: Goal) -> Action:
    """Returns an action that is high for the goal, and does not fit the other type."""
    order = rng.sample(range(SIZE), SIZE)
    best = Action(kind, order, rng.choices(EDITS, k=SIZE))
    best_value = None
    for _ in range(_CLIMBING_STEPS):
        action = _changed(best, rng)
        t = h.apply(action)
        value = goal(h, t, kind)
        is_no_worse = best_value is None or value >= best_value
        if is_no_worse and not h.orders(1 - kind, t[1 - kind]):
            best = action
            best_value = value
    return best


def best_ambiguous(
    h: Matrix, rng: Random, kind: int, goal: Goal, orders: Sequence[Order]
) -> Action:
    """Returns an action that is high for the goal, and fits both types."""

    def value_of(action: Action) -> int:
        return goal(h, h.apply(action), kind)

    candidates: list[Action] = []
    orders_sampled = 0
    # An order that does well without edits is likely to do best with them.
    unedited = _unedited_requests(h, tuple(orders))
    ranked = sorted(orders, key=lambda order: -goal(h, unedited[order], kind))
    for order in ranked:
        actions = AmbiguousActions(h, order)
        count = min(actions.count, _ACTIONS_PER_ORDER)
        candidates += map(actions.action, rng.sample(range(actions.count), count))
        orders_sampled += bool(count)
        if orders_sampled == _ORDERS_SAMPLED:
            break
    return max(candidates, key=value_of)


@cache
def _unedited_requests(
    h: Matrix, orders: tuple[Order, ...]
) -> dict[Order, Sequence[Lines]]:
    return {order: h.apply(Action(ROWS, order, (0,) * SIZE)) for order in orders}


def _changed(action: Action, rng: Random) -> Action:
    """Gives one line another edit, and half of the time also another place."""
    place, other = rng.choices(range(SIZE), k=2)
    order = list(action.order)
    edits = list(action.edits)
    if rng.random() < 0.5:
        order[place], order[other] = order[other], order[place]
        edits[other] = edits[place]
    edits[place] = rng.choice(EDITS)
    return Action(action.kind, order, edits)


# Goals about the whole of T.


def _distance(first: Lines, second: Lines) -> int:
    return sum(map(BIT_COUNTS.__getitem__, map(xor, first, second)))


def _far_from_h(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    return _distance(t[0], h.lines[0])


def _far_from_h_transposed(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    return _distance(t[0], h.lines[1])


def _asymmetric(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    return _distance(t[0], t[1])


def _counts_moved(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    """How far the count of B has moved, over all twelve lines in their places."""
    pairs = zip((*t[0], *t[1]), (*h.lines[0], *h.lines[1]))
    return sum(abs(BIT_COUNTS[new] - BIT_COUNTS[old]) for new, old in pairs)


def _opposite(goal: Goal, h: Matrix, t: Sequence[Lines], kind: int) -> int:
    return -goal(h, t, kind)


# Goals about the crossing lines, which say how nearly the other type fits.


@cache
def _nearest(originals: Lines, line: int) -> tuple[int, int]:
    """Returns the distance to the nearest of the originals, and its index."""
    return min(
        (BIT_COUNTS[line ^ original], index) for index, original in enumerate(originals)
    )


def _readings(h: Matrix, t: Sequence[Lines], kind: int) -> Sequence[tuple[int, ...]]:
    """Returns how far each crossing line is from an original, and from which."""
    nearest = map(partial(_nearest, h.lines[1 - kind]), t[1 - kind])
    return list(zip(*nearest))


def _far_lines(distances: Sequence[int]) -> int:
    return SIZE - distances.count(0) - distances.count(1)


def _total_distance(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    distances, _ = _readings(h, t, kind)
    return sum(distances)


def _none_near(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    distances, _ = _readings(h, t, kind)
    return _far_lines(distances)


def _equal_lines(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    return -len(set(t[1 - kind]))


def _few_originals(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    distances, indices = _readings(h, t, kind)
    return -len(set(indices)) - SIZE * _far_lines(distances)


def _an_order_but_too_far(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    distances, indices = _readings(h, t, kind)
    return 2 * len(set(indices)) - sum(distances)


def _sum_of_an_order(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    distances, indices = _readings(h, t, kind)
    return -abs(sum(indices) - sum(range(SIZE))) - 2 * _far_lines(distances)


def _xor_of_an_order(h: Matrix, t: Sequence[Lines], kind: int) -> int:
    distances, indices = _readings(h, t, kind)
    return -bool(reduce(xor, (*indices, *range(SIZE)))) - _far_lines(distances)


_TWO_WAY_GOALS = (_far_from_h, _far_from_h_transposed, _asymmetric, _counts_moved)
WHOLE_GOALS: list[Goal] = [
    *_TWO_WAY_GOALS,
    *(partial(_opposite, goal) for goal in _TWO_WAY_GOALS),
]
GOALS: list[Goal] = [
    *WHOLE_GOALS,
    _total_distance,
    partial(_opposite, _total_distance),
    _none_near,
    _equal_lines,
    _few_originals,
    _an_order_but_too_far,
    _sum_of_an_order,
    _xor_of_an_order,
]
