"""The builds of the solutions that a pipeline holds, and when they are let go."""

from harness.build.builder import Builder, BuildOutcome, BuildSettings, PendingBuild
from harness.judging.session import Session
from harness.model.programs import Source
from harness.store.store import Store

_BUILDS_PER_LEASE_PER_WORKER = 16


class _BuildLease:
    """A builder for a limited number of solutions, with its own lease on the store.

    It closes after the last of them. Their builds then take no memory, and may be
    pruned.
    """

    def __init__(self, session: Session, capacity: int) -> None:
        self._cache = session.cache
        self._store = Store.open(session.store.root)
        self.builder = session.programs.new_builder(self._store)
        self._places_left = capacity
        self._users = 0

    @property
    def takes_more(self) -> bool:
        return self._places_left > 0

    def acquire(self) -> None:
        self._places_left -= 1
        self._users += 1

    def release(self) -> None:
        self._users -= 1
        self._close_if_unused()

    def take_no_more(self) -> None:
        if self.takes_more:
            self._places_left = 0
            self._close_if_unused()

    def _close_if_unused(self) -> None:
        if self._users == 0 and not self.takes_more:
            self.builder.cancel_all()
            self._store.close()
            self._cache.prune()


class HeldBuild:
    """A build whose program stays in the store until it is released.

    Until it has an outcome, it is a `JobSource`.
    """

    running = 0  # the builder keeps count of its own jobs

    def __init__(
        self, builder: Builder, pending: PendingBuild, lease: _BuildLease | None = None
    ) -> None:
        self._builder = builder
        self._pending = pending
        self._lease = lease

    @property
    def outcome(self) -> BuildOutcome | None:
        """None until it is done."""
        return self._pending.outcome

    def send_job(self) -> bool:
        """Has the builder send what it has queued."""
        self._builder.dispatch()
        return False

    def release(self) -> None:
        """Cancels it if it is not done, and lets its program be pruned."""
        if self._lease is None:
            return
        if self.outcome is None:
            self._builder.cancel(self._pending)
        self._lease.release()


class SolutionBuilds:
    """Requests the builds of solutions.

    For one command, each source is read once and stays built. A `long_lived` judge
    reads a source each time, since it may have been edited, and lets go of its build.
    """

    def __init__(self, session: Session, long_lived: bool) -> None:
        self._session = session
        self._long_lived = long_lived
        self._lease: _BuildLease | None = None  # the one that takes new solutions

    def request(self, source: Source, settings: BuildSettings) -> HeldBuild:
        """Queues a build, unless the store has it. `settings` need a long-lived one."""
        policy = self._session.read_rules.policy()
        if not self._long_lived:
            builder = self._session.programs.builder
            (pending,) = builder.request([(source, policy)])
            return HeldBuild(builder, pending)

        if self._lease is None or not self._lease.takes_more:
            capacity = _BUILDS_PER_LEASE_PER_WORKER * self._session.executor.size
            self._lease = _BuildLease(self._session, capacity)
        pending = self._lease.builder.request_anew(source, policy, settings)
        self._lease.acquire()
        return HeldBuild(self._lease.builder, pending, self._lease)

    def close(self) -> None:
        """Lets go of the last builds, once they are all released."""
        if self._lease:
            self._lease.take_no_more()
