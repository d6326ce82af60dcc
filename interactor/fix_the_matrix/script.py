"""The input of a case: a few lines that say which requests to make.

seed 7                                 varies the strategies' choices
ambiguous 20                           a strategy and a count
close 5 columns                        the same, of one type only
rows 2 1 3 4 5 6 edits 0 3 0 0 0 6     one exact action; `edits` may be left out
"""

from __future__ import annotations

from collections.abc import Iterable
from random import Random

from matrix import EDITS, KIND_NAMES, SIZE, Action, Matrix
from strategies import STRATEGIES

MAX_REQUESTS = 100
_POSITIONS = {str(position): edit for position, edit in enumerate(EDITS)}


class Attack:
    def __init__(self, strategy: str, requests: int, kinds: tuple[int, ...]) -> None:
        self.strategy, self.requests, self.kinds = strategy, requests, kinds


class Script:
    def __init__(self, seed: str, steps: list[Attack | Action]) -> None:
        self.seed, self.steps = seed, steps

    def actions(self, h: Matrix, run_seed: str) -> list[Action]:
        """Each joins `h.asked`, where later strategies can see it."""
        # One stream for each strategy, so that deleting a line leaves the other strategies' requests alone.
        streams: dict[str, Random] = {}
        for step in self.steps:
            if isinstance(step, Action):
                h.asked.append(step)
                continue
            rng = streams.setdefault(
                step.strategy, Random(f"{run_seed} {self.seed} {step.strategy}")
            )
            for turn in range(step.requests):
                action = STRATEGIES[step.strategy](
                    h, rng, step.kinds[turn % len(step.kinds)]
                )
                if (
                    fault := action.fault()
                    if isinstance(action, Action)
                    else f"{action!r} is not an Action"
                ):
                    raise IllegalAction(
                        f"the strategy '{step.strategy}' returned an illegal action:\n{fault}"
                    )
                h.asked.append(action)
        return h.asked


class IllegalAction(Exception):
    pass


class BadLine(Exception):
    def __init__(self, number: int, reason: str) -> None:
        super().__init__(f"line {number}: {reason}")
        self.number, self.reason = number, reason


def parse(lines: Iterable[str]) -> Script:
    seed, requests = "", 0
    steps: list[Attack | Action] = []
    for number, line in enumerate(lines, 1):
        words = line.partition("#")[0].split()
        if not words:
            continue
        if words[0] == "seed":
            if len(words) != 2 or seed:
                raise BadLine(number, "write 'seed' once, followed by one word")
            seed = words[1]
            continue
        step = (
            _action(number, words) if words[0] in KIND_NAMES else _attack(number, words)
        )
        steps.append(step)
        requests += step.requests if isinstance(step, Attack) else 1
        if requests > MAX_REQUESTS:
            raise BadLine(
                number,
                f"this makes {requests} requests, and a case may have {MAX_REQUESTS}",
            )
    if not steps:
        raise BadLine(
            1, "expected a strategy or an action; 'random 0' makes no requests"
        )
    return Script(seed, steps)


def _action(number: int, words: list[str]) -> Action:
    order, rest = words[1 : SIZE + 1], words[SIZE + 1 :]
    if sorted(order) != list("123456"):
        raise BadLine(number, f"after '{words[0]}', expected each of 1 to 6 once")
    positions = rest[1:] if rest else ["0"] * SIZE
    if (
        rest[:1] not in ([], ["edits"])
        or len(positions) != SIZE
        or not set(positions) <= _POSITIONS.keys()
    ):
        raise BadLine(
            number,
            "after the order, expected 'edits' and six positions from 0 (none) to 6",
        )
    return Action(
        KIND_NAMES.index(words[0]),
        tuple(int(index) - 1 for index in order),
        [_POSITIONS[p] for p in positions],
    )


def _attack(number: int, words: list[str]) -> Attack:
    name, *rest = words
    if name not in STRATEGIES:
        raise BadLine(
            number,
            f"{name[:30]!a} is not seed, rows, columns or a strategy ({', '.join(STRATEGIES)})",
        )
    count, kind = "".join(rest[:1]), rest[1:]
    if not (count.isascii() and count.isdigit() and len(count) < 10) or kind not in (
        [],
        ["rows"],
        ["columns"],
    ):
        raise BadLine(
            number,
            f"after '{name}', expected a count, and then perhaps 'rows' or 'columns'",
        )
    return Attack(name, int(count), (KIND_NAMES.index(kind[0]),) if kind else (0, 1))
