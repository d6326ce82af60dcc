"""Keeps a client's source from holding up the thread that drives all jobs.

That thread searches each source for the files and classes that it names. On a large
text that was made for it, such a search can take hours. So a worker first tries the
same search within a time limit.
"""

import os
import signal
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from harness.build import languages
from harness.build.plan import make_plan
from harness.build.read_policy import ReadPolicy
from harness.errors import UsageError
from harness.judging.jury_builder import with_detected_convention
from harness.judging.session import Session
from harness.model.programs import Language, Program, Source
from harness.model.task_types import AUTO_DETECT, JuryProgram
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.service.driver import Driver, QueuedRequest
from harness.store.digests import key_of

_ALWAYS_QUICK_BYTES = 8192
_TIME_LIMIT_S = 1
_PASSES_KEPT = 4096


class SourceText(NamedTuple):
    """A program that came as text."""

    language: str
    code: bytes
    files: tuple[tuple[str, bytes], ...] = ()  # beside it: their names and contents

    @property
    def size(self) -> int:
        """The bytes in all its files."""
        return len(self.code) + sum(len(data) for _, data in self.files)

    def write(self, folder: str, language: Language) -> Source:
        """Writes its files into a folder, which is then all that it owns."""
        extension = next(iter(languages.source_extensions(language)), "")
        main = f"solution{extension}"
        taken = {name.partition("/")[0] for name, _ in self.files}
        while main in taken:
            main = f"_{main}"
        for name, data in (*self.files, (main, self.code)):
            path = f"{folder}/{name}"
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(data)
        return Source(f"{folder}/{main}", language=self.language, owner_folder=folder)


class SourceTrials:
    """Tries large sources in a worker, and remembers those that have passed."""

    def __init__(self, session: Session, driver: Driver) -> None:
        self._session = session
        self._driver = driver
        self._passed: OrderedDict[str, None] = OrderedDict()

    def holds_back(self, request: QueuedRequest, texts: Iterable[SourceText]) -> bool:
        """Whether a request must wait for a trial, after which it starts again."""
        for text in texts:
            if text.size > _ALWAYS_QUICK_BYTES and key_of(text) not in self._passed:
                self._driver.run_aside(partial(self._try, request, text))
                return True
        return False

    def _try(self, request: QueuedRequest, text: SourceText) -> None:
        session = self._session
        policy = session.read_rules.policy(for_jury=True)
        try:
            session.executor.map([_TrialJob(text, session.config.languages, policy)])
        except Exception as error:
            self._driver.fail(request, error)
            return
        self._passed[key_of(text)] = None
        if len(self._passed) > _PASSES_KEPT:
            self._passed.popitem(last=False)
        self._driver.put_back([request])


class _TrialJob(NamedTuple):
    """Searches a source as a jury program's is, which includes a solution's search."""

    text: SourceText
    known_languages: tuple[Language, ...]
    read_policy: ReadPolicy

    def run(self, worker: Worker) -> None:
        language = languages.named(self.text.language, self.known_languages)
        source = self.text.write(worker.fresh_folder("trial"), language)
        # Older Pythons run no signal handler in the middle of a search by a regular
        # expression. So the timer kills a fork.
        pid = os.fork()
        if pid == 0:
            try:
                signal.signal(signal.SIGPROF, signal.SIG_DFL)
                signal.setitimer(signal.ITIMER_PROF, _TIME_LIMIT_S)
                self._search(source)
            finally:
                os._exit(0)
        _, status = os.waitpid(pid, 0)
        if status:
            raise UsageError(
                f"the source takes more than the limit of {_TIME_LIMIT_S} s to search "
                "for the files that it names"
            )

    def _search(self, source: Source) -> None:
        with suppress(UsageError):  # its own build will say so
            make_plan(source, self.known_languages, self.read_policy.for_source(source))
        program = Program((source.path,), key="", files=(("", source.path),))
        with_detected_convention(JuryProgram(source, AUTO_DETECT), program)
