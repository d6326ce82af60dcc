"""What a worker and a launcher say to each other."""

from __future__ import annotations

import marshal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import dataclass_transform
else:  # `typing` alone would add megabytes to every solution's memory

    def dataclass_transform(**_):
        return lambda record: record


Words = tuple[str, ...]
FLUSH_AND_LEAVE = 24  # the signal on which a script in a fork does so: SIGXCPU, which programs leave alone
_WITHOUT_REFERENCES = 2  # the version of marshal in which equal values are equal bytes


@dataclass_transform(kw_only_default=True)
class Message:
    def __init__(self, **fields: object) -> None:
        self.__dict__ = fields

    def encode(self) -> bytes:
        return marshal.dumps((type(self).__name__, vars(self)), _WITHOUT_REFERENCES)


class Sandbox(Message):
    """What a program may reach. It has no network."""

    trees: Words  # may be read, less what is hidden
    hidden: Words
    own: Words  # may be read, even if hidden
    listable: Words
    writable: Words  # the first is its scratch folder
    names_tmp: bool  # it may look in /tmp for what it has written there
    isolated: bool  # it may leave no marks on files, nor lock or watch them


class Start(Message):
    """Comes with three descriptors: the program's standard streams. Answered by Ended, Failed or Unconfined."""

    argv: Words
    env: dict[str, str]
    cwd: str
    stack_bytes: int
    cores: list[int]
    script: Words  # a Python main file and its helpers, to be run in a fork of the launcher
    key: str  # names the script's content
    sandbox: bytes  # an encoded Sandbox, which is decoded only when it differs from the last; empty for none
    # With these it is run once for each, and comes with three descriptors for each. Ran is then the answer.
    series: tuple[Words, ...] = ()  # further arguments
    patience_s: float = 0  # for each run


class Stop(Message):
    """Kills the program that is running, if any."""


class Probe(Message):
    """Asks which protections hold inside a sandbox. Answered by Probed or Unconfined."""

    sandbox: bytes
    forbidden_file: str


class Ended(Message):
    """The program and all of its descendants are gone."""

    status: int
    cpu_s: float
    wall_s: float
    memory_mb: float
    stack_bytes: int  # what could be granted


class Ran(Message):
    """A series is over, perhaps before its last run."""

    ends: list[tuple[int, float, float, float]]  # status, CPU time, wall time and memory
    lasting: bool  # the next run is still going. It may be stopped as any other, and Ended follows
    stack_bytes: int


class Failed(Message):
    """The program could not be started."""

    errno: int


class Unconfined(Message):
    """The sandbox could not be set up."""

    reason: str


class Probed(Message):
    working: Words


_KINDS = {kind.__name__: kind for kind in Message.__subclasses__()}


def decode(payload: bytes) -> Message:
    name, fields = marshal.loads(payload)
    return _KINDS[name](**fields)
