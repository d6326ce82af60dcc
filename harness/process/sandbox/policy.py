"""Turns what a program may read and write into the order from which a launcher builds its sandbox."""

from functools import lru_cache
from typing import NamedTuple

from harness.model.programs import Access, Words
from harness.process.launcher import kernel, messages
from harness.process.sandbox.backend import Backend, available_backend
from harness.process.sandbox.file_view import FileView
from harness.process.sandbox.seccomp import FilterOptions, compile_filter


class Policy(NamedTuple):
    """All that a sandbox is made from."""

    access: Access
    writable: Words
    temporary: str  # the folder that stands in for /tmp
    counts_resources: bool  # it holds a solution

    @property
    def is_supervised(self) -> bool:
        return available_backend() is Backend.LANDLOCK


@lru_cache(maxsize=16)
def file_view(policy: Policy) -> FileView:
    return FileView(policy.access, policy.writable, policy.temporary)


def sandbox_order(policy: Policy) -> messages.Sandbox:
    view = file_view(policy)
    options = FilterOptions(
        supervised=policy.is_supervised,
        counts_resources=policy.is_supervised and policy.counts_resources,
        isolated=policy.access.isolated,
    )
    return messages.Sandbox(
        landlock_version=kernel.landlock_version() if policy.is_supervised else 0,
        uses_namespaces=available_backend() is Backend.NAMESPACES,
        readable=view.readable,
        listable=view.listable,
        writable=view.writable,
        links=view.links,
        temporary=policy.temporary,
        filter=compile_filter(options),
    )
