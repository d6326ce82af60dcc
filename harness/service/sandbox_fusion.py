"""The requests and answers of SandboxFusion's /run_code."""

import base64
import os
import signal
from collections.abc import Mapping

from harness.build.job import COMPILER_TIME_LIMIT_S, BuildTimeout
from harness.errors import JudgeError, UsageError
from harness.formats.settings import JsonNode, Node, Settings
from harness.judging.session import Session
from harness.model.facts import StopReason
from harness.model.limits import MAX_PROCESSES, SCRATCH_MB, Limits
from harness.model.programs import BuildFailure
from harness.service.code_runs import (
    BuildOrder,
    CodeRun,
    FinishedRun,
    KeptSource,
    RecentSources,
    RunOutcome,
    RunRequest,
)
from harness.service.driver import Answer, Driver, QueuedRequest
from harness.service.judge import ClientRules
from harness.service.source_trials import SourceText, SourceTrials
from harness.text import clip

_DEFAULT_TIMEOUT_S = 10
_TIMEOUT_RANGE_S = (0.001, 86400)
_MEMORY_RANGE_MB = (-1, 1 << 20)
_MAX_FILES = 1000
_MAX_NAME_BYTES = 255

_OUT_OF_TIME = (StopReason.CPU, StopReason.WALL)
_EXCESSES = {
    StopReason.MEMORY: "it exceeded the memory limit",
    StopReason.OUTPUT: f"it printed more than {Limits().output_mb} MB",
    StopReason.SCRATCH: f"it wrote too many files, or more than {SCRATCH_MB} MB",
    StopReason.PROCESSES: f"it had too many threads, or over {MAX_PROCESSES} processes",
}


def read_request(content: object, rules: ClientRules) -> RunRequest:
    """Checks a request. Like SandboxFusion, it passes over unknown keys."""
    if isinstance(content, UsageError):
        raise content
    entries = JsonNode(content, key="a request").entries(required=("code", "language"))
    fields = Settings(
        {key: JsonNode(node.content, key=key) for key, node in entries.items()}
    )
    default_s = min(_DEFAULT_TIMEOUT_S, rules.max_time_s)
    time_s = fields.number("run_timeout", *_TIMEOUT_RANGE_S, default=default_s)
    memory_mb = round(fields.number("memory_limit_MB", *_MEMORY_RANGE_MB, default=-1))
    if memory_mb <= 0:
        memory_mb = rules.max_memory_mb
    rules.require_limits(time_s, memory_mb)

    build_time_s = fields.number(
        "compile_timeout", *_TIMEOUT_RANGE_S, default=_DEFAULT_TIMEOUT_S
    )
    text = SourceText(
        language=fields.text("language"),
        code=_read_bytes(fields, "code"),
        files=_read_files(fields.get("files")),
    )
    build = BuildOrder(text, min(build_time_s, COMPILER_TIME_LIMIT_S))
    fetch = _read_fetch_files(fields.get("fetch_files"))
    return RunRequest(build, _read_bytes(fields, "stdin"), time_s, memory_mb, fetch)


def _read_bytes(fields: Settings, key: str) -> bytes:
    try:
        return fields.text(key).encode()
    except UnicodeError:
        raise fields[key].error("it holds half of a surrogate pair") from None


def _read_files(node: Node | None) -> tuple[tuple[str, bytes], ...]:
    if node is None:
        return ()
    if not isinstance(node.content, Mapping):
        raise node.error("expected an object of names and their contents in base64")
    _require_few(node)
    contents = {}
    for name, encoded in node.content.items():
        if encoded is None:
            continue
        try:
            contents[_relative_path(node, name)] = base64.b64decode(encoded)
        except (TypeError, ValueError):
            raise node.error(f"{clip(name, 60)!r} is not in base64") from None
    for name in contents:
        _require_folders_free(node, name, contents)
    return tuple(sorted(contents.items()))


def _require_folders_free(node: Node, name: str, contents: Mapping[str, bytes]) -> None:
    folder = os.path.dirname(name)
    while folder:
        if folder in contents:
            raise node.error(f"{clip(folder, 60)!r} is both a file and a folder")
        folder = os.path.dirname(folder)


def _read_fetch_files(node: Node | None) -> tuple[str, ...]:
    if node is None:
        return ()
    names = tuple(item.text() for item in node.items())
    _require_few(node)
    for name in names:
        _relative_path(node, name)
    return names


def _require_few(node: Node) -> None:
    if len(node.content) > _MAX_FILES:
        raise node.error(f"there are more than the limit of {_MAX_FILES:,}")


def _relative_path(node: Node, name: str) -> str:
    """Returns a name in its plain form. It must stay in the working folder."""
    path = os.path.normpath(name)
    is_outside = path.partition("/")[0] in ("", ".", "..")
    if is_outside or not name.isprintable() or len(path.encode()) > _MAX_NAME_BYTES:
        raise node.error(
            f"{clip(name, 60)!r} is not the name of a file in the working folder, "
            f"of up to {_MAX_NAME_BYTES} bytes"
        )
    return path


class RunCodeRequest(QueuedRequest):
    """One request, from the queue to its answer. A bad one raises UsageError."""

    def __init__(
        self,
        session: Session,
        driver: Driver,
        sources: RecentSources,
        trials: SourceTrials,
        request: RunRequest,
    ) -> None:
        super().__init__()
        self._session = session
        self._driver = driver
        self._sources = sources
        self._trials = trials
        self._request = request
        self._source: KeptSource | None = None
        self._run: CodeRun | None = None

    def start(self) -> None:
        """See `QueuedRequest`."""
        if self._trials.holds_back(self, [self._request.build.text]):
            return
        backend = self._driver.pipeline.local
        self._source = self._sources.acquire(self._request.build, backend.builds)
        self._run = CodeRun(self._session, self._request, self._source, self._finish)
        backend.add(self._run)

    def stop(self) -> None:
        """See `QueuedRequest`."""
        if self._run:
            self._driver.pipeline.local.remove(self._run)
        if self._source:
            self._sources.release(self._source)
        self._run = None
        self._source = None

    def answer_to(self, error: UsageError | JudgeError) -> Answer | Exception:
        """See `QueuedRequest`."""
        if isinstance(error, UsageError):
            return error
        return _answer("SandboxError", str(error))

    def _finish(self, outcome: RunOutcome) -> None:
        assert self._source
        if isinstance(outcome, Exception):
            self._driver.fail(self, outcome)
        elif isinstance(outcome, BuildFailure):
            self._driver.answer(self, _answer_to_build(outcome, self._source))
        else:
            self._driver.answer(self, _answer_to_run(outcome, self._source))


def _answer_to_build(failure: BuildFailure, source: KeptSource) -> Answer:
    message = source.without_folder(failure.message)
    if failure.unavailable:
        return _answer("SandboxError", message)
    compile_result = _result("Finished", 1, stderr=message)
    if isinstance(failure, BuildTimeout):
        compile_result = _result("TimeLimitExceeded", None, stderr=message)
    return _answer("Failed") | {"compile_result": compile_result}


def _answer_to_run(finished: FinishedRun, source: KeptSource) -> Answer:
    run = finished.run
    stdout = finished.stdout.decode(errors="replace")
    stderr = source.without_folder(run.stderr.decode(errors="replace"))
    answer = _answer("Success" if run.clean else "Failed")
    if run.stop is None:
        run_result = _result("Finished", run.status, stdout, stderr)
    elif run.stop in _OUT_OF_TIME:
        run_result = _result("TimeLimitExceeded", None, stdout, stderr)
    else:
        answer["message"] = _EXCESSES[run.stop]
        run_result = _result("Finished", -signal.SIGKILL, stdout, stderr)
    answer["run_result"] = run_result | {"execution_time": run.wall_s}
    if source.is_compiled:
        answer["compile_result"] = _result("Finished", 0)
    for name, data in finished.fetched.items():
        answer["files"][name] = base64.b64encode(data).decode()
    return answer


def _answer(status: str, message: str = "") -> Answer:
    return {
        "status": status,
        "message": message,
        "compile_result": None,
        "run_result": None,
        "executor_pod_name": None,
        "files": {},
    }


def _result(
    status: str, return_code: int | None, stdout: str = "", stderr: str = ""
) -> Answer:
    return {
        "status": status,
        "execution_time": None,
        "return_code": return_code,
        "stdout": stdout,
        "stderr": stderr,
    }
