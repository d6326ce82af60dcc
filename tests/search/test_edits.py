"""Random edits of inputs and of generator calls: most must stay valid, and together they must get everywhere."""

from random import Random

import pytest

from harness.model.test_set import GeneratedData
from harness.search.edits import edited
from harness.search.generator_calls import varied


def is_array(rows):
    return (
        len(rows) == 2
        and rows[0] == [str(len(rows[1]))]
        and all(1 <= int(value) <= 10**9 for value in rows[1])
    )


def is_edge_list(rows):
    (n, m), *edges = ([int(token) for token in row] for row in rows)
    return len(edges) == m and all(
        len(edge) == 2 and 1 <= min(edge) <= max(edge) <= n for edge in edges
    )


def is_grid(rows):
    (height, width), *lines = rows
    return len(lines) == int(height) and all(
        len(word) == int(width) and set(word) <= set(".#") for (word,) in lines
    )


def is_symmetric(rows):
    (size,), *matrix = rows
    cells = [row if len(row) > 1 else list(row[0]) for row in matrix]
    mirrored = [list(column) for column in zip(*cells, strict=True)]
    return (
        len(cells) == int(size)
        and cells == mirrored
        and all(set(row) <= set("01") for row in cells)
    )


def valid(holds, data):
    try:
        return holds([line.split() for line in data.decode().splitlines()])
    except ValueError:
        return False


@pytest.mark.parametrize(
    ("holds", "data"),
    [
        (is_array, b"6\n5 17 3 900 4 12\n"),
        (is_edge_list, b"6 5\n1 2\n2 3\n3 4\n2 5\n5 6\n"),
        (is_grid, b"4 5\n..#..\n#...#\n.##..\n....#\n"),
        (is_symmetric, b"4\n0 1 0 0\n1 0 1 1\n0 1 0 0\n0 1 0 0\n"),
        (is_symmetric, b"4\n0100\n1011\n0100\n0100\n"),
    ],
)
def test_most_edits_are_valid_and_some_change_the_size(holds, data):
    rng = Random(1)
    results = [edited(data, rng, [data]) for _ in range(400)]
    kept = [result for result in results if valid(holds, result)]
    assert data not in results
    assert len(kept) > 200
    sizes = [int(result.split()[holds is is_edge_list]) for result in kept]
    assert min(sizes) < int(data.split()[holds is is_edge_list]) < max(sizes)


def test_edits_reach_a_usual_limit_and_borrow_from_others():
    rng = Random(2)
    assert any(
        b"1000000000" in edited(b"2\n5 7\n", rng, []).split() for _ in range(2000)
    )
    assert b"ask\nstop\n" in {
        edited(b"ask\nask\n", rng, [b"ask\nstop\n"]) for _ in range(500)
    }


def test_any_bytes_can_be_edited_and_the_seed_decides_how():
    rng = Random(3)
    for _ in range(300):
        data = bytes(rng.choices(b"0012-. \n\nab\xff\r", k=rng.randrange(30)))
        assert edited(data, Random(4), [b"", b"\n"]) == edited(
            data, Random(4), [b"", b"\n"]
        )
        for _ in range(10):
            data = edited(data, rng, [b"", b"\n", b"1.5 x\n"])


def walk(call, calls):
    rng, seen = Random(5), []
    for _ in range(600):
        call = varied(call, calls, rng)
        seen.append(call.args)
    return seen


def test_named_arguments_cover_their_ranges_and_stay_inside():
    calls = [
        GeneratedData("g", ("n=3..250", "kind=path|star")),
        GeneratedData("g", ("extra=2",)),
        GeneratedData("h", ("m=1",)),
    ]
    seen = [
        dict(arg.split("=") for arg in args)
        for args in walk(GeneratedData("g", ("n=10", "seed=1")), calls)
    ]
    sizes = [int(args["n"]) for args in seen]
    assert (min(sizes), max(sizes)) == (3, 250)
    assert {args.get("kind") for args in seen} - {None} == {"path", "star"}
    assert {name for args in seen for name in args} == {"n", "kind", "extra", "seed"}


def test_words_keep_their_options_and_go_beyond_the_examples():
    calls = [
        GeneratedData("g", args, True)
        for args in [("-n", "10", "-t", "path"), ("-t", "star", "-n", "50")]
    ]
    seen = walk(calls[0], calls)
    assert {(args[0], args[2], args[3]) for args in seen} == {
        ("-n", "-t", "path"),
        ("-n", "-t", "star"),
    }
    assert min(int(args[1]) for args in seen) >= 0
    assert max(int(args[1]) for args in seen) > 50
