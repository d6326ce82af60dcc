"""The thread that drives the pipeline of a judge that stays up.

Only this thread touches the session. Other threads hand it requests, and get futures.
"""

import os
import threading
from abc import ABC, abstractmethod
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from harness import log
from harness.errors import JudgeError, UsageError, as_judge_error
from harness.judging.backend import Judging, JudgingRequest
from harness.judging.pipeline import Outcome, Pipeline
from harness.judging.session import Session
from harness.service.waker import Waker
from harness.workers.side_tasks import SideTasks

Answer = dict[str, Any]

_SIDE_WORK_PER_WORKER = 4


class NotStarted(JudgeError):
    """The judge stopped while a request was still in its queue."""


class QueuedRequest(ABC):
    """Something for the judge to do. Its methods are called by the driving thread."""

    def __init__(self) -> None:
        # It stays pending until it has its answer, so that it can be cancelled.
        self.future: Future[Answer] = Future()

    @abstractmethod
    def start(self) -> None:
        """Begins the work, which ends with a call of `Driver.answer`."""

    @abstractmethod
    def stop(self) -> None:
        """Ends whatever `start` has begun. It may be called more than once."""

    @abstractmethod
    def answer_to(self, error: UsageError | JudgeError) -> Answer | Exception:
        """What its future gets if it meets an error."""


class Driver:
    """Starts requests in their order as the pipeline has room, and answers them."""

    def __init__(self, session: Session, side_tasks: SideTasks | None) -> None:
        """Without `side_tasks`, whatever waits for a worker holds back the rest."""
        self._session = session
        self._side_tasks = side_tasks
        self.pipeline = Pipeline(session, long_lived=True, side_tasks=side_tasks)
        self._queue: OrderedDict[QueuedRequest, None] = OrderedDict()
        self._started: set[QueuedRequest] = set()
        self._on_outcome: dict[Judging, Callable[[Outcome], None]] = {}
        self._side_work = 0
        self._fatal_error: UsageError | JudgeError | None = None
        self._is_finishing = False

        # These are shared with other threads.
        self._inbox: deque[Callable[[], None]] = deque()
        self._waker = Waker()
        self._lock = threading.Lock()
        self._is_closed = False
        self._has_ended = threading.Event()
        self._pid = os.getpid()
        self._thread = threading.Thread(target=self._run, name="judge", daemon=True)
        self._thread.start()

    # For any thread.

    @property
    def is_in_fork(self) -> bool:
        """Whether this is a fork of the process that has the driving thread."""
        return os.getpid() != self._pid

    def require_open(self) -> None:
        """Raises UsageError if it takes no requests."""
        if self.is_in_fork:
            raise UsageError("a judge cannot be used in a fork; make one there")
        if self._is_closed:
            raise UsageError("the judge is closed")

    def submit(self, request: QueuedRequest) -> Future[Answer]:
        """Queues a request. To cancel its future ends its work."""
        with self._lock:
            self.require_open()
            request.future.add_done_callback(partial(self._on_future_done, request))
            self._post(partial(self._enqueue, request))
        return request.future

    def refuse_queued(self) -> None:
        """Gives NotStarted to the requests that are still in the queue."""
        self._post(self._refuse_queued)

    def cancel_all(self) -> None:
        """Takes no more requests, and cancels the futures of all."""
        with self._lock:
            self._is_closed = True
            self._post(self._cancel_all)

    def close(self) -> None:
        """Takes no more requests, and returns when all have their answers."""
        if threading.current_thread() is self._thread:
            raise UsageError("a judge cannot be closed by the callback of its future")
        with self._lock:
            self._is_closed = True
            self._post(self._finish)
        self._has_ended.wait()

    def _post(self, action: Callable[[], None]) -> None:
        self._inbox.append(action)
        self._waker.wake()

    def _on_future_done(self, request: QueuedRequest, future: Future[Answer]) -> None:
        if future.cancelled():
            self._post(partial(self.answer, request, {}))  # which nobody gets

    # For requests, in the driving thread.

    def judge(
        self, request: JudgingRequest, on_outcome: Callable[[Outcome], None]
    ) -> Judging:
        """Submits a request to the pipeline."""
        judging = self.pipeline.submit(request)
        self._on_outcome[judging] = on_outcome
        return judging

    def cancel(self, judging: Judging) -> None:
        """Withdraws what `judge` has submitted, if it is unfinished."""
        self._on_outcome.pop(judging, None)
        self.pipeline.cancel(judging)

    def run_aside(self, work: Callable[[], None]) -> None:
        """Runs a function that waits for workers, while other requests go on."""

        def counted_work() -> None:
            self._side_work += 1
            try:
                work()
            finally:
                self._side_work -= 1

        if self._side_tasks:
            self._side_tasks.start(counted_work)
        else:
            work()

    def put_back(self, requests: Sequence[QueuedRequest]) -> None:
        """Returns requests that had to wait to the front of the queue."""
        for request in reversed(requests):
            if request in self._started:
                self._started.remove(request)
                self._queue[request] = None
                self._queue.move_to_end(request, last=False)

    def answer(self, request: QueuedRequest, answer: Answer | Exception) -> None:
        """Ends a request, unless it has ended already."""
        # Left for later, since to stop work and to call a user's callbacks is not for
        # a side task, nor for the middle of the pipeline's step.
        self._post(partial(self._end, request, answer))

    def fail(self, request: QueuedRequest, error: Exception) -> None:
        """Ends a request with an error."""
        self.answer(request, request.answer_to(_known_error(error)))

    # The driving thread's own.

    def _run(self) -> None:
        try:
            while not self._is_done:
                try:
                    self._step()
                except Exception as error:
                    self._recover(error)
            self._close_pipeline()
        finally:
            # There are some left only if even the recovery has failed.
            self._is_closed = True
            for request in [*self._started, *self._queue]:
                _resolve(request.future, JudgeError("the judge's thread has failed"))
            self._waker.close()
            self._has_ended.set()

    @property
    def _is_done(self) -> bool:
        return self._is_finishing and not self._queue and not self._started

    @property
    def _has_room(self) -> bool:
        most_side_work = _SIDE_WORK_PER_WORKER * self._session.executor.size
        return self._side_work < most_side_work and self.pipeline.has_room

    def _step(self) -> None:
        self._waker.reset()
        while self._inbox:
            action = self._inbox.popleft()
            action()
        while self._queue and self._has_room:
            request, _ = self._queue.popitem(last=False)
            self._start(request)
        if self._is_done:
            return
        if self._fatal_error:
            self._session.executor.wait([self._waker.descriptor])
            return
        for judging in self.pipeline.wait([self._waker.descriptor]):
            if judging in self._on_outcome:
                self._conclude(judging, self._on_outcome.pop(judging))

    def _enqueue(self, request: QueuedRequest) -> None:
        self._queue[request] = None
        if self._fatal_error:
            self._end(request, self._fatal_error)

    def _start(self, request: QueuedRequest) -> None:
        self._started.add(request)
        if request.future.cancelled():
            return
        try:
            request.start()
        except Exception as error:
            if self._session.cluster and isinstance(error, JudgeError):
                raise
            self.fail(request, error)

    def _conclude(
        self, judging: Judging, on_outcome: Callable[[Outcome], None]
    ) -> None:
        def score() -> None:
            try:
                outcome = self.pipeline.outcome_of(judging)
            except Exception as error:
                outcome = _known_error(error)
            on_outcome(outcome)

        # Scoring may run a grader, or try a jury program that has failed.
        problem = judging.problem
        if problem.scoring.legacy_grader or problem.task_type.programs:
            self.run_aside(score)
        else:
            score()

    def _end(self, request: QueuedRequest, answer: Answer | Exception) -> None:
        if request not in self._queue and request not in self._started:
            return
        self._queue.pop(request, None)
        self._started.discard(request)
        try:
            request.stop()
        finally:
            _resolve(request.future, answer)

    def _refuse_queued(self) -> None:
        for request in list(self._queue):
            self._end(request, NotStarted("the judge is stopping"))

    def _cancel_all(self) -> None:
        for request in [*self._queue, *self._started]:
            request.future.cancel()

    def _finish(self) -> None:
        self._is_finishing = True

    def _recover(self, cause: Exception) -> None:
        """Fails what has started, whose state is unknown, and goes on with the rest.

        A cluster that is lost stays so, and fails every request.
        """
        log.debug("the pipeline has failed: %r", cause)
        error = _known_error(cause)
        if self._session.cluster:
            self._fatal_error = error
            for request in [*self._started, *self._queue]:
                self._end(request, error)
            return
        for request in list(self._started):
            self._end(request, request.answer_to(error))
        self._close_pipeline()
        with suppress(UsageError, OSError):  # it has no builder, and cannot make one
            self._session.programs.builder.cancel_all()
        self.pipeline = Pipeline(self._session, True, self._side_tasks)

    def _close_pipeline(self) -> None:
        if self._side_tasks:
            self._side_tasks.abort_all()
        self.pipeline.close()


def _resolve(future: Future[Answer], answer: Answer | Exception) -> None:
    if not future.set_running_or_notify_cancel():
        return
    if isinstance(answer, Exception):
        future.set_exception(answer)
    else:
        future.set_result(answer)


def _known_error(error: Exception) -> UsageError | JudgeError:
    if isinstance(error, UsageError | JudgeError):
        return error
    if isinstance(error, OSError):
        return as_judge_error(error)
    return JudgeError(f"internal error: {error!r}")
