"""The public Python API."""

import json
import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from harness import files
from harness.errors import JudgeError, UsageError, as_command_error
from harness.judging import check as solutions
from harness.judging.options import Options
from harness.judging.session import Session
from harness.model.facts import UpperBound
from harness.model.problem import Problem
from harness.reports.wording import RAN, is_lower_bound, path_of

__all__ = ["CaseSummary", "JudgeError", "Result", "UsageError", "batch", "check"]

Path = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class CaseSummary:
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


@dataclass(frozen=True, kw_only=True)
class Result:
    problem: str
    solution: str
    path: str | None = None
    verdict: str
    message: str
    score: float | None  # None if it only ran, with no answer to hold it to
    max_score: float | None
    partial: bool = False
    score_is_lower_bound: bool = False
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
) -> Result:
    """Judges a solution as `judge check` does. `solution` is a path, or a command as a list of words.

    Raises UsageError where the command exits with 2, and JudgeError where it exits with 3.
    """
    _require_numbers(jobs, seed, time_limit, memory_limit)
    options = Options(
        config=os.fspath(config) if config else None,
        jobs=jobs,
        groups=_words(groups),
        cases=_words(cases),
        seed=seed,
        fail_fast=fail_fast,
        time_limit=time_limit,
        memory_limit=memory_limit,
        sandbox=sandbox,
        allow_read=_words(allow_read),
        pass_env=_words(pass_env),
    )
    name = os.fspath(problem)
    paths, command = (
        (_words(solution), ())
        if isinstance(solution, str | os.PathLike)
        else ((), _words(solution))
    )
    try:
        with Session(options) as session:
            loaded = _load(session, name, paths)
            submissions = solutions.outside_submissions(
                options, loaded.overlay, paths, command
            )
            problem_results = solutions.check(session, loaded, submissions)
    except (UsageError, JudgeError):
        raise
    except OSError as error:
        raise as_command_error(error) from error
    except Exception as error:
        raise JudgeError(f"internal error: {error!r}") from error
    if session.interrupted:
        raise KeyboardInterrupt
    (submission_result,) = problem_results.submission_results
    if submission_result.judge_error:
        case, result = submission_result.jury_failure or (None, None)
        stderr = result.evidence.jury_stderr if result and result.evidence else ""
        raise JudgeError(
            f"{case.name}: {result.message}\n{stderr}".strip()
            if case and result
            else submission_result.message
        )
    return Result(
        problem=loaded.name,
        solution=submission_result.submission.name,
        path=path_of(submission_result.submission),
        verdict=RAN if submission_result.only_ran else submission_result.verdict.value,
        message=submission_result.message,
        score=None if submission_result.only_ran else submission_result.score,
        max_score=submission_result.max_score,
        partial=submission_result.partial,
        score_is_lower_bound=is_lower_bound(problem_results, submission_result),
        protections=session.protections.active,
        cases=tuple(
            CaseSummary(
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
            )
            for case, result in submission_result.distinct_cases
        ),
    )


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
    cluster: str = "",
) -> Generator[dict[str, Any], None, None]:
    """Judges jobs as `judge batch` does, and yields each result line as a dictionary when it is known.

    `source` is the jobs as dictionaries, or the path of a file of them. With `out`, each result is also added to
    that file, and the jobs that it already holds are passed over. A bad job gets an error line, and raises nothing.
    """
    from harness.cluster.sessions import open_session
    from harness.service import results
    from harness.service.batch import open_batch
    from harness.service.jobs import JobFeed, LineFeed

    _require_numbers(jobs, seed, time_limit, memory_limit)
    if isinstance(source, Mapping):
        raise UsageError("expected jobs, and found one job; put it in a list")
    options = Options(
        config=os.fspath(config) if config else None,
        jobs=jobs,
        seed=seed,
        fail_fast=fail_fast,
        time_limit=time_limit,
        memory_limit=memory_limit,
        sandbox=sandbox,
        allow_read=_words(allow_read),
        pass_env=_words(pass_env),
        cluster=cluster,
    )
    if out is not None and (not os.fspath(out) or files.is_stream(os.fspath(out))):
        raise UsageError(
            f"out must be the name of an ordinary file, not '{os.fspath(out)}'"
        )
    try:
        with ExitStack() as stack:
            if isinstance(source, str | os.PathLike):
                path = os.fspath(source)
                feed: JobFeed = LineFeed(
                    stack.enter_context(open(path, "rb")).fileno(), path
                )
            else:
                path, feed = "", JobFeed(source)
            session = stack.enter_context(open_session(options))
            work = stack.enter_context(
                open_batch(session, path, os.fspath(out or ""), retry)
            )
            yield from (json.loads(results.encoded(line)) for line in work.lines(feed))
    except OSError as error:
        raise as_command_error(error) from error


def _load(session: Session, name: str, paths: Sequence[str]) -> Problem:
    if not session.loader.holds_samples(name):
        return session.loader.load(name)
    from harness.formats.loose.load import ProblemFlags, load_loose
    from harness.formats.loose.samples import samples_in

    samples = samples_in(name, session.store, paths[0] if paths else "")
    return session.loader.adopt(load_loose(ProblemFlags(tests=name), samples))


def _require_numbers(
    jobs: object, seed: object, time_limit: object, memory_limit: object
) -> None:
    """The command line has the same limits."""
    if seed is not None and not isinstance(seed, int):
        raise UsageError(f"seed must be a whole number, not {seed!r}")
    _require_positive("jobs", jobs, most=256, whole=True)
    _require_positive("time_limit", time_limit, most=86400, whole=False)
    _require_positive("memory_limit", memory_limit, most=1 << 20, whole=True)


def _require_positive(name: str, value: object, most: int, whole: bool) -> None:
    if value is None:
        return
    if (
        not isinstance(value, int | float)
        or (whole and not isinstance(value, int))
        or not 0 < value <= most
    ):
        kind = "whole number" if whole else "number"
        raise UsageError(
            f"{name} must be a positive {kind} up to {most}, not {value!r}"
        )


def _words(given: Path | Sequence[Path]) -> tuple[str, ...]:
    return (
        (os.fspath(given),)
        if isinstance(given, str | os.PathLike)
        else tuple(os.fspath(word) for word in given)
    )
