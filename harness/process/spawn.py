"""The one description of a process to be started."""

from enum import StrEnum
from typing import NamedTuple

from harness.model.limits import ResourceLimits
from harness.model.programs import Pairs, Program, Words, slot

_LARGEST_JVM_STACK_MB = 1024


class Role(StrEnum):
    """Whose launcher, environment and scratch folder a process gets. Each seat runs one process at a time."""

    SOLUTION = "solution"
    JURY = "jury"


class Spawn(NamedTuple):
    """A program, and all that decides how it runs. It is confined to `program.access`, if it has one."""

    program: Program
    resource_limits: ResourceLimits
    args: Words = ()
    role: Role = Role.JURY
    seat: int = 0  # processes of one account that run at once each have their own
    env: Pairs = ()
    links: Pairs = ()  # names in its scratch folder, and what they point to
    fifos: Pairs = ()  # more names there, each for a FIFO that lies elsewhere
    provided: str = ""  # a folder whose files are copied into its scratch folder
    cwd: str = ""  # in place of its scratch folder
    readable: Words = ()  # beside what its program may read
    writable: Words = ()  # beside its scratch folder
    stderr_copy: str = (
        ""  # a file that gets all of its standard error, up to its output limit
    )

    def argv(self) -> Words:
        return (*self._filled(self.program.argv), *self.args)

    def environment(self) -> dict[str, str]:
        own = (pair.partition("=")[::2] for pair in self._filled(self.program.env))
        return dict((*self.env, *own))

    def _filled(self, words: Words) -> Words:
        if "\0" not in "".join(words):
            return words
        stack_mb = min(self.resource_limits.stack_mb, _LARGEST_JVM_STACK_MB)
        values = {
            "memory_mb": self.resource_limits.memory_mb,
            "stack_mb": stack_mb,
            "stack_kb": stack_mb * 1024,
        }
        for name, value in values.items():
            words = tuple(word.replace(slot(name), str(value)) for word in words)
        return words
