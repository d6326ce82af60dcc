"""What `harden` counts as a kill, test how each run ended, and which inputs it then chooses."""

from types import SimpleNamespace

import pytest

from harness.harden.mutants import Mutant, MutantStatus, WrongProgram
from harness.harden.runs import Baseline, KillAttemptJob, KillCriteria, Runnable
from harness.harden.selection import MAX_KILLING_CASES, cover, limit_finds
from harness.harden.state import CandidateInput
from harness.model.limits import Limits
from harness.model.results import CaseResult
from harness.model.verdict import Verdict
from harness.workers.executor import Shared

BASELINE = Baseline(cpu_s=0.01, score=None, share=1)


class Scripted(KillCriteria):
    """Each program is the time that it needs, and its verdict if it gets that."""

    def run(self, worker, program, test, time_s=None):
        needed_s, verdict = program
        return CaseResult(
            verdict if needed_s <= time_s else Verdict.TLE, cpu_s=min(needed_s, time_s)
        )


CRITERIA = Scripted(SimpleNamespace(limits=Limits(time_s=1)), minimise=False)


def right(needed_s):
    return needed_s, Verdict.AC


@pytest.mark.parametrize(
    ("mutant", "measured", "found"),
    [
        pytest.param(Runnable(right(0.09)), None, None, id="a little slower"),
        pytest.param(
            Runnable(right(0.5)), "TLE", None, id="within the problem's limit"
        ),
        pytest.param(Runnable(right(1.2)), "TLE", None, id="barely past it"),
        pytest.param(Runnable(right(2)), "TLE", "TLE", id="well past it"),
        pytest.param(
            Runnable(right(0.3), schema=right(0.3)),
            None,
            None,
            id="slowed by its schema",
        ),
        pytest.param(
            Runnable(right(2), schema=right(0.1)),
            "TLE",
            None,
            id="past the limit by its schema",
        ),
        pytest.param(
            Runnable(right(99), schema=right(0.3)),
            "TLE",
            "TLE",
            id="endless in a slow schema",
        ),
        pytest.param(
            Runnable(right(0.01), warm=(0.01, Verdict.RE)),
            None,
            None,
            id="crashes only as a fork",
        ),
        pytest.param(
            Runnable(right(0.01), warm=(0.01, Verdict.ILE)),
            None,
            None,
            id="deadlocks only as a fork",
        ),
        pytest.param(
            Runnable((0.01, Verdict.WA), warm=(0.01, Verdict.WA)),
            "WA",
            "WA",
            id="wrong both ways",
        ),
    ],
)
def test_kills(mutant, measured, found):
    in_measure = CRITERIA.judge(None, mutant, None, BASELINE, scaled=True)
    job = KillAttemptJob(Shared(CRITERIA), mutant, None, BASELINE, scaled=True)
    attempt = job.run(None)
    in_hunt = job.confirmation.run(None) if attempt.timeout else attempt.failure
    assert (in_measure and in_measure.verdict, in_hunt and in_hunt.verdict) == (
        measured,
        found,
    )


def test_the_choice_covers_all_kills_and_holds_no_input_twice(tmp_path):
    def find(name, text, kills, **more):
        (path := tmp_path / name).write_text(text)
        test = SimpleNamespace(files=SimpleNamespace(input=str(path)))
        return CandidateInput(
            test=test, size=len(text), kills=dict.fromkeys(kills), **more
        )

    one, twin, needless = (
        find("one", "1", "ab"),
        find("twin", "1", "c"),
        find("needless", "2", "bd"),
    )
    first = find("first", "3", "d", unused_words=("tree",))
    assert cover([one, twin, needless, first]) == [one, first]
    assert list(one.kills) == ["a", "b", "c"]


def test_one_run_adds_only_so_many_cases_and_never_drops_a_named_solution():
    caught = {"name": "", "status": MutantStatus.CAUGHT}
    mutants = [Mutant(file=None, fault=None, site=0, **caught) for _ in range(70)]
    programs = [*mutants, WrongProgram(**caught)]
    finds = []
    for number, program in enumerate(programs):
        finds.append(CandidateInput(test=None, size=number, kills={program: None}))
        finds[-1].digest = str(number)
    state = SimpleNamespace(finds=finds, wrong_programs=programs)
    limit_finds(state)
    assert len(state.finds) == MAX_KILLING_CASES < 60
    assert finds[-1] in state.finds
    for find, program in zip(finds, programs, strict=True):
        assert (program.status is MutantStatus.LEFT_OUT) is (find not in state.finds)
