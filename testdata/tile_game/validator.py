"""A group narrows the inputs with `max_d=2`, or by their answers: `min_presses=11`, `max_presses=10`, `min_routes=2`.

A puzzle with no solution counts as no presses and no routes.
"""

from collections import Counter

from harness.kit import Validator


def mask(grid: str, letters: str) -> int:
    return sum(1 << cell for cell, letter in enumerate(grid) if letter in letters)


def shortest(start: str, goal: str, rules: list[str]) -> tuple[int, int]:
    """The length of a shortest route, and how many there are."""
    masks = [(mask(rule, "XF"), mask(rule, "BF")) for rule in rules]
    level, target, presses = Counter([mask(start, "B")]), mask(goal, "B"), 0
    seen = set(level)
    while level and target not in level:
        following: Counter[int] = Counter()
        for board, routes in level.items():
            for keep, flip in masks:
                if (after := board & keep ^ flip) not in seen:
                    following[after] += routes
        level, presses = following, presses + 1
        seen.update(level)
    return (presses, level[target]) if level else (0, 0)


validator = Validator()
limits = {"max_d": 3, "min_presses": 0, "max_presses": 512, "min_routes": 0}
for name, value in (argument.partition("=")[::2] for argument in validator.args):
    if name not in limits:
        raise ValueError(f"unknown argument '{name}'; there are: {', '.join(limits)}")
    limits[name] = int(value)

(d,) = validator.integers(1, 1, limits["max_d"], "D")
rows = [
    validator.line(f"[BW]{{{d}}}", f"a row of a board ({d} of the letters B and W)")
    for _ in range(2 * d)
]
for _ in range(d * d * d):
    rows.append(
        validator.line(
            f"[XFBW]{{{d}}}", f"a row of a rule ({d} of the letters X, F, B and W)"
        )
    )
if validator.args:
    start, goal, *rules = (
        "".join(rows[row : row + d]) for row in range(0, len(rows), d)
    )
    presses, routes = shortest(start, goal, rules)
    if presses < limits["min_presses"]:
        validator.reject(
            f"the answer has {presses} presses, and this group needs at least {limits['min_presses']}"
        )
    if presses > limits["max_presses"]:
        validator.reject(
            f"the answer has {presses} presses, and this group allows at most {limits['max_presses']}"
        )
    if routes < limits["min_routes"]:
        validator.reject(
            f"this group needs at least {limits['min_routes']} shortest routes, not {routes}"
        )
validator.accept()
