"""What the kit's `Validator` and `Reader` accept, return and say."""

import io
import json
import math
import random
import sys
import tempfile
from contextlib import redirect_stderr
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import kit
from harness.kit import Real

# testlib's validators refuse each of these.
NO_INTEGERS = [
    *("00", "01", "-01", "-0", "+1", "1_0", "--1", "-", "1-", "1.0", "1e1", "0x1"),
    *("\u0661", "\uff11", "\u00b2", "nan", "inf", "true", "1,1", "[1]", "1\0"),
]
NO_PLAIN_REALS = [
    *("00.5", "01", "-0", "-0.0", "+1", ".5", "5.", "-.5", "1e0", "1E-1", "1.2.3"),
    *("1_0.0", "\u0661.0", "nan", "inf", "-inf", "1,5", "0." + "1" * 999),
]


class Fault(Exception):
    pass


def validated(text, read):
    """What `read` returns if the text is valid, or else the validator's message."""
    said = io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stderr(said):
        patch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(text.encode())))
        with pytest.raises(SystemExit) as stop:
            validator = kit.Validator()
            result = read(validator)
            validator.accept()
    return {42: lambda: result, 43: said.getvalue}[stop.value.code]()


def checked(text, read):
    """What `read` returns if it reads the whole text, or else the reader's message."""

    def fault(message):
        raise Fault(message)

    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        reader = kit.Reader(file, fault)
        try:
            result = read(reader)
            reader.end()
        except Fault as error:
            return str(error)
    return result


def test_what_a_validator_returns():
    def read(validator):
        return [
            validator.integer(1, 9),
            validator.row(n=(1, 3), count=(-9, 0), p=Real(0, 1, 2), sign="[+-]"),
            validator.rows(2, u=(1, 3), v=(1, 3)),
            validator.rows(0, u=(1, 3)),
            validator.reals(2, -1, 1, decimals=(1, 2)),
            validator.integers(0, 1, 1),
        ]

    assert validated("7\n3 -9 0.25 +\n1 2\n2 3\n-1.0 0.50\n\n", read) == [
        *(7, (3, -9, 0.25, "+"), [(1, 2), (2, 3)], [], [-1, 0.5], []),
    ]


def test_what_a_reader_returns():
    def read(reader):
        return [
            reader.integers(2, 1, 9),
            reader.row(word="[a-z]+", x=Real()),
            reader.rows(2, u=(1, 3), v=(1, 3)),
            reader.reals(4),
            reader.near(100, 1e-6),
        ]

    assert checked(" 7\r\n8 ab\t1e3 1 2 2\n3 +1 .5 -0.0 007. 100.0001", read) == [
        *([7, 8], ("ab", 1000), [(1, 2), (2, 3)], [1, 0.5, 0, 7], 100.0001),
    ]


@pytest.mark.parametrize("word", NO_INTEGERS)
def test_an_integer_has_one_spelling(word):
    said = validated(word + "\n", lambda validator: validator.integer(-99, 99, "n"))
    assert said.startswith("line 1: n: expected an integer from -99 to 99, got '")
    said = checked(word, lambda reader: reader.integer(-99, 99, "n"))
    assert said.startswith("expected n from -99 to 99, got '")


@pytest.mark.parametrize("word", NO_PLAIN_REALS, ids=lambda word: word[:9])
def test_a_real_in_an_input_is_plain(word):
    said = validated(word + "\n", lambda validator: validator.row(x=Real()))
    assert said.startswith("line 1: x: expected a number, got '")


@pytest.mark.parametrize(
    "word", ["nan", "inf", "-Infinity", "1e999", "1_0", "0x1", "."]
)
def test_a_real_in_an_output_is_finite_and_decimal(word):
    assert checked(word, kit.Reader.real) == f"expected a number, got '{word}'"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1 a\n4 b\n", "line 2: n: expected an integer from 1 to 3, got '4'"),
        ("1 a\n2 \u00ea\n", r"line 2: s: expected a word that matches \w*, got '\xc3"),
        ("1 a\r\n2 b\n", r"line 1: s: expected a word that matches \w*, got 'a\r'"),
        ("1 a\n2 \n", "line 2: s: expected a word"),
        ("1  a\n2 b\n", "line 1: n s: expected 2 on this line, with single spaces"),
        ("1\ta\n2 b\n", "line 1: n s: expected 2 on"),
        (" 1 a\n2 b\n", "line 1: n s: expected 2 on"),
        ("1 a \n2 b\n", "line 1: n s: expected 2 on"),
        ("\ufeff1 a\n2 b\n", "line 1: n: expected an integer"),
        ("1 a\n", "line 2: expected n s, but the input ends"),
        ("1 a\n2 b", "line 2: the last line has no line end"),
        ("#secret: 1\n1 a\n2 b\n\n", "line 4: expected the end of the input, got ''"),
    ],
)
def test_a_wrong_row_is_named(text, said):
    message = validated(text, lambda validator: validator.rows(2, n=(1, 3), s=r"\w*"))
    assert message.startswith(said)


def test_a_line_holds_no_carriage_return():
    assert "a carriage return is not allowed" in validated("a\r\n", kit.Validator.line)


@pytest.mark.parametrize(
    ("decimals", "valid"),
    [(None, "1 0.5 0.25 0.125"), (2, "1 0.5 0.25"), ((2, 2), "0.25"), (0, "1")],
)
def test_the_digits_after_the_point(decimals, valid):
    def is_valid(word):
        result = validated(f"{word}\n", lambda v: v.reals(1, 0, 1, "p", decimals))
        return result == [float(word)]

    words = ["1", "0.5", "0.25", "0.125", "1.5"]
    assert list(filter(is_valid, words)) == valid.split()


def spoilt_rows(rng, count, bounds):
    rows = [[str(rng.randint(*pair)) for pair in bounds] for _ in range(count)]
    if rng.random() < 0.5:
        column = rng.randrange(len(bounds))
        low, high = bounds[column]
        no_number = rng.choice([*NO_INTEGERS, "", "1e999", "9" * 1001])
        rng.choice(rows)[column] = rng.choice([no_number, str(low - 1), str(high + 1)])
    text = "".join(" ".join(row) + "\n" for row in rows)
    if rng.random() < 0.3:
        place = rng.randrange(len(text))
        added = rng.choice(["", " ", "\n", "\r", "\t", ",", "-", "0"])
        text = text[:place] + added + text[place + rng.randrange(2) :]
    return text


def test_reading_in_bulk_changes_no_result_and_no_message(monkeypatch):
    rng = random.Random(1)
    trials = []
    for _ in range(400):
        count = rng.randint(2, 20)
        low = rng.choice([-5, 0, 3])
        bounds = [
            (low + column, 20 - column) for column in range(rng.choice([1, 2, 8]))
        ]
        text = spoilt_rows(rng, count, bounds)
        fields = {f"x{column}": pair for column, pair in enumerate(bounds)}
        high = rng.choice([20, math.inf])
        trials.append((text, count, low, high, fields, rng.choice([7, 64, 9999])))

    def results(text, count, low, high, fields, block_bytes):
        width = len(fields)
        monkeypatch.setattr(kit, "_BLOCK_BYTES", block_bytes)

        def rows(source):
            return source.rows(count - 1, **fields) + source.rows(1, **fields)

        def lines(source):
            return [source.integers(width, low, high) for _ in range(count)]

        return [
            *(validated(text, rows), validated(text, lines)),
            *(checked(text, rows), checked(text, lines)),
            checked(text, lambda reader: reader.reals(count * width, low, high)),
        ]

    monkeypatch.setattr(kit, "_MIN_BULK_STREAM_BYTES", math.inf)
    careful = [results(*trial[:-1], 9999) for trial in trials]
    monkeypatch.setattr(kit, "_MIN_BULK_STREAM_BYTES", 0)
    for trial, expected in zip(trials, careful, strict=True):
        assert repr(results(*trial)) == repr(expected), trial
    assert 100 < sum(isinstance(result[0], list) for result in careful) < 300


def test_blocks_may_cut_tokens_anywhere(monkeypatch):
    rng = random.Random(1)
    for _ in range(300):
        monkeypatch.setattr(kit, "_BLOCK_BYTES", rng.randint(1, 5))
        text = "".join(rng.choices("abc \n", k=rng.randrange(16)))
        words = text.split()
        assert checked(text, lambda r: [r.token() for _ in words]) == words  # noqa: B023


def test_a_token_may_be_long_but_not_endless(monkeypatch):
    assert checked("a" * 300_000, kit.Reader.token) == "a" * 300_000
    monkeypatch.setattr(kit, "_MAX_TOKEN_BYTES", 200_000)
    assert "a token is longer" in checked("a" * 300_000, kit.Reader.token)


@pytest.mark.parametrize(
    ("value", "expected", "tolerances", "close"),
    [
        (2.000001, 2, {"absolute": 1e-6}, True),
        (2.0000010000001, 2, {"absolute": 1e-6}, False),
        (-0.33, -0.3, {"relative": 0.1}, True),
        (-0.3, -0.33, {"relative": 0.09}, False),
        (1e-7, 0, {"relative": 1e-6}, False),
        (1e-7, 0, {"tolerance": 1e-6}, True),
        (1e9 + 1, 1e9, {"tolerance": 1e-6}, True),
        (1e9 + 1, 1e9, {"absolute": 1e-6}, False),
        (-1e308, 1e308, {"relative": 1.9}, False),
        (math.nan, 1, {"tolerance": 9}, False),
        (math.inf, 1e308, {"tolerance": 9}, False),
    ],
)
def test_is_close(value, expected, tolerances, close):
    assert kit.is_close(value, expected, **tolerances) is close


@pytest.mark.parametrize(
    ("read", "said"),
    [
        (lambda reader: reader.near(math.nan, 1e-6), "within 1e-06 of nan"),
        (lambda reader: reader.near(1, -1), "within -1 of 1"),
        (lambda reader: reader.integers(-1, 0, 1), "cannot read -1 values"),
        (lambda reader: reader.row(n=5), "the field n must be"),
        (lambda reader: reader.rows(5), "a row needs fields"),
    ],
)
def test_a_mistake_in_a_call_is_not_blamed_on_the_output(read, said):
    with pytest.raises((ValueError, TypeError), match=said):
        checked("junk", read)


PATH = [(1, 2, "weight"), (3, 2, "weight")]
LOOSE = {"simple": False, "connected": False}


@pytest.mark.parametrize(
    ("check", "arguments", "options", "said"),
    [
        ("distinct", [iter("abc")], {}, None),
        ("distinct", [[[1], [2], [1]]], {}, "'[1]' is repeated, at positions 1 and 3"),
        ("permutation", [[2, 3, 1]], {}, None),
        ("permutation", [[1, 0]], {"first": 0}, None),
        ("permutation", [[1, 3]], {}, "permutation of 1 to 2, got '3' at position 2"),
        ("permutation", [[2, 2], "p"], {}, "p: '2' is repeated, at positions 1 and 2"),
        ("tree", [3, PATH], {}, None),
        ("tree", [1, []], {}, None),
        ("tree", [4, PATH], {}, "a tree of 4 vertices has 3 edges, not 2"),
        ("tree", [4, [*PATH, (1, 3)]], {}, "not a tree: edge 3 (1 3) closes a cycle"),
        ("tree", [3, PATH], {"first": 0}, "(3 2) has a vertex that is not from 0 to 2"),
        ("graph", [3, [*PATH, (1, 3)]], {}, None),
        ("graph", [2, [(1, 0)]], {"first": 0}, None),
        ("graph", [4, PATH], {}, "no path joins the vertices 1 and 4"),
        ("graph", [3, [*PATH, (2, 2)]], {}, "edge 3 (2 2) is a loop"),
        ("graph", [3, [*PATH, (2, 3)]], {}, "edge 3 (2 3) repeats edge 2"),
        ("graph", [3, [*PATH, (2, 3)]], {"directed": True}, None),
        ("graph", [3, [*PATH, (3, 2)]], {"directed": True}, "(3 2) repeats edge 2"),
        ("graph", [4, [*PATH, (2, 2)]], LOOSE, None),
        ("graph", [3, [(0, 1)]], LOOSE, "(0 1) has a vertex that is not from 1 to 3"),
    ],
)
def test_checks_of_structure(check, arguments, options, said):
    def read(source):
        return getattr(source, f"check_{check}")(*arguments, **options)

    if said:
        assert checked("", read).endswith(said)
        assert validated("", read).endswith(said + "\n")
    else:
        assert checked("", read) is None


@pytest.mark.parametrize(
    ("answer", "output", "ending"),
    [
        ("1 1 0.5", "1 2 0.5", "in the answer file: values: '1' is repeated"),
        ("1 2", "1 2 0.5", "in the answer file: the answer ended where a number"),
        ("1 2 nan", "1 2 nan", "in the answer file: expected a number, got 'nan'"),
        ("1 2 0.5", "1 1 0.5", "43"),
        ("1 2 0.5", "2 1 0.6", "43"),
    ],
)
def test_the_fault_is_that_of_whoever_wrote_the_file(
    monkeypatch, answer, output, ending
):
    Path("answer").write_text(answer)
    Path("output").write_text(output)
    monkeypatch.setattr(sys, "argv", ["checker", "answer", "answer", "./"])
    with open("output") as stdin, pytest.raises(SystemExit) as stop:
        monkeypatch.setattr(sys, "stdin", stdin)
        jury = kit.Jury()
        for reader in (jury.answer, jury.output):
            reader.check_permutation(reader.integers(2, 1, 2))
        jury.output.near(jury.answer.real(), 1e-6)
    assert str(stop.value.code).startswith(ending)


def test_bounds_are_reported_only_on_request(monkeypatch, capsys):
    def read(validator):
        n = validator.integer(2, 100, "n")
        validator.rows(n, x=(0, math.inf), p=Real(1e-9, math.pi, 2), word=".")
        for row in (1, 2):
            validator.integers(1, 1, row + 2, f"row {row}")

    text = "2\n5 0.01 a\n6 3.13 b\n3\n2\n"
    validated(text, read)
    assert not capsys.readouterr().out
    monkeypatch.setenv(kit.BOUNDS_VARIABLE, "1")
    validated(text, read)
    lines = capsys.readouterr().out.splitlines()
    bounds = [json.loads(line.removeprefix(kit.BOUNDS_PREFIX)) for line in lines]
    start = read.__code__.co_firstlineno
    assert [tuple(bound.values()) for bound in bounds] == [
        ("n", start + 1, 2, 100, 2, 2, True, False),
        ("x", start + 2, 0, None, 5, 6, False, True),
        ("p", start + 2, 1e-9, math.pi, 0.01, 3.13, True, False),
        ("row #", start + 4, 1, None, 2, 3, False, True),
    ]


def test_constants_are_numbers_where_they_look_so(monkeypatch):
    given = {"n": "100", "eps": "1e-6", "letters": "01", "word": "nan"}
    monkeypatch.setenv(kit.CONSTANTS_VARIABLE, json.dumps(given))
    values = [getattr(kit.constants, name) for name in given]
    assert repr(values) == "[100, 1e-06, '01', 'nan']"
    with pytest.raises(NameError, match=r"no constant 'm' .* n, eps, letters, word"):
        kit.constants.m  # noqa: B018
