"""Our named tuple against the standard one."""

import copy
import pickle
import typing

import pytest

from harness import records


class Ours(records.NamedTuple):
    """A point."""

    x: int
    name: str = "origin"
    tags: tuple = ()

    @property
    def doubled(self):
        return 2 * self.x


class Standard(typing.NamedTuple):
    """A point."""

    x: int
    name: str = "origin"
    tags: tuple = ()

    @property
    def doubled(self):
        return 2 * self.x


class SameLength(records.NamedTuple):
    a: int
    b: int
    c: int = 3


def matched(kind):
    match kind(1, "a"):
        case kind(x, name, tags=()):
            return x, name


def subclassed(kind):
    class Derived(kind):
        note: str = "no field"

    copied = Derived(1, "a")._replace(x=2)
    return copied, copied.doubled, type(copied).__name__


USES = {
    "positions": lambda kind: kind(1, "a", (2,)),
    "keywords": lambda kind: kind(tags=(2,), x=1),
    "fields": lambda kind: (kind(4).x, kind(4).name, kind(4).doubled),
    "replace": lambda kind: kind(1)._replace(tags=(2,), x=5).doubled,
    "dictionary": lambda kind: list(kind(1)._asdict().items()),
    "make": lambda kind: kind._make([1, "a", ()]).name,
    "description": lambda kind: (kind._fields, kind._field_defaults, kind.__doc__),
    "repr": lambda kind: repr(kind(1)).removeprefix(kind.__name__),
    "hash": lambda kind: hash(kind(1)),
    "pickle": lambda kind: pickle.loads(pickle.dumps(kind(1, "a"))).name,
    "copy": lambda kind: copy.deepcopy(kind(1, "a")).name,
    "match": matched,
    "subclass": subclassed,
}
MISUSES = {
    "missing": lambda kind: kind(),
    "surplus": lambda kind: kind(1, 2, 3, 4),
    "unknown": lambda kind: kind(1, y=2),
    "replace unknown": lambda kind: kind(1)._replace(y=2),
    "set a field": lambda kind: setattr(kind(1), "x", 2),
    "set another name": lambda kind: setattr(kind(1), "y", 2),
}


@pytest.mark.parametrize("use", USES)
def test_it_does_what_the_standard_one_does(use):
    assert USES[use](Ours) == USES[use](Standard)


@pytest.mark.parametrize("kind", [Ours, Standard])
@pytest.mark.parametrize("misuse", MISUSES)
def test_it_refuses_what_the_standard_one_refuses(kind, misuse):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        MISUSES[misuse](kind)


def test_records_of_the_same_length_share_no_names_or_defaults():
    assert SameLength(b=2, a=1)._asdict() == {"a": 1, "b": 2, "c": 3}
    assert not hasattr(SameLength, "x")


def test_a_default_may_not_come_before_a_required_field():
    with pytest.raises(TypeError, match="must come last"):

        class Wrong(records.NamedTuple):
            first: int = 1
            second: int
