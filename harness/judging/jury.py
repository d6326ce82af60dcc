"""A problem's jury programs, built and ready to send to a worker."""

from collections.abc import Mapping
from typing import NamedTuple

from harness.model.limits import Limits
from harness.model.programs import Program, Source, Words
from harness.model.protocol import Protocol


class Jury(NamedTuple):
    """All that it takes to judge a solution on a case of one problem."""

    limits: Limits
    protocol: Protocol
    programs: Mapping[Source, Program]
    pty: bool = False
    record: bool = False
    show: bool = False
    keep: str = ""  # the folder in which each case leaves its whole files
    seed: int | None = None
    phrases: Words = ()  # to be sought in the jury's whole message
