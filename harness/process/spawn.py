"""Describes a program to be run, and how its dialogue is to be carried."""

from enum import StrEnum

from harness.model.limits import ResourceLimits
from harness.model.programs import Program, StringPairs, Strings, placeholder
from harness.records import NamedTuple

_MAX_JVM_STACK_MB = 1024
# Jury programs of this instance get another seed for Python's hashes than all others.
OTHER_HASH_INSTANCE = 1


class Role(StrEnum):
    """The side of a process, which decides its launcher, variables and folders."""

    SOLUTION = "solution"
    JURY = "jury"


class Spawn(NamedTuple):
    """A program, and all that decides how it runs.

    It is confined to `program.access`, if that is set.
    """

    program: Program
    resource_limits: ResourceLimits
    args: Strings = ()
    role: Role = Role.JURY
    # Processes of one role that run at once have different numbers. Each number has its
    # own launcher and scratch folder.
    instance: int = 0
    env: StringPairs = ()
    links: StringPairs = ()  # names in its scratch folder, and what they point to
    fifos: StringPairs = ()  # more names there, each for a FIFO that lies elsewhere
    provided: str = ""  # a folder whose files are copied into its scratch folder
    cwd: str = ""  # in place of its scratch folder
    readable: Strings = ()  # in addition to what its program may read
    writable: Strings = ()  # in addition to its scratch folder
    stderr_copy: str = ""  # a file that gets its standard error, up to the output limit
    counts_writes: bool = False  # its launcher is to report how much it has written

    def argv(self) -> Strings:
        """Its whole command line."""
        return (*self._fill_in_limits(self.program.argv), *self.args)

    def environment(self) -> dict[str, str]:
        """The variables that it gets in addition to its launcher's."""
        variables = dict(self.env)
        for assignment in self._fill_in_limits(self.program.env):
            name, _, value = assignment.partition("=")
            variables[name] = value
        return variables

    def _fill_in_limits(self, words: Strings) -> Strings:
        has_placeholder = "\0" in "".join(words)
        if not has_placeholder:
            return words
        stack_mb = min(self.resource_limits.stack_mb, _MAX_JVM_STACK_MB)
        values = {
            "memory_mb": self.resource_limits.memory_mb,
            "stack_mb": stack_mb,
            "stack_kb": stack_mb * 1024,
        }
        for name, value in values.items():
            words = tuple(word.replace(placeholder(name), str(value)) for word in words)
        return words


class LinkSettings(NamedTuple):
    """How a solution's output is carried and recorded."""

    transcript_bytes: int  # kept from the start of the dialogue
    output_limit: int  # in bytes
    terminal: bool = False  # the solution writes to a terminal, and not to a pipe
    may_bypass: bool = False  # nobody needs a long dialogue to be recorded
