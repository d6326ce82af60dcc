"""Shrinks the inputs that kill, and picks few of them that kill all."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from harness import files
from harness.harden.coverage import cost_of, making_cost
from harness.harden.mutants import MutantStatus, WrongProgram
from harness.harden.runs import Deadline, KillAttemptJob, par_of
from harness.harden.state import CandidateInput, HardeningState
from harness.harden.supply import InputMaker, MadeInput, MakeInputJob, specimen_of
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.results import CaseResult, Evidence
from harness.model.test_set import GeneratedData, InlineData
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.search.generator_calls import CallTemplate
from harness.search.inputs import Attempt, InputTester, Source, inline
from harness.search.shrink import Shrinker

# Shrinks an input for as long as it kills each of several programs.

_KILLED = CaseResult(Verdict.WA)
_MOST_CHECKED = 3
_LONGEST_WORTH_WRITING = 4096


class _KillsAllJob(NamedTuple):
    make: MakeInputJob
    suspects: Sequence[KillAttemptJob]
    original: Program
    is_scored: bool

    def run(self, worker: Worker) -> MadeInput | None:
        if isinstance(made := self.make.run(worker), str):
            return None
        referee = self.make.referee.value
        own = (
            par_of(referee.run(worker, self.original, made.given))
            if self.is_scored
            else None
        )
        for job in self.suspects:
            failure = (
                job._replace(given=made.given, par=own or job.par).once(worker).failure
            )
            if not (failure and failure.kills):
                files.remove_folder(self.make.folder)
                return None
        return made


class _GroupTester(InputTester):
    """To the shrinker, an input fails if it kills all of the suspects, however each of them dies."""

    bench: HardeningState
    supply: InputMaker
    suspects: list[WrongProgram]
    find: CandidateInput
    steps: list[CandidateInput]

    def first(
        self,
        sources: Iterable[Source],
        wanted: Callable[[Attempt], bool],
        shorter_than: int | None = None,
    ) -> tuple[int, Attempt] | None:
        found: dict[int, tuple[MakeInputJob, MadeInput]] = {}
        suspects = [self.bench.job(self.find, each) for each in self.suspects]
        is_scored = any(
            job.par.score is not None or job.par.fraction != 1 for job in suspects
        )

        def jobs() -> Iterator[tuple[tuple[int, MakeInputJob], _KillsAllJob]]:
            for index, source in enumerate(sources):
                if found:
                    return
                assert isinstance(source, InlineData)
                make = self.supply.job(source.text.encode("utf-8", "surrogateescape"))
                yield (
                    (index, make),
                    _KillsAllJob(make, suspects, self.solution, is_scored),
                )

        for (index, make), outcome in self.session.executor.stream(jobs()):
            if outcome:
                found[index] = make, outcome
        if not found:
            return None
        make, made = found[min(found)]
        self.steps.append(specimen_of(make, made))
        data = files.read(made.given.ready.input)
        return min(found), Attempt(inline(data), _KILLED, data)


def shrunk(
    bench: HardeningState,
    supply: InputMaker,
    find: CandidateInput,
    suspects: list[WrongProgram],
    deadline: Deadline,
) -> CandidateInput | None:
    """The smallest step that stands up to the whole check, which the steps themselves are spared."""
    session, own_steps = bench.session, bench.problem.tools.shrinker
    tester = _GroupTester(
        session=session,
        settings=(),
        tools=supply.tools,
        jury=bench.referee.value.jury,
        solution=bench.originals[0].program,
    )
    tester.bench, tester.supply, tester.suspects, tester.find, tester.steps = (
        bench,
        supply,
        suspects,
        find,
        [],
    )
    data = files.read(find.given.ready.input)
    result = _KILLED._replace(
        evidence=Evidence(explicit_input=find.kills[suspects[0]].explicit_input)
    )
    failure = Attempt(inline(data), result, data)
    Shrinker(
        tester, failure, own_steps and session.jury_program(own_steps), deadline.left_s
    ).run()
    for step in [step for step in tester.steps if _is_better(step, find)][::-1][
        :_MOST_CHECKED
    ]:
        is_new = all(
            step.digest != case.digest for case in bench.cases
        )  # a mutant may fail by chance
        if is_new and bench.agree_on(step) and bench.kills_all(step, suspects):
            return step
    return None


def _is_better(step: CandidateInput, find: CandidateInput) -> bool:
    """A call is shorter than any large input that it could be shrunk to."""
    return not find.call or step.size <= _LONGEST_WORTH_WRITING


# Gives a case to each generator, and each named choice, that the problem offers and the test set never uses.
#
# A mutant is a slip, and no slip turns a right algorithm into a plausible wrong one. Those are what generators are
# written against, so the few inputs that kill all mutants are too few.

_AT_ONCE, _MOST_TRIED = 6, 120  # programs, in search of one that an input kills


def _offers(problem: Problem, templates: Sequence[CallTemplate]) -> Iterator[str]:
    """Where a package stores all its tests, nothing tells which generators they come from."""
    shows_calls = any(
        isinstance(case.input, GeneratedData) for case in problem.tests.cases.values()
    )
    for call in (
        template.call for template in templates if shows_calls or not template.guessed
    ):
        yield call.generator
        for name, equals, choices in (
            arg.rpartition("=") for arg in call.args if "|" in arg
        ):
            yield from (
                name + equals + word
                for word in choices.split("|")
                if re.match(r"-*[^\W\d]", word)
            )


def _words(specimen: CandidateInput) -> tuple[str, ...]:
    return (specimen.call.generator, *specimen.call.args) if specimen.call else ()


class GeneratorCoverage:
    def __init__(
        self, bench: HardeningState, templates: Sequence[CallTemplate]
    ) -> None:
        self._bench = bench
        self._unused = set(_offers(bench.problem, templates)).difference(
            *map(_words, bench.cases)
        )
        self._hardest: dict[str, tuple[float, CandidateInput]] = {}

    def meet(self, specimen: CandidateInput) -> None:
        work = making_cost(specimen)
        for word in (word for word in _words(specimen) if word in self._unused):
            if word not in self._hardest or work > self._hardest[word][0]:
                self._hardest[word] = work, specimen

    @property
    def candidates(self) -> list[CandidateInput]:
        return list(dict.fromkeys(specimen for _, specimen in self._hardest.values()))

    def add_finds(self, deadline: Deadline) -> None:
        """Each must still kill a program that the test set passes, so a set with no hole gets none."""
        waiting = self.candidates
        while waiting and not deadline.passed:
            best = max(
                waiting, key=lambda each: len(self._unused.intersection(_words(each)))
            )
            waiting.remove(best)
            self._bench.session.progress.status(
                f"choosing cases: {len(waiting)} generator calls to go"
            )
            words = tuple(word for word in _words(best) if word in self._unused)
            if words and self._kills_any(best, deadline):
                best.first_with = words
                self._unused.difference_update(words)

    def _kills_any(self, specimen: CandidateInput, deadline: Deadline) -> bool:
        caught = [
            each
            for each in self._bench.suspects
            if each.fate is MutantStatus.CAUGHT and not each.extra
        ]
        likely = sorted(
            filter(specimen.may_reach, caught),
            key=lambda each: each.tries * cost_of(specimen, [each]),
        )
        for start in range(0, min(len(likely), _MOST_TRIED), _AT_ONCE):
            if not (specimen.kills or deadline.passed):
                self._bench.try_on(specimen, likely[start : start + _AT_ONCE], deadline)
        return bool(specimen.kills)


def _merged(finds: Sequence[CandidateInput]) -> list[CandidateInput]:
    """Two may have shrunk to the same input."""
    distinct: dict[str, CandidateInput] = {}
    for find in sorted(finds, key=lambda find: not find.first_with):
        distinct.setdefault(find.digest, find).kills.update(find.kills)
    return list(distinct.values())


def cover(finds: Sequence[CandidateInput]) -> list[CandidateInput]:
    """Greedily, and then without any that the later picks have made needless."""
    finds = _merged(finds)
    fixed = [find for find in finds if find.first_with]
    left = {suspect for find in finds for suspect in find.kills}.difference(
        *(find.kills for find in fixed)
    )
    chosen: list[CandidateInput] = []
    while left:
        chosen.append(
            best := max(
                finds, key=lambda find: (len(left & find.kills.keys()), -find.size)
            )
        )
        left -= best.kills.keys()
    for find in chosen[::-1]:
        others = [other for other in (*chosen, *fixed) if other is not find]
        if all(
            any(suspect in other.kills for other in others) for suspect in find.kills
        ):
            chosen.remove(find)
    return chosen + fixed


def cross(bench: HardeningState, deadline: Deadline) -> None:
    """A find was tried only on what was still alive. The later ones are rarer, and often kill what earlier ones did."""
    caught = [
        suspect for suspect in bench.suspects if suspect.fate is MutantStatus.CAUGHT
    ]
    for find in bench.finds[::-1]:
        if any(suspect in find.kills for suspect in caught) and not deadline.passed:
            bench.session.progress.status(
                f"choosing cases: {len(caught)} kills to cover"
            )
            bench.try_on(
                find,
                [suspect for suspect in caught if suspect not in find.kills],
                deadline,
            )
            caught = [suspect for suspect in caught if suspect not in find.kills]


def shrink(bench: HardeningState, supply: InputMaker, deadline: Deadline) -> None:
    """Each find must go on killing what no other does."""
    bench.finds = cover(bench.finds)
    waiting = [find for find in bench.finds[::-1] if not find.first_with]
    for done, find in enumerate(waiting):
        others = [other for other in bench.finds if other is not find]
        own = [
            each
            for each in bench.suspects
            if each in find.kills and all(each not in o.kills for o in others)
        ]
        if not own:
            bench.finds.remove(find)
        elif supply.tools.validators and not deadline.passed:
            smaller = shrunk(
                bench, supply, find, own, deadline.share(1 / (len(waiting) - done))
            )
            bench.finds[bench.finds.index(find)] = smaller or find


def settle_timeouts(bench: HardeningState, deadline: Deadline) -> None:
    """On a case that is chosen anyway, a timeout counts as in the measure. To earn a case it must be confirmed."""

    def doubted() -> list[WrongProgram]:
        return [suspect for suspect in bench.survivors if suspect in bench.doubts]

    def add_timeouts(find: CandidateInput) -> None:
        timely = (
            each for each in doubted() if find.may_reach(each) and not deadline.passed
        )
        for suspect, submission_result in bench.tried(find, timely):
            bench.record(
                find, suspect, submission_result.failure or submission_result.timeout
            )

    bench.session.progress.status(f"confirming timeouts: {len(doubted())} to go")
    for find in bench.finds:
        add_timeouts(find)
    for suspect, specimen in [
        (each, specimen) for each in doubted() for specimen in bench.doubts[each]
    ]:
        if (
            suspect.fate is MutantStatus.ALIVE
            and not deadline.passed
            and bench.agree_on(specimen)
        ):
            bench.session.progress.status(
                f"confirming timeouts: {len(doubted())} to go"
            )
            (failure,) = bench.session.executor.map(
                [bench.job(specimen, suspect).confirmation]
            )
            bench.record(specimen, suspect, failure)
            if suspect in specimen.kills:
                add_timeouts(specimen)
