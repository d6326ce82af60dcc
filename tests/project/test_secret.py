"""`jury.secret`: its replies, its pins and its samples."""

import functools
import itertools
import math
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from harness import kit
from tests.support import needs, program

MESSAGE = Path("judgemessage.txt")


@pytest.fixture
def new_jury(monkeypatch):
    def make(given="1\n", seed=0):
        Path("input").write_text(given)
        monkeypatch.setattr(sys, "argv", ["jury", "input", "input", "./"])
        monkeypatch.setenv("JUDGE_SEED", str(seed))
        return kit.Jury()

    return make


def rejection(secret, holds):
    with pytest.raises(SystemExit) as stop:
        secret.require(holds, "wrong")
    assert stop.value.code == 43
    return MESSAGE.read_text()


def bisect(secret, low, high, left=1):
    """The lambda reads a variable that changes, as those of real interactors do."""
    while high - low >= left:
        middle = (low + high) // 2
        if secret.reveal(lambda number: number <= middle):  # noqa: B023
            high = middle
        else:
            low = middle + 1
    return low, high


def test_the_largest_group_stays_and_the_seed_breaks_ties(new_jury):
    def replies(reply_for, **more):
        return {
            str(new_jury(seed=seed).secret(range(10)).reveal(reply_for, **more))
            for seed in range(12)
        }

    assert replies(lambda s: s < 4) == {"False"}
    assert replies(lambda s: [s < 5]) == {"[False]", "[True]"}
    assert replies(lambda s: s < 5, avoid=True) == {"False"}
    assert replies(lambda s: "hit", avoid="hit") == {"hit"}


@pytest.mark.parametrize("size", [2**6, 2**60])
@pytest.mark.parametrize("pin", ["", "#secret: 41\n"])
def test_a_guess_between_two_fails_and_the_other_is_named(new_jury, size, pin):
    secret = new_jury(pin + "1\n").secret(range(size))
    low, high = bisect(secret, 0, size - 1, left=2)
    assert not pin or (low, high) == (40, 41)
    assert f"the secret {low} fits" in rejection(secret, lambda s: s == high)


def test_an_earned_answer_passes_on_a_sample(new_jury):
    secret = new_jury().secret(range(10**20))
    found, _ = bisect(secret, 0, 10**20 - 1)
    secret.require(lambda s: s == found, "wrong")
    assert secret.settle() == found


def test_a_sample_keeps_the_rival_that_has_the_same_remainders(new_jury):
    secret = new_jury().secret(range(2 * 101 * 103 * 107 * 109))
    for prime in (101, 103, 107, 109):
        secret.reveal(lambda s: s % prime)  # noqa: B023
    assert "fits" in rejection(secret, lambda s: s < 101 * 103 * 107 * 109)
    assert "fits" in rejection(secret, lambda s: s >= 101 * 103 * 107 * 109)


def test_a_sample_finds_the_rival_behind_remainders_that_thin_it_out(new_jury):
    primes = (1009, 1013, 1019)
    secret = new_jury().secret(range(2 * math.prod(primes)))
    for prime in primes:
        secret.reveal(lambda s: s % prime)  # noqa: B023
    assert "fits" in rejection(secret, lambda s: s < math.prod(primes))
    assert "fits" in rejection(secret, lambda s: s >= math.prod(primes))


def digest(secret, question):
    return zlib.crc32(b"%d" % zlib.crc32(repr((secret, question)).encode())) >> 8


def ask_hashes(secret, count, modulus):
    return [
        secret.reveal(lambda s: digest(s, question) % modulus)  # noqa: B023
        for question in range(count)
    ]


@pytest.fixture
def brief_search(monkeypatch):
    monkeypatch.setattr(kit, "_AUDIT_WORK", 10_000)
    monkeypatch.setattr(kit, "_LAST_SEARCH_BATCHES", 4)
    monkeypatch.setattr(kit, "_SECRETS_MOVED", 1)


@pytest.mark.parametrize(
    ("space", "count", "modulus"),
    [
        (range(10**18), 40, 2),
        (range(10**18), 2, 10**5),
        (lambda rng: rng.sample(range(16), 16), 6, 64),
    ],
)
def test_a_sample_that_hashes_have_thinned_out_accepts_no_guess(
    new_jury, brief_search, space, count, modulus
):
    """Far more secrets fit than the one that the sample is left with."""
    secret = new_jury().secret(space)
    ask_hashes(secret, count, modulus)
    guess = secret._remaining[0]
    with pytest.raises(
        SystemExit, match="cannot tell whether the solution has guessed"
    ):
        secret.require(lambda s: s == guess, "wrong")
    with pytest.raises(SystemExit, match="too much like a hash"):
        secret.reveal(lambda s: s == guess, avoid=True)
    assert "fits" in rejection(secret, lambda s: s != guess)


def test_hashes_leave_no_doubt_of_a_settled_secret_or_a_small_space(
    new_jury, brief_search
):
    secret = new_jury().secret(range(10**18))
    settled = secret.settle()
    assert ask_hashes(secret, 3, 1000) == [digest(settled, q) % 1000 for q in range(3)]
    secret.require(lambda s: s == settled, "wrong")

    secret = new_jury().secret(lambda rng: rng.randrange(300))
    replies = ask_hashes(secret, 3, 1000)
    secret.require(lambda s: digest(s, 0) % 1000 == replies[0], "wrong")


def test_a_search_that_runs_out_of_time_accepts_no_guess(new_jury, monkeypatch):
    secret = new_jury().secret(range(10**9))
    found, _ = bisect(secret, 0, 10**9 - 1)
    monkeypatch.setattr(kit, "_NEAREST_SEARCH_S", 0)
    with pytest.raises(SystemExit, match="too many parts"):
        secret.require(lambda s: s == found, "wrong")


def test_earned_answers_pass_after_bits_and_after_remainders(new_jury):
    secret = new_jury().secret(range(2**24))
    bits = [secret.reveal(lambda s: s >> place & 1) for place in range(24)]  # noqa: B023
    found = sum(bit << place for place, bit in enumerate(bits))
    secret.require(lambda s: s == found, "wrong")

    secret = new_jury("#secret: 12345678\n").secret(range(10**8))
    for prime in (101, 103, 107, 109):
        secret.reveal(lambda s: s % prime)  # noqa: B023
    secret.require(lambda s: s == 12345678, "wrong")


def test_a_drawn_order_is_found_only_by_comparing_all(new_jury):
    secret = new_jury().secret(lambda rng: rng.sample(range(12), 12))

    def compare(first, second):
        return secret.reveal(lambda s: -1 if s[first] < s[second] else 1)

    order = sorted(range(11), key=functools.cmp_to_key(compare))
    secret.require(lambda s: all(s[a] < s[b] for a, b in itertools.pairwise(order)), "")
    assert "fits" in rejection(secret, lambda s: s[11] != 0)


def test_a_reply_that_cannot_be_repeated_is_the_jurys_fault(new_jury):
    class Question:
        limit = 0

    secret = new_jury().secret(range(10**9))
    Question.limit = 5 * 10**8
    secret.reveal(lambda s: s < Question.limit)
    Question.limit = 0
    with pytest.raises(SystemExit, match="now gives other replies"):
        secret.require(lambda s: True, "wrong")


@pytest.mark.parametrize(
    ("pin", "order"),
    [("(2, 1, 3)", (2, 1, 3)), ("2 1 3 \r", (2, 1, 3)), ("@-1", (3, 2, 1))],
)
def test_pins_come_in_turn_and_are_no_part_of_the_input(new_jury, pin, order):
    jury = new_jury(f"#secret: {pin}\n#secret: b\n7\n")
    assert jury.secret(itertools.permutations([1, 2, 3])).reveal(tuple) == order
    assert (jury.choose("abc"), jury.input.text()) == ("b", "7\n")


@pytest.mark.parametrize(
    ("given", "candidates", "said"),
    [
        ("#secret: 9\n", range(9), "'9' is none of the candidates"),
        ("#secret: -1\n", range(10**9), "'-1' is none of the candidates"),
        ("#secret: 1\n", lambda rng: rng.random(), "pinned by a number"),
        ("", [], "no candidates"),
        ("", itertools.repeat(0), "more than 2,000,000 candidates"),
    ],
)
def test_a_bad_secret_is_the_jurys_fault(new_jury, given, candidates, said):
    with pytest.raises(SystemExit, match=said):
        new_jury(given).secret(candidates)


@needs("pypy3")
def test_a_sample_works_under_pypy_as_other_judges_may_run_it():
    source = """
        from kit import Jury
        secret = Jury().secret(range(10**9))
        secret.reveal(lambda s: s < 10)
        secret.require(lambda s: s < 10, "wrong")
    """
    shutil.copy(kit.__file__, ".")
    Path("input").touch()
    command = ["pypy3", program(source), "input", "input", "./"]
    assert subprocess.run(command).returncode == 43
