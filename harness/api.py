"""The public Python API."""

import atexit
import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from harness import files
from harness.errors import JudgeError, UsageError, as_command_error
from harness.judging import check as checking
from harness.judging.options import MAX_REPEAT, Options, Progress
from harness.judging.session import Session
from harness.model.facts import UpperBound
from harness.model.problem import Problem
from harness.model.results import (
    CaseResult,
    ProblemResults,
    Protections,
    SubmissionResult,
)
from harness.model.test_set import CaseRef
from harness.reports.wording import RAN, is_lower_bound, path_of
from harness.rules.failure_rate import FailureRate, rate_of_case, rate_of_submission

if TYPE_CHECKING:
    from concurrent.futures import Future

__all__ = [
    "CaseSummary",
    "FailureRate",
    "Judge",
    "JudgeError",
    "Result",
    "UsageError",
    "batch",
    "check",
]

Path = str | os.PathLike[str]

# The command line has the same limits.
_MOST_JOBS = 256
_LONGEST_TIME_LIMIT_S = 86400
_LARGEST_MEMORY_LIMIT_MB = 1 << 20


@dataclass(frozen=True, kw_only=True)
class CaseSummary:
    """What a solution did on one test case."""

    name: str
    group: str
    verdict: str
    message: str
    cpu_s: float
    wall_s: float
    memory_mb: float
    share: float = 1
    score: float | None = None
    max_score: float | None = None
    memory_is_upper_bound: bool = False
    failure_rate: FailureRate | None = None  # with `repeat`


@dataclass(frozen=True, kw_only=True)
class Result:
    """A solution's verdict and score on a problem, with its cases."""

    problem: str
    solution: str
    path: str | None = None
    verdict: str
    message: str
    score: float | None  # None if it only ran, with no answer to hold it to
    max_score: float | None
    partial: bool = False
    score_is_lower_bound: bool = False
    failure_rate: FailureRate | None = None  # with `repeat`
    protections: tuple[str, ...] = field(repr=False)
    cases: tuple[CaseSummary, ...] = field(repr=False)


def check(
    problem: Path,
    solution: Path | Sequence[Path],
    *,
    config: Path | None = None,
    groups: str | Sequence[str] = (),
    cases: str | Sequence[str] = (),
    jobs: int | None = None,
    seed: int | None = None,
    fail_fast: bool = False,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    sandbox: bool = True,
    allow_read: Path | Sequence[Path] = (),
    pass_env: str | Sequence[str] = (),
    python: Path | None = None,
    repeat: int | None = None,
) -> Result:
    """Judges a solution as `judge check` does.

    `solution` is a path, or a command as a list of words. Raises UsageError where the
    command exits with 2, and JudgeError where it exits with 3.
    """
    _require_numbers(jobs, seed, time_limit, memory_limit)
    _require_positive("repeat", repeat, MAX_REPEAT, whole=True)
    options = Options(
        config=_optional_path(config),
        jobs=jobs,
        repeat=repeat,
        groups=_words(groups),
        cases=_words(cases),
        seed=seed,
        fail_fast=fail_fast,
        time_limit=time_limit,
        memory_limit=memory_limit,
        sandbox=sandbox,
        allow_read=_words(allow_read),
        pass_env=_words(pass_env),
        python=os.fspath(python or ""),
    )
    name = os.fspath(problem)
    paths: Sequence[str] = ()
    command: Sequence[str] = ()
    if isinstance(solution, str | os.PathLike):
        paths = _words(solution)
    else:
        command = _words(solution)

    try:
        with Session(options) as session:
            loaded = _load_problem(session, name, paths)
            submissions = checking.named_submissions(
                options, loaded.overlay, paths, command
            )
            problem_results = checking.check(session, loaded, submissions)
            if session.interrupted:
                raise KeyboardInterrupt
            protections = session.protections
    except (UsageError, JudgeError):
        raise
    except OSError as error:
        raise as_command_error(error) from error
    except Exception as error:
        raise JudgeError(f"internal error: {error!r}") from error
    return _public_result(problem_results, protections)


class Judge:
    """A judge that keeps its workers, problems and jury programs until it is closed.

    Any thread may use it. As a context manager it closes itself, and cancels the jobs
    that are left if the block has raised.
    """

    def __init__(
        self,
        *,
        config: Path | None = None,
        jobs: int | None = None,
        seed: int | None = None,
        fail_fast: bool = False,
        time_limit: float | None = None,
        memory_limit: int | None = None,
        sandbox: bool = True,
        allow_read: Path | Sequence[Path] = (),
        pass_env: str | Sequence[str] = (),
        python: Path | None = None,
        cluster: str = "",
    ) -> None:
        """Starts the workers. It never runs more than `jobs` solutions at once."""
        # This brings the JSON report, which `check` does without.
        from harness.service.judge import JudgeService  # noqa: PLC0415

        _require_numbers(jobs, seed, time_limit, memory_limit)
        options = Options(
            config=_optional_path(config),
            jobs=jobs,
            seed=seed,
            fail_fast=fail_fast,
            time_limit=time_limit,
            memory_limit=memory_limit,
            sandbox=sandbox,
            allow_read=_words(allow_read),
            pass_env=_words(pass_env),
            python=os.fspath(python or ""),
            cluster=cluster,
        )
        try:
            home = os.getcwd()
            self._service = JudgeService(options, "harness.Judge")
        except OSError as error:
            raise as_command_error(error) from error
        self._service.start(home)
        self._close_at_exit = partial(self.close, cancel=True)
        atexit.register(self._close_at_exit)

    def submit(self, job: Mapping[str, Any]) -> "Future[dict[str, Any]]":
        """Queues a job, and returns a future of the line that `batch` would give it.

        To cancel the future ends the job, even while its program runs.
        """
        return self._service.submit(job)

    def close(self, *, cancel: bool = False) -> None:
        """Waits for the jobs that are left, or cancels them, and ends the workers."""
        self._service.close(cancel)
        atexit.unregister(self._close_at_exit)

    def __enter__(self) -> "Judge":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.close(cancel=error_type is not None)


def batch(
    source: Iterable[Mapping[str, Any]] | Path,
    /,
    *,
    out: Path | None = None,
    retry: bool = False,
    config: Path | None = None,
    jobs: int | None = None,
    seed: int | None = None,
    fail_fast: bool = False,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    sandbox: bool = True,
    allow_read: Path | Sequence[Path] = (),
    pass_env: str | Sequence[str] = (),
    python: Path | None = None,
    cluster: str = "",
) -> Generator[dict[str, Any], None, None]:
    """Judges jobs as `judge batch` does, and yields each result line as a dictionary.

    `source` is the jobs as dictionaries, or the path of a file of them. With `out`,
    each result is also added to that file, and the jobs that it already holds are
    passed over. A bad job gets an error line, and raises nothing.
    """
    # These bring SQLite and the JSON report, which `check` does without.
    from harness.service import batch as batches  # noqa: PLC0415
    from harness.service import feed  # noqa: PLC0415

    _require_numbers(jobs, seed, time_limit, memory_limit)
    if isinstance(source, Mapping):
        raise UsageError("expected jobs, and found one job; put it in a list")
    options = Options(
        config=_optional_path(config),
        jobs=jobs,
        seed=seed,
        fail_fast=fail_fast,
        time_limit=time_limit,
        memory_limit=memory_limit,
        sandbox=sandbox,
        allow_read=_words(allow_read),
        pass_env=_words(pass_env),
        python=os.fspath(python or ""),
        cluster=cluster,
    )
    if out is not None and (not os.fspath(out) or files.is_stream(os.fspath(out))):
        raise UsageError(
            f"out must be the name of an ordinary file, not '{os.fspath(out)}'"
        )
    try:
        with ExitStack() as stack:
            job_feed: feed.JobFeed
            if isinstance(source, str | os.PathLike):
                jobs_file = os.fspath(source)
                file = stack.enter_context(open(jobs_file, "rb"))
                job_feed = feed.LineFeed(file.fileno(), jobs_file)
            else:
                jobs_file = ""
                job_feed = feed.JobFeed(source)
            if jobs_file == "-":  # a file's name here, and not standard input
                jobs_file = "./-"
            runner = stack.enter_context(
                batches.open_batch(
                    options, Progress(), jobs_file, os.fspath(out or ""), retry
                )
            )
            yield from runner.lines(job_feed)
    except OSError as error:
        raise as_command_error(error) from error


def _load_problem(session: Session, name: str, paths: Sequence[str]) -> Problem:
    if not session.loader.holds_samples(name):
        return session.loader.load(name)
    # Like the loader of each other format, it is imported only for its format.
    from harness.formats.loose.load import ProblemFlags, load_loose  # noqa: PLC0415
    from harness.formats.loose.samples import samples_in  # noqa: PLC0415

    samples = samples_in(name, session.store, paths[0] if paths else "")
    return session.loader.adopt(load_loose(ProblemFlags(tests=name), samples))


def _public_result(problem_results: ProblemResults, protections: Protections) -> Result:
    (result,) = problem_results.submission_results
    if result.judge_error:
        raise JudgeError(_describe_judge_error(result))
    verdict = result.verdict.value
    score = result.score
    if result.only_ran:
        verdict = RAN
        score = None
    return Result(
        problem=problem_results.problem.name,
        solution=result.submission.name,
        path=path_of(result.submission),
        verdict=verdict,
        message=result.message,
        score=score,
        max_score=result.max_score,
        partial=result.partial,
        score_is_lower_bound=is_lower_bound(problem_results, result),
        failure_rate=rate_of_submission(result),
        protections=protections.active,
        cases=tuple(_case_summary(*case) for case in result.distinct_cases),
    )


def _describe_judge_error(result: SubmissionResult) -> str:
    if result.jury_failure is None:
        return result.message
    case, failure = result.jury_failure
    message = f"{case.name}: {failure.message}"
    if failure.evidence:
        message += f"\n{failure.evidence.jury_stderr}"
    return message.strip()


def _case_summary(case: CaseRef, result: CaseResult) -> CaseSummary:
    return CaseSummary(
        name=case.name,
        group=case.group,
        verdict=RAN if result.unchecked else result.verdict.value,
        message=result.message,
        cpu_s=result.cpu_s,
        wall_s=result.wall_s,
        memory_mb=float(result.memory_mb),
        memory_is_upper_bound=isinstance(result.memory_mb, UpperBound),
        share=result.share,
        score=result.points,
        max_score=result.max_points,
        failure_rate=rate_of_case(result),
    )


def _require_numbers(
    jobs: object, seed: object, time_limit: object, memory_limit: object
) -> None:
    if seed is not None and not isinstance(seed, int):
        raise UsageError(f"seed must be a whole number, not {seed!r}")
    _require_positive("jobs", jobs, _MOST_JOBS, whole=True)
    _require_positive("time_limit", time_limit, _LONGEST_TIME_LIMIT_S, whole=False)
    _require_positive(
        "memory_limit", memory_limit, _LARGEST_MEMORY_LIMIT_MB, whole=True
    )


def _require_positive(name: str, value: object, most: int, whole: bool) -> None:
    if value is None:
        return
    if isinstance(value, int) and 0 < value <= most:
        return
    if isinstance(value, float) and 0 < value <= most and not whole:
        return
    kind = "number"
    if whole:
        kind = "whole number"
    raise UsageError(f"{name} must be a positive {kind} up to {most}, not {value!r}")


def _optional_path(path: Path | None) -> str | None:
    if not path:
        return None
    return os.fspath(path)


def _words(given: Path | Sequence[Path]) -> tuple[str, ...]:
    """One path or word, or several, as a tuple of strings."""
    if isinstance(given, str | os.PathLike):
        return (os.fspath(given),)
    return tuple(os.fspath(word) for word in given)
