"""The time by which a search, or a stage of one, must stop."""

from time import monotonic

from harness.records import NamedTuple


class Deadline(NamedTuple):
    """A moment on the monotonic clock, which the workers share with the judge."""

    at: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        """The deadline that is this many seconds from now."""
        return cls(monotonic() + seconds)

    @property
    def left_s(self) -> float:
        """The seconds that are left, or 0."""
        return max(0.0, self.at - monotonic())

    @property
    def expired(self) -> bool:
        """Whether no time is left."""
        return self.left_s == 0

    def share(self, fraction: float) -> "Deadline":
        """An earlier deadline, which allows this fraction of the time that is left."""
        return Deadline.after(fraction * self.left_s)
