"""A value that many jobs hold."""

import pickle
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Shared(Generic[Value]):
    """It is pickled once, and a worker unpickles it once for a run of jobs."""

    def __init__(self, value: Value) -> None:
        self.value = value

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps(self.value)

    def __reduce__(self) -> tuple[Callable[[bytes], "Shared[Any]"], tuple[bytes]]:
        return _unpickled, (self._pickled,)


@lru_cache(maxsize=4)
def _unpickled(data: bytes) -> Shared[Any]:
    return Shared(pickle.loads(data))
