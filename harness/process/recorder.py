"""Keeps the start and the end of a dialogue in bounded memory."""

from time import monotonic

from harness.model.facts import Chunk, Transcript

TAIL_BYTES = 32 * 1024
Entry = tuple[bool, float, bytes]


class Recorder:
    """The relay appends to `entries` itself, since a call for each message would slow it down."""

    def __init__(self, head_bytes: int) -> None:
        self.entries: list[Entry] = []
        self._started = monotonic()
        self._head: list[Entry] = []
        self._room = head_bytes

    def restart(self) -> None:
        self.entries.clear()
        self._head, self._room = [], TAIL_BYTES

    def trim(self) -> None:
        entries = self.entries
        moved = 0
        while self._room and moved < len(entries):
            side, time, data = entries[moved]
            self._head.append((side, time, data[: self._room]))
            if len(data) > self._room:
                entries[moved] = side, time, data[self._room :]
            else:
                moved += 1
            self._room = max(0, self._room - len(data))
        del entries[:moved]
        room = TAIL_BYTES
        for index in range(len(entries) - 1, -1, -1):
            side, time, data = entries[index]
            if len(data) >= room:
                entries[: index + 1] = [(side, time, data[-room:])]
                return
            room -= len(data)

    def transcript(self, total_bytes: int) -> Transcript:
        self.trim()
        head, tail = (
            tuple(Chunk(side, time - self._started, data) for side, time, data in part)
            for part in (self._head, self.entries)
        )
        omitted = total_bytes - sum(len(chunk.data) for chunk in head + tail)
        return Transcript(head, omitted, tail) if omitted else Transcript(head + tail)
