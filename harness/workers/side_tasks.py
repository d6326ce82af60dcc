"""Lets code that waits for workers run beside the loop that drives them.

Loading a problem or screening a checker is written as plain code that calls
`Executor.wait`. In a judge that stays up, that must not hold back other jobs. So it
runs as a side task, which is a coroutine made of a thread: it runs only while the
driving thread waits for it, and hands back control where it would wait. No two threads
ever run the judge's code at once, and so that code needs no locks.
"""

import threading
from collections.abc import Callable


class _Aborted(BaseException):
    """Unwinds a side task that is no longer wanted."""


class SideTask(threading.Thread):
    """One function, run in turns."""

    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__(name="judge side task", daemon=True)
        self.has_ended = False
        self.is_aborted = False
        self._work = work
        self._error: BaseException | None = None
        self._its_turn = threading.Semaphore(0)
        self._drivers_turn = threading.Semaphore(0)

    def run(self) -> None:
        try:
            self._await_turn()
            self._work()
        except _Aborted:
            pass
        except BaseException as error:
            self._error = error
        self.has_ended = True
        self._drivers_turn.release()

    def take_turn(self) -> None:
        """Runs it until it pauses or ends, and raises what it raised."""
        self._its_turn.release()
        self._drivers_turn.acquire()
        if self._error and not self.is_aborted:
            raise self._error

    def pause(self) -> None:
        """Hands control back, until its next turn."""
        self._drivers_turn.release()
        self._await_turn()

    def _await_turn(self) -> None:
        self._its_turn.acquire()
        if self.is_aborted:
            raise _Aborted


class SideTasks:
    """The side tasks of one driving thread."""

    def __init__(self) -> None:
        self._tasks: list[SideTask] = []

    def start(self, work: Callable[[], None]) -> SideTask:
        """Runs a function until it first waits, and later in `resume_all`."""
        task = SideTask(work)
        task.start()
        self._tasks.append(task)
        self._resume(task)
        return task

    def resume_all(self) -> None:
        """Gives each task a turn."""
        for task in list(self._tasks):
            self._resume(task)

    def abort(self, task: SideTask) -> None:
        """Makes a task raise where it waits, and so ends it."""
        task.is_aborted = True
        while not task.has_ended:
            self._resume(task)

    def abort_all(self) -> None:
        """Ends every task."""
        for task in list(self._tasks):
            self.abort(task)

    def _resume(self, task: SideTask) -> None:
        try:
            task.take_turn()
        finally:
            if task.has_ended:
                self._tasks.remove(task)


def pause_if_side_task() -> bool:
    """In a side task, waits for its next turn. Returns whether this is one."""
    thread = threading.current_thread()
    if not isinstance(thread, SideTask):
        return False
    thread.pause()
    return True
