"""A puzzle that takes one quantity as far as it is known to go.

`kind` is a key of PUZZLES. `order` renumbers the tiles and cells: kept, reversed, or
shuffled, which also inverts some cells. Inverted keeps the numbers, and swaps black and
white. The staircase is explained in docs/reference/bundled-problems.md.
Simulated annealing on each quantity found most of the others.
"""

from random import Random

from _puzzles import SWAP_COLOURS, disguised, mask_of, render

from harness.kit import generate

# The goal, then the rules. The start is all white.
PUZZLES = {
    # 17 presses by one route, 9 of them on one tile. The goal is one cell from the
    # start, and the last of 512 found.
    "staircase": (
        "BWWWWWWWW FFFFFFFFF XWBBBBBBB XXBWWWWWW XXXWBBBBB "
        "XXXXBWWWW XXXXXWBBB XXXXXXBWW XXXXXXXWB XXXXXXXXB"
    ),
    # 17 presses by 432,000 routes.
    "tied": (
        "BBBWWWBBB FFFBFFFFF XWBFWXXXF FFFFFFFWF FFFFFFFFW "
        "FFBBFFWFB FFFFFFFFF XXWWWXXFB BWXWBFFBW XXXWXXWBB"
    ),
    # 15 presses by routes that part at the first press, and some meet again only at the
    # last.
    "early_tie": (
        "WWBWBBWWW FXWWXXXXX XWBFWFFFF FWBWWXXXB FWXXWXXXX "
        "FBBFBXXWB FWXXXXXXX XFBWFFBWW XFFFXWWBB XFFFFFFFF"
    ),
    # 16 presses by routes that part at the second press, and some meet again only at
    # the last.
    "long_tie": (
        "WBWBWBWBB WFFFFFBFW FFFFFFFBF BBFFFFBFX BWFFFBXFB "
        "XXFBBBWFX BWFFWWFFX FFFFFFFFF FFFFFFWFW FFFFFFFFB"
    ),
    # 16 presses by eight routes, of which two share the first 14.
    "late_tie": (
        "BWWWWWWBW XXXXXWBXF XXXXXXXFF XWBXBFBBW XXXXXXXFB "
        "FFFFFFFFX XXBWXXFXF XXXWBWFBX XXXXBWFBW XXXXXXBBW"
    ),
    # 16 presses, by routes of which two differ only in the last.
    "last_tie": (
        "WBWBBBBBB XXXXXBXWX FFFBFBFBW FFFBFBWXB FFFFFFFBF "
        "FFBWFWBXF BFWBBBBWF FFFFFFFBF FFFWFBFBF FFWWWWXFB"
    ),
    # 16 presses by routes that part at the first, and some meet only at the last.
    "whole_tie": (
        "BWBWBWBBB XXXXXXXXB BFWFFFFXF WFFFFFFBF BBFFFWFFF "
        "FFFFFFFFF WFBFFBFXF WXWWXWWWX BWWXXXWXF FFFFFFFWF"
    ),
    # 14 presses by 8,928,000 routes.
    "routes": (
        "WBBBBWWBB FFFFFFFBF FFWFBBBBB FFFFFFFFB FFFBFFFFF "
        "FFFWFFWWF FFFBFFFFF FXFXBXBBW FXFWBXBBW FXBXXXXXX"
    ),
    # 14 presses, six times of the same tile twice running.
    "doubles": (
        "WWBWWBWBW FXBFFBWWF BBWFFBFXX XFFWWXFFB XFBFXXFFF "
        "XFWWFXFFF FBWWWFWBX WWBWWWXXX FBBWXFFXW WFWXWXBBW"
    ),
    # 398 boards are at the same distance from the start.
    "wide": (
        "WBBWWWWBW XFFFWXBFW WFFWFFBFF BFXWFFBFF XXFFBXFBW "
        "FXFFWFWFW FXFBFXBXB XFXFBXFWW FXFBFFWXB XXXWXFWFB"
    ),
    # 415 boards are in the queue of a breadth-first search at once.
    "long_queue": (
        "WWBBWWWBW FBFWFWXFF WBXFFBFXX BBXFFBXXF FWFBWFFXF "
        "XWXBBFXFF FWFWWFXXX BBXBFFWXB FBXBFWFXF FWXWBXXXX"
    ),
    # The only route leads through the 361st board that is found at its distance.
    "crowded": (
        "WWBBWBBWB WFXWXXBFX FFFXXWFFW XXFBXWFFB XXXFXBFBX "
        "BXXXFXBFF XFFFXFWFF XXFWXXWFX FXFFXFXWX XFXFBFXWX"
    ),
    # On every route of 15 presses, 13 or more raise the bit mask whose lowest bit is
    # the first cell.
    "rising": (
        "BBWBWBBBB FXWXBWFXX XXXFXFFWF BXXXXXBWX FXXWXFBXB "
        "WFFWFBXXW FXXXXXXFX FXXFXBXFW FXXWXXBBX XXXXBFFBW"
    ),
    # Five presses running each leave more cells wrong.
    "detour": (
        "WBWBBWWBB WXWBBWWWW FXFFXFFFF FWWWWFXBF FXXXFBXXX "
        "FBWWFFXBF FBXXBXXWB WXXXXXBXX XFXBBWXWB FXXXXXBXB"
    ),
    # The answer is three tiles, and then the same three.
    "refrain": (
        "WBWWWWWWW BWXXXFWXW XWXXXBXXF XWFFBXWBX XWXFXXFBW "
        "XXXFFXBXW XXWFXXXBX FBBFFXWBX FFFFXXFXW FBFBWXWFF"
    ),
    # Nine presses, although only three tiles do anything.
    "trio": (
        "WWWBWWWWB WFFFFFFWX BBWFBXFWB BXWFFXXFX XXXXXXXXX "
        "XXXXXXXXX XXXXXXXXX XXXXXXXXX XXXXXXXXX XXXXXXXXX"
    ),
    # All nine tiles are needed, and each rule differs from the one before in one cell.
    "near_twins": (
        "BWBWBWBWB FXXXXXXXX FFXXXXXXX FFFXXXXXX FFFFXXXXX "
        "FFFFFXXXX FFFFFFXXX FFFFFFFXX FFFFFFFFX FFFFFFFFF"
    ),
    # 17 presses, with no X in any rule.
    "no_keeps": (
        "BWBWBWBWW FFFFFFFBF FBFBBFFWW BBFFFFBFF WFFFFFFFF "
        "BFFFFFWWW FWFFFBFFF FFFFFFFFB WBFFWWFWF FFFFFFFFF"
    ),
    # 15 presses, with no B in any rule.
    "no_black": (
        "BBWWWWBWB FXFXXXXFF WWWWWXXWX WFWFXFFXX WXXXWWXWW "
        "FWFWWFWWF WFXFFFFFX XWFXXWXWF FXWXXXXXW XWFWWWWXX"
    ),
    # Nine presses in the only order, with no F in any rule.
    "no_flips": (
        "BBBBBBBBB BXXXXXXXX WBXXXXXXX XWBXXXXXX XXWBXXXXX "
        "XXXWBXXXX XXXXWBXXX XXXXXWBXX XXXXXXWBX XXXXXXXWB"
    ),
    # 510 boards can be reached, some only by 15 presses, and the goal cannot.
    "shut_out": (
        "BWWWWWWWW FFFFFFFFF XWBBBBBBB XXBWWWWWW XXXWBBBBB "
        "XXXXBWWWW XXXXXWBBB XXXXXXBWF XXXXXXXWB XXXXXXXWB"
    ),
}


def make(rng: Random, *, kind: str = "staircase", order: str = "shuffled") -> str:
    grids = ["W" * 9, *PUZZLES[kind].split()]
    if order == "inverted":
        grids = [grid.translate(SWAP_COLOURS) for grid in grids]
    if order == "shuffled":
        grids = disguised(rng, grids)
    start, goal, *rules = grids
    if order == "shuffled":
        rng.shuffle(rules)
    if order == "reversed":
        goal = goal[::-1]
        rules = [rule[::-1] for rule in reversed(rules)]
    return render(mask_of(start), mask_of(goal), rules)


generate(make)
