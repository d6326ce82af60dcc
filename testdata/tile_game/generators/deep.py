"""A puzzle with a very long answer, with its cells and tiles renumbered as a disguise.

Random rules almost never need more than 10 presses. These were found by simulated
annealing on the distance to the farthest board. The goal is that board, or one `nearer`
by so many presses. With `tied`, the farthest is taken among the boards whose shortest
routes part within three presses.
"""

from random import Random

from _puzzles import disguised, explore, mask_of, render

from harness.kit import generate

# The start, then the rules.
PUZZLES = {
    2: (
        "WBWW XBWW XXWX FFFF XXWW",
        "WWWB FFBF BFFF FFFF FFFW",
        "WBWW FFFF XXXW WBXW XBXW",
    ),
    3: (
        (
            "BBWWWWWBB XXWBXBXXX BXWXXBXXX XXBBWBXXX BXWXXXXXX "
            "XXFBBXBWX BXBBWBBWB BXXXWBBXX FFBFFFFFF BWBFWFBWW"
        ),
        (
            "BBWWWBWWW XBXWBXXBX BXWXWXWFB BXWWWXXBB FFFXFFFFF "
            "XFXFXXXXB BFXFBBWBW XWXBXXXXB XBXWXXXBW FFBBBFFBB"
        ),
        (
            "BWBBBWWWW FFFXFFFFF WXXBWFWWW FBWBXBBFB WFFBFWFBF "
            "XXXXBWXXX XFFFBXFFF XXBBXWWBW WXXBBWXWW WXXBXWXXX"
        ),
        (
            "BBBWBWWWB WXXXWBXXX XBBFBFFFF WBWBWBFFF FBXXXXXXX "
            "BBFFWBFBF XBBXXXXXX BWWWXWWWX BWFWBWWXB XFFFFFFFF"
        ),
        (
            "BBBBWWWWB FFFFFFFFF XBXBWWXWB FBFWFFFBW FWFFFFFXX "
            "XXBFWWXBB FWFFFFFXW XXXBWWBXW XWXBXWBXX XWXBXXBWB"
        ),
    ),
}


def make(
    rng: Random, *, d: int = 3, base: int = 1, nearer: int = 0, tied: int = 0
) -> str:
    puzzle = PUZZLES[d][(base - 1) % len(PUZZLES[d])]
    board, *rules = disguised(rng, puzzle.split())
    rng.shuffle(rules)
    start = mask_of(board)
    routes = explore(start, rules)
    if tied:
        routes = {
            goal: route
            for goal, route in routes.items()
            if route.first[:3] != route.last[:3] or goal == start
        }
    farthest = max(len(route.first) for route in routes.values())
    depth = max(0, farthest - nearer)
    goals = [goal for goal, route in routes.items() if len(route.first) == depth]
    most_tied = max(goals, key=lambda goal: routes[goal].ways, default=start)
    return render(start, most_tied, rules)


generate(make)
