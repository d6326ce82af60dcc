"""A group narrows the inputs with `max_d=2`, or by their answers.

For those it has `min_presses=11`, `max_presses=10` and `min_routes=2`. A puzzle with no
solution counts as no presses and no routes.
"""

from collections import Counter

from harness.kit import Validator


def mask(grid: str, letters: str) -> int:
    return sum(1 << cell for cell, letter in enumerate(grid) if letter in letters)


def shortest(start: str, goal: str, rules: list[str]) -> tuple[int, int]:
    """Returns the length of a shortest route, and how many there are."""
    masks = [(mask(rule, "XF"), mask(rule, "BF")) for rule in rules]
    target = mask(goal, "B")
    level = Counter([mask(start, "B")])  # the routes to each board at this distance
    seen = set(level)
    presses = 0
    while level:
        if target in level:
            return presses, level[target]
        following: Counter[int] = Counter()
        for board, routes in level.items():
            for keep, flip in masks:
                after = (board & keep) ^ flip
                if after not in seen:
                    following[after] += routes
        level = following
        seen.update(level)
        presses += 1
    return 0, 0


validator = Validator()
limits = {"max_d": 3, "min_presses": 0, "max_presses": 512, "min_routes": 0}
for argument in validator.args:
    name, _, value = argument.partition("=")
    if name not in limits:
        raise ValueError(f"unknown argument '{name}'; there are: {', '.join(limits)}")
    limits[name] = int(value)

(d,) = validator.integers(1, 1, limits["max_d"], "D")


def read_grid(letters: str, what: str) -> str:
    return "".join(validator.line(f"[{letters}]{{{d}}}", what) for _ in range(d))


board_row = f"a row of a board ({d} of the letters B and W)"
rule_row = f"a row of a rule ({d} of the letters X, F, B and W)"
start = read_grid("BW", board_row)
goal = read_grid("BW", board_row)
rules = [read_grid("XFBW", rule_row) for _ in range(d * d)]
if validator.args:
    presses, routes = shortest(start, goal, rules)
    if presses < limits["min_presses"]:
        validator.reject(
            f"the answer has {presses} presses, "
            f"and this group needs at least {limits['min_presses']}"
        )
    if presses > limits["max_presses"]:
        validator.reject(
            f"the answer has {presses} presses, "
            f"and this group allows at most {limits['max_presses']}"
        )
    if routes < limits["min_routes"]:
        validator.reject(
            f"this group needs at least {limits['min_routes']} shortest routes, "
            f"not {routes}"
        )
validator.accept()
