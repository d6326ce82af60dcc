"""The input of a case: a few lines that say which requests to make.

seed 7                                 varies the strategies' choices
ambiguous 20                           a strategy and a count
close 5 columns                        the same, of one type only
rows 2 1 3 4 5 6 edits 0 3 0 0 0 6     one exact action; `edits` may be left out
sweep                                  on its own, one part of the exhaustive sweep
"""

from __future__ import annotations

from collections.abc import Iterable
from random import Random

from matrix import COLUMNS, EDITS, KIND_NAMES, ROWS, SIZE, Action, Matrix
from strategies import STRATEGIES

MAX_REQUESTS = 100
_MAX_COUNT_DIGITS = 9
_EDITS_BY_POSITION = {str(position): edit for position, edit in enumerate(EDITS)}


class BadLine(Exception):
    """A line of the input cannot be read."""

    def __init__(self, number: int, reason: str) -> None:
        super().__init__(f"line {number}: {reason}")
        self.number = number
        self.reason = reason


class IllegalAction(Exception):
    """A strategy has chosen an action that the statement does not allow."""


class StrategyStep:
    """A line that has a strategy choose some requests. The `kinds` take turns."""

    def __init__(self, name: str, count: int, kinds: tuple[int, ...]) -> None:
        self.name = name
        self.count = count
        self.kinds = kinds

    def play(self, h: Matrix, rng: Random) -> None:
        """Adds the strategy's actions to `h.asked`, where later ones can see them."""
        choose_action = STRATEGIES[self.name]
        for turn in range(self.count):
            action = choose_action(h, rng, self.kinds[turn % len(self.kinds)])
            if isinstance(action, Action):
                reason = action.why_illegal()
            else:
                reason = f"{action!r} is not an Action"
            if reason:
                raise IllegalAction(
                    f"the strategy '{self.name}' returned an illegal action:\n{reason}"
                )
            h.asked.append(action)


class Script:
    """A parsed input."""

    def __init__(
        self, seed: str, steps: list[StrategyStep | Action], is_sweep: bool = False
    ) -> None:
        self.is_sweep = is_sweep
        self.seed = seed
        self.steps = steps

    def actions(self, h: Matrix, run_seed: str) -> list[Action]:
        """Returns the action of every request against this matrix."""
        # Each strategy has its own generator, so that deleting a line leaves the other
        # strategies' requests alone.
        rngs: dict[str, Random] = {}
        for step in self.steps:
            if isinstance(step, Action):
                h.asked.append(step)
                continue
            if step.name not in rngs:
                rngs[step.name] = Random(f"{run_seed} {self.seed} {step.name}")
            step.play(h, rngs[step.name])
        return h.asked


def parse(lines: Iterable[str]) -> Script:
    """Returns the script that an input spells, or raises BadLine."""
    words_by_line = [line.partition("#")[0].split() for line in lines]
    if list(filter(None, words_by_line)) == [["sweep"]]:
        return Script("", [], is_sweep=True)
    seed = ""
    requests = 0
    steps: list[StrategyStep | Action] = []
    for number, words in enumerate(words_by_line, 1):
        if not words:
            continue
        if words[0] == "sweep":
            raise BadLine(number, "'sweep' must be all that the input holds")
        if words[0] == "seed":
            if len(words) != 2 or seed:
                raise BadLine(number, "write 'seed' once, followed by one word")
            seed = words[1]
        elif words[0] in KIND_NAMES:
            steps.append(_parse_action(number, words))
            requests += 1
        else:
            step = _parse_strategy_step(number, words)
            steps.append(step)
            requests += step.count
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


def _parse_action(number: int, words: list[str]) -> Action:
    kind_name = words[0]
    order = words[1 : SIZE + 1]
    if sorted(order) != list("123456"):
        raise BadLine(number, f"after '{kind_name}', expected each of 1 to 6 once")

    keyword, *positions = words[SIZE + 1 :] or ["edits", *"000000"]
    are_known = set(positions) <= _EDITS_BY_POSITION.keys()
    if keyword != "edits" or len(positions) != SIZE or not are_known:
        raise BadLine(
            number,
            "after the order, expected 'edits' and six positions from 0 (none) to 6",
        )
    return Action(
        KIND_NAMES.index(kind_name),
        [int(index) - 1 for index in order],
        [_EDITS_BY_POSITION[position] for position in positions],
    )


def _parse_strategy_step(number: int, words: list[str]) -> StrategyStep:
    name = words[0]
    if name not in STRATEGIES:
        raise BadLine(
            number,
            f"{name[:30]!a} is not seed, rows, columns "
            f"or a strategy ({', '.join(STRATEGIES)})",
        )
    count, *kind_names = words[1:] or [""]
    is_count = count.isascii() and count.isdigit() and len(count) <= _MAX_COUNT_DIGITS
    if not is_count or kind_names not in ([], ["rows"], ["columns"]):
        raise BadLine(
            number,
            f"after '{name}', expected a count, and then perhaps 'rows' or 'columns'",
        )
    kinds = tuple(map(KIND_NAMES.index, kind_names)) or (ROWS, COLUMNS)
    return StrategyStep(name, int(count), kinds)
