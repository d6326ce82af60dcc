"""A `NamedTuple` that is used as `typing.NamedTuple` is, and is quicker to define.

The standard one compiles code for each class. A plain `judge check` defines 150 records
as it starts, and that would be a seventh of its time. Here all records with the same
number of fields share that code.
"""

from collections import namedtuple
from collections.abc import Iterable
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, Any

__all__ = ["NamedTuple"]


class _RecordType(type):
    """Turns the annotations of a class into the fields of a tuple."""

    def __new__(
        cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]
    ) -> type:
        if any(getattr(base, "_fields", ()) for base in bases):
            # A subclass of a record keeps the fields of that record.
            return super().__new__(cls, name, bases, namespace)
        record: Any = super().__new__(cls, name, bases, {**namespace, "__slots__": ()})
        fields = tuple(record.__annotations__)
        defaults = {field: namespace[field] for field in fields if field in namespace}
        if tuple(defaults) != fields[len(fields) - len(defaults) :]:
            raise TypeError(f"in {name}, the fields with defaults must come last")

        template = _template(len(fields))
        for field, placeholder in zip(fields, template._fields, strict=True):
            setattr(record, field, getattr(template, placeholder))
        record._fields = fields
        record._field_defaults = defaults
        record.__match_args__ = fields  # type: ignore[misc]
        record.__new__ = _constructor(record, template.__new__)
        return record  # type: ignore[no-any-return]


@cache
def _template(length: int) -> Any:
    """A standard named tuple with so many fields."""
    return namedtuple("Template", [f"field{index}" for index in range(length)])


def _constructor(record: Any, template: FunctionType) -> FunctionType:
    """A copy of a template's `__new__`, with the record's fields as its parameters."""
    code = template.__code__.replace(
        co_varnames=("_cls", *record._fields), co_qualname=record.__qualname__
    )
    defaults = tuple(record._field_defaults.values())
    return FunctionType(code, template.__globals__, "__new__", defaults)


class _RecordBase(tuple[Any, ...], metaclass=_RecordType):
    """The methods that every named tuple has."""

    if TYPE_CHECKING:
        _fields: tuple[str, ...]

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Any:
        return cls(*values)

    def _replace(self, /, **changes: Any) -> Any:
        copy = tuple.__new__(type(self), map(changes.pop, self._fields, self))
        if changes:
            raise TypeError(f"{type(self).__name__} has no field {next(iter(changes))}")
        return copy

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        fields = [f"{name}={value!r}" for name, value in self._asdict().items()]
        return f"{type(self).__name__}({', '.join(fields)})"


if TYPE_CHECKING:
    from typing import NamedTuple
else:
    NamedTuple = _RecordBase
