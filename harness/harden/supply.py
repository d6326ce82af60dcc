"""Makes new inputs: from generator calls, and by editing other inputs. Each is validated, and gets its answer."""

import os
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError, UsageError
from harness.formats.case_text import tidy
from harness.harden.originals import MutatedFile, accepted_of
from harness.harden.runs import HardeningInput, KillCriteria, Reach, Runnable
from harness.harden.state import CandidateInput
from harness.judging.cases import files_in, materialise
from harness.judging.session import Session
from harness.judging.tools import BuiltTools, InvalidInput, gather_tools
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.task_types import BatchTask, InteractiveTask, OutputOnlyTask
from harness.model.test_set import Case, FileData, GeneratedData
from harness.process.monitor.worker import Worker
from harness.search.group_settings import GroupSetting, settings_of
from harness.store.digests import file_digest
from harness.workers.executor import Shared

_LEAST_PATIENCE_S = 2


class MadeInput(NamedTuple):
    setting: GroupSetting
    given: HardeningInput
    digest: str
    reports: list[Reach | None]


class MakeInputJob(NamedTuple):
    """Gives the reason if there is no input."""

    source: GeneratedData | bytes
    folder: str
    workshop: Shared[tuple[BuiltTools, Sequence[GroupSetting]]]
    referee: Shared[KillCriteria]
    probes: Sequence[Runnable | None]

    def run(self, worker: Worker) -> MadeInput | str:
        os.makedirs(self.folder)
        try:
            setting = self._materialise(worker)
        except (UsageError, JudgeError) as error:
            files.remove_folder(self.folder)
            return str(error)
        given = HardeningInput(
            setting.case, files_in(self.folder, setting.case, self.workshop.value[0])
        )
        reports = [
            self.referee.value.reach(worker, probe, given) for probe in self.probes
        ]
        return MadeInput(
            setting=setting,
            given=given,
            digest=file_digest(given.ready.input),
            reports=reports,
        )

    def _materialise(self, worker: Worker) -> GroupSetting:
        """The first setting whose validators take the input."""
        (tools, settings), written = (
            self.workshop.value,
            FileData(f"{self.folder}/input"),
        )
        source = self.source if isinstance(self.source, GeneratedData) else written
        if not isinstance(self.source, GeneratedData):
            files.write(written.path, tidy(self.source, "an edited input"))
        refusals = []
        for setting in settings:
            try:
                frame = (
                    ("", "") if source is written else setting.case.frame
                )  # a finished input has it already
                materialise(
                    worker,
                    setting.case._replace(input=source, verbatim=True, frame=frame),
                    tools,
                    self.folder,
                )
                return setting
            except InvalidInput as error:
                source = written
                refusals.append(error)
        raise refusals[0]


class InputMaker:
    def __init__(
        self, session: Session, problem: Problem, referee: Shared[KillCriteria]
    ) -> None:
        problem = _with_reference(problem)
        blank = Case("", FileData(""))
        every = [
            blank._replace(input=GeneratedData(name, ()))
            for name, _ in problem.tools.generators
        ]
        tools = gather_tools(session, problem, [blank, *every])
        # Many generators never end on arguments that their author did not foresee.
        patience_s = min(
            tools.resource_limits.cpu_s,
            max(_LEAST_PATIENCE_S, 2 * problem.limits.time_s),
        )
        self.tools = tools._replace(
            resource_limits=tools.resource_limits._replace(
                cpu_s=patience_s, wall_s=2 * patience_s
            )
        )
        settings = settings_of(problem, None)
        self._workshop: Shared[tuple[BuiltTools, Sequence[GroupSetting]]] = Shared(
            (self.tools, settings)
        )
        self._referee, self._folder, self._numbers = (
            referee,
            f"{session.folder}/inputs",
            count(1),
        )

    @property
    def is_barren(self) -> bool:
        """With no validator, only a generator knows what an input may be."""
        return not (self.tools.generators or self.tools.validators)

    def job(
        self, source: GeneratedData | bytes, subjects: Sequence[MutatedFile] = ()
    ) -> MakeInputJob:
        return MakeInputJob(
            source=source,
            folder=f"{self._folder}/{next(self._numbers)}",
            workshop=self._workshop,
            referee=self._referee,
            probes=[subject.probe for subject in subjects],
        )


def specimen_of(
    job: MakeInputJob, made: MadeInput, subjects: Sequence[MutatedFile] = ()
) -> CandidateInput:
    call = job.source if isinstance(job.source, GeneratedData) else None
    specimen = CandidateInput(
        given=made.given,
        size=os.path.getsize(made.given.ready.input),
        group=made.setting.group,
        call=call,
    )
    specimen.note_reach(subjects, made.reports)
    return specimen


def _with_reference(problem: Problem) -> Problem:
    """A package names none, and its answers are what an accepted solution prints."""
    task_type = problem.task_type
    is_plain = (
        isinstance(task_type, BatchTask | OutputOnlyTask) and task_type.passes == 1
    )
    if problem.tools.reference or not (
        is_plain
        or (isinstance(task_type, InteractiveTask) and task_type.answers_by_dialogue)
    ):
        return problem
    if isinstance(problem.origin, WorkspaceOrigin):
        return problem  # a saved case will have no other answer
    return problem._replace(
        tools=problem.tools._replace(reference=accepted_of(problem)[0].source)
    )
