"""The only module of these tests that knows the model's types. Verdicts go in and come out as text."""

import math

from hypothesis import settings

from harness.model.facts import (
    Deadlock,
    DialogueResult,
    RunResult,
    StopReason,
    Transcript,
    UnflushedOutput,
)
from harness.model.limits import Limits
from harness.model.problem import Expectation, Requirement, Submission
from harness.model.programs import Program, Source
from harness.model.results import CaseResult, GroupScore, Ruling, SubmissionResult
from harness.model.test_set import CaseRef, Group, LegacyGrading, Points
from harness.model.verdict import Verdict
from harness.rules import expectations, scoring, verdicts

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

STOPS = [stop.name for stop in StopReason]
ANYTHING = expectations.ANYTHING
_LIMITS = Limits(time_s=1.5, memory_mb=128, output_mb=8)


def points(mode, maximum, *, per_case=None, requires=()):
    return Points(
        maximum=maximum, mode=mode, requires=tuple(requires), per_case=per_case
    )


def legacy(
    flags="",
    *,
    on_reject="continue",
    accept=1,
    reject=0,
    highest=math.inf,
    custom=False,
    **more,
):
    return LegacyGrading(
        stop_on_reject=on_reject == "break",
        custom=custom,
        flags=tuple(flags.split()),
        accept_score=accept,
        reject_score=reject,
        highest=highest,
        **more,
    )


def _case(name, group_name):
    return CaseRef(name=name, group=group_name, case=name)


def group(name, rules, *members):
    """A member is a group, or the name of a case. The root's name is empty."""
    return Group(
        name=name,
        scoring=rules,
        members=tuple(_case(m, name) if isinstance(m, str) else m for m in members),
    )


def result(verdict="AC", *, score=None, fraction=None, message="", phrases=()):
    return CaseResult(
        verdict=Verdict(verdict),
        message=message,
        matched_messages=phrases,
        score=score,
        fraction=fraction,
    )


def _result(given):
    return result(given) if isinstance(given, str) else given


def cases_of(root):
    """The name of each case, in order, with that of its group."""
    return {case.name: case.group for case in root.refs()}


def graded(root, results=None, *, grader=None, **how):
    """Each group's (verdict, score, maximum). A case is accepted unless named; None means that it did not run."""

    def custom(members, flags):
        verdict, score = grader(
            [(str(verdict), score) for verdict, score in members], list(flags)
        )
        return Verdict(verdict), score

    given = dict.fromkeys(cases_of(root), "AC") | (results or {})
    ran = {name: _result(each) for name, each in given.items() if each is not None}
    return {
        g.name: (str(g.verdict), g.score, g.maximum)
        for g in scoring.score_groups(root, ran, custom, **how)
    }


def scores(root, results=None):
    return {name: score for name, (_, score, _) in graded(root, results).items()}


def stakes(root):
    return {
        name: lost.name for name, lost in scoring.groups_lost_on_failure(root).items()
    }


def moot_after(root, failed):
    """The cases that, according to `stakes`, no longer count once this one has failed."""
    lost = scoring.groups_lost_on_failure(root).get(cases_of(root)[failed])
    names = list(cases_of(lost)) if lost else [failed]
    return names[names.index(failed) + 1 :]


def score_fault(rules, reported):
    return scoring.score_fault(reported, rules)


def run(*, status=0, stop=None, cpu_s=0.25, stderr=b"", stack_mb=None):
    reason = StopReason[stop] if stop else None
    return RunResult(
        status,
        reason,
        cpu_s=cpu_s,
        wall_s=1,
        memory_mb=10,
        stderr=stderr,
        short_stack_mb=stack_mb,
    )


def _program(*, flush="", out_of_memory=""):
    return Program(
        argv=("solution",), key="key", flush=flush, out_of_memory=out_of_memory
    )


def _ruling(verdict, message):
    return Ruling(verdict=Verdict(verdict), message=message)


def _plain(ruling):
    return None if ruling is None else (str(ruling.verdict), ruling.message)


def ending(ran):
    return verdicts.describe_exit(ran)


def failure(ran, *, out_of_memory=""):
    """(verdict, message) or None, under limits of 1.5 s, 128 MB of memory and 8 MB of output."""
    return _plain(
        verdicts.solution_failure(ran, _LIMITS, _program(out_of_memory=out_of_memory))
    )


def jury_failure(role, ran):
    ruling = verdicts.jury_failure(
        role, ran, _LIMITS.for_solution()._replace(wall_s=1.5)
    )
    return (*_plain(ruling), ruling.jury_stderr)


def dialogue(solution, jury, *, end_of_input=False, backlog=False):
    """The (verdict, message) of a dialogue. `jury` is the interactor's own pair, or None if it was dismissed."""
    facts = DialogueResult(
        solution=solution,
        interactor=run(),
        transcript=Transcript(),
        gave_end_of_input=end_of_input,
        backlog=backlog,
    )
    return _plain(
        verdicts.dialogue_ruling(facts, jury and _ruling(*jury), _LIMITS, _program())
    )


def deadlock(*, solution=b"", interactor=b"", certain=True, last=None, flush=""):
    """Each side's held-back output, or None. `last` is whether the solution wrote the last message, and its bytes."""
    sides = (
        None if held is None else UnflushedOutput(held, certain)
        for held in (solution, interactor)
    )
    transcript = Transcript(head=((last[0], 0, last[1]),) if last else ())
    facts = DialogueResult(
        run(stop="DEADLOCK"),
        run(stop="DEADLOCK"),
        transcript,
        deadlock=Deadlock(*sides),
    )
    return _plain(verdicts.dialogue_ruling(facts, None, _LIMITS, _program(flush=flush)))


def with_lost_thread(verdict, ran, *, out_of_memory="OutOfMemoryError"):
    program = _program(out_of_memory=out_of_memory)
    return str(
        verdicts.with_lost_thread(_ruling(verdict, ""), ran, _LIMITS, program).verdict
    )


def with_sandbox_hint(verdict, message, *, said):
    return _plain(verdicts.with_sandbox_hint(_ruling(verdict, message), said))


def folder(name, *, package=False):
    return expectations.of_folder(name, kattis=package)


def rule(*, scope="", permitted=None, required=None, score=None, message="", fault=""):
    """An expectation of one rule of submissions.yaml."""

    def chosen(names):
        return None if names is None else frozenset(map(Verdict, names.split()))

    only = Requirement(
        scope=scope,
        permitted=chosen(permitted),
        required=chosen(required),
        score=score,
        message=message,
        fault=fault,
    )
    return Expectation(label="rules", requirements=(only,), kattis=True)


def share(*, full=None, partial=False, group=""):
    """An expectation of how much the least case earns."""
    return Expectation(
        label="share",
        requirements=(Requirement(group=group, full=full, partial=partial),),
    )


def unexpected(
    expectation,
    verdict="AC",
    *,
    grader_says=None,
    score=0,
    cases=None,
    groups=None,
    whole=True,
    **how,
):
    """How a solution misses the expectation, or "". The full score is 100, and `groups` gives scores by name."""
    inner = [
        GroupScore(name=name, verdict=Verdict.AC, score=n, maximum=None)
        for name, n in (groups or {}).items()
    ]
    top = GroupScore(
        name="", verdict=Verdict(grader_says or verdict), score=score, maximum=100
    )
    submission_result = SubmissionResult(
        submission=Submission(
            name="solution", source=Source(path="solution.py"), expectation=expectation
        ),
        verdict=Verdict(verdict),
        message="",
        score=None if verdict == "JE" else score,
        max_score=100,
        cases=tuple(
            (_case(name, name.rpartition("/")[0]), _result(each))
            for name, each in (cases or {}).items()
        ),
        groups=() if verdict in ("CE", "JE") else (*inner, top),
    )
    return expectations.describe_miss(
        expectation, submission_result, whole=whole, **how
    )
