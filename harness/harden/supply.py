"""Makes new inputs: from generator calls, and by editing other inputs. Each is validated, and gets its answer."""

import os
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError, UsageError
from harness.formats.case_text import tidy
from harness.harden.originals import Subject, accepted_of
from harness.harden.runs import Input, Reach, Referee, Runnable
from harness.harden.state import Specimen
from harness.judging.cases import files_in, materialise
from harness.judging.session import Session
from harness.judging.tools import InvalidInput, Toolbox, gather_tools
from harness.model.problem import InWorkspace, Problem
from harness.model.task_types import Batch, Dialogue, OutputOnly
from harness.model.test_set import Case, File, Generated
from harness.process.monitor.worker import Worker
from harness.search.group_settings import Setting, settings_of
from harness.store.digests import file_digest
from harness.workers.executor import Shared

_LEAST_PATIENCE_S = 2


class Made(NamedTuple):
    setting: Setting
    given: Input
    digest: str
    reports: list[Reach | None]


class MakeJob(NamedTuple):
    """Gives the reason if there is no input."""

    source: Generated | bytes
    folder: str
    workshop: Shared[tuple[Toolbox, Sequence[Setting]]]
    referee: Shared[Referee]
    probes: Sequence[Runnable | None]

    def run(self, worker: Worker) -> Made | str:
        os.makedirs(self.folder)
        try:
            setting = self._materialise(worker)
        except (UsageError, JudgeError) as error:
            files.remove_folder(self.folder)
            return str(error)
        given = Input(setting.case, files_in(self.folder, setting.case, self.workshop.value[0]))
        reports = [self.referee.value.reach(worker, probe, given) for probe in self.probes]
        return Made(setting=setting, given=given, digest=file_digest(given.ready.input), reports=reports)

    def _materialise(self, worker: Worker) -> Setting:
        """The first setting whose validators take the input."""
        (tools, settings), written = self.workshop.value, File(f"{self.folder}/input")
        source = self.source if isinstance(self.source, Generated) else written
        if not isinstance(self.source, Generated):
            files.write(written.path, tidy(self.source, "an edited input"))
        refusals = []
        for setting in settings:
            try:
                frame = ("", "") if source is written else setting.case.frame  # a finished input has it already
                materialise(worker, setting.case._replace(input=source, verbatim=True, frame=frame), tools, self.folder)
                return setting
            except InvalidInput as error:
                source = written
                refusals.append(error)
        raise refusals[0]


class Supply:
    def __init__(self, session: Session, problem: Problem, referee: Shared[Referee]) -> None:
        problem = _with_reference(problem)
        blank = Case("", File(""))
        every = [blank._replace(input=Generated(name, ())) for name, _ in problem.tools.generators]
        tools = gather_tools(session, problem, [blank, *every])
        # Many generators never end on arguments that their author did not foresee.
        patience_s = min(tools.allowance.cpu_s, max(_LEAST_PATIENCE_S, 2 * problem.limits.time_s))
        self.tools = tools._replace(allowance=tools.allowance._replace(cpu_s=patience_s, wall_s=2 * patience_s))
        settings = settings_of(problem, None)
        self._workshop: Shared[tuple[Toolbox, Sequence[Setting]]] = Shared((self.tools, settings))
        self._referee, self._folder, self._numbers = referee, f"{session.folder}/inputs", count(1)

    @property
    def is_barren(self) -> bool:
        """With no validator, only a generator knows what an input may be."""
        return not (self.tools.generators or self.tools.validators)

    def job(self, source: Generated | bytes, subjects: Sequence[Subject] = ()) -> MakeJob:
        return MakeJob(
            source=source,
            folder=f"{self._folder}/{next(self._numbers)}",
            workshop=self._workshop,
            referee=self._referee,
            probes=[subject.probe for subject in subjects],
        )


def specimen_of(job: MakeJob, made: Made, subjects: Sequence[Subject] = ()) -> Specimen:
    call = job.source if isinstance(job.source, Generated) else None
    specimen = Specimen(
        given=made.given, size=os.path.getsize(made.given.ready.input), group=made.setting.group, call=call
    )
    specimen.note_reach(subjects, made.reports)
    return specimen


def _with_reference(problem: Problem) -> Problem:
    """A package names none, and its answers are what an accepted solution prints."""
    protocol = problem.protocol
    is_plain = isinstance(protocol, Batch | OutputOnly) and protocol.passes == 1
    if problem.tools.reference or not (is_plain or (isinstance(protocol, Dialogue) and protocol.answers_by_dialogue)):
        return problem
    if isinstance(problem.origin, InWorkspace):
        return problem  # a saved case will have no other answer
    return problem._replace(tools=problem.tools._replace(reference=accepted_of(problem)[0].source))
