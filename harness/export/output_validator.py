"""The package's output validator: the jury's checkers, interactor or manager."""

import ast
import re
from functools import cached_property

from harness.build import scan
from harness.export.adapters import AdapterProgram
from harness.export.entries import LEGACY, Entry, ExportTarget
from harness.export.programs import KIT_COPY, PackedProgram, pack
from harness.export.runs import ExportRuns
from harness.export.shipped.calls import encode_args, encode_option, need_no_encoding
from harness.judging.conventions import CONVENTIONS
from harness.judging.jury_builder import build_jury
from harness.judging.session import Session
from harness.model.programs import Strings
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    JuryProgram,
    RunTwiceTask,
)
from harness.model.test_set import Case, LegacyGrading, Points

# What the format's default output validator takes: its flags, and numbers.
_DEFAULT_VALIDATOR_ARG = (
    r"case_sensitive|space_change_sensitive|float_(absolute_|relative_)?tolerance"
    r"|[-+.\d][-+.\deE]*"
)
# Signs in a source that it may report a score.
_TESTLIB_SCORE = rb"quitp|\b_pc\b|partially|\b_points|['\"]points|exit\s*\(\s*7\s*\)"
_SCORE_FILE = rb"score\.txt|['\"/]score['\"]"
# These show such signs whatever the program that uses them does.
_LIBRARIES = ("testlib.h", "harness/kit.py", KIT_COPY)


class OutputValidator:
    """The format's default validator, one of the jury's programs, or an adapter.

    An adapter is used if the format cannot call the jury's programs as they are, or if
    their scores must be converted.

    DOMjudge passes no arguments but a legacy package's common ones, and those only to a
    checker. So for DOMjudge the cases' arguments become common ones, and an adapter
    holds those that would not arrive.
    """

    def __init__(
        self, session: Session, runs: ExportRuns, target: ExportTarget
    ) -> None:
        problem = runs.problem
        self._problem = problem
        self._target = target
        self._common_case: Case | None = None  # it has the arguments of every case
        if target.for_domjudge:
            self._common_case = next(iter(problem.tests.cases.values()))
        self._task_type = build_jury(session, problem).task_type
        self._programs = {
            program: pack(session, program.source)
            for program in self._task_type.programs
        }
        self._compare_flags: Strings = ()
        if isinstance(self._task_type, BatchTask) and not self._programs:
            self._compare_flags = self._task_type.compare
        self._case_results = [
            case_result
            for submission_result in runs.submission_results
            for _, case_result in submission_result.cases
        ]
        self._score_file = ""
        self.has_adapter = not self._works_without_adapter()

    def use_adapter(self, score_file: str) -> None:
        """Puts it behind an adapter, which writes any score to this feedback file."""
        self.has_adapter = True
        self._score_file = score_file

    @property
    def is_default(self) -> bool:
        """Whether the format's default output validator does the job."""
        return not self._programs and not self.has_adapter

    @cached_property
    def gives_points(self) -> bool:
        """Whether an accepted case may get a score in points, and not as a share."""
        grading = self._problem.tests.root.scoring
        if isinstance(grading, LegacyGrading):
            return grading.needs_score
        if any(result.score is not None for result in self._case_results):
            return True
        return any(
            _may_give_points(program, packed)
            for program, packed in self._programs.items()
        )

    @cached_property
    def gives_scores(self) -> bool:
        """Whether an accepted case may earn anything but its full points.

        In doubt it may, which only costs an adapter.
        """
        if self.gives_points:
            return True
        if isinstance(self._problem.tests.root.scoring, LegacyGrading):
            return False
        if any(result.fraction is not None for result in self._case_results):
            return True
        return any(
            _may_give_shares(program, packed)
            for program, packed in self._programs.items()
        )

    @property
    def common_args(self) -> Strings:
        """Its arguments on every case."""
        if self.has_adapter:
            return ()
        if self._common_case:
            return (*self._program_args(), *self._common_case.checker_args)
        return self._program_args()

    def case_args(
        self,
        case: Case,
        points: float | None,
        scale: float = 1,
        is_scored: bool = True,
    ) -> Strings:
        """Returns its further arguments on one case. shipped/output_adapter lists them.

        They name the points only if they must, so that groups can share a run.
        """
        options = []
        if self._score_file:
            options = self._score_options(points, scale, is_scored)
        if self._common_case:
            return tuple(options)
        if self.has_adapter:
            return (*options, *_adapter_words(case))
        return case.checker_args

    def entries(self) -> list[Entry]:
        """Returns its files. The default validator has none."""
        if self.has_adapter:
            adapter = AdapterProgram("output_adapter.py")
            return list(adapter.entries(self._add_programs_to(adapter)))
        entries = []
        for packed in self._programs.values():
            entries += packed.standalone_entries()
        return entries

    def _program_args(self) -> Strings:
        if not self._programs:
            return self._compare_flags
        return tuple(arg for program in self._programs for arg in program.args)

    def _works_without_adapter(self) -> bool:
        args = list(self._program_args())
        for case in self._problem.tests.cases.values():
            args += case.checker_args
        if args and self._target.for_domjudge:
            is_checker = isinstance(self._task_type, BatchTask)
            if not is_checker or self._target.version != LEGACY:
                return False
        if not self._programs:
            return all(re.fullmatch(_DEFAULT_VALIDATOR_ARG, arg) for arg in args)
        if len(self._programs) > 1:
            return False
        ((program, packed),) = self._programs.items()
        return (
            isinstance(self._task_type, BatchTask | InteractiveTask)
            and program.convention == "kattis"
            and packed.is_portable
            and need_no_encoding(args)
        )

    def _score_options(
        self, points: float | None, scale: float, is_scored: bool
    ) -> list[str]:
        if not is_scored:
            return [encode_option("unscored")]
        if points is None:
            return [encode_option("unbounded")]
        options = []
        if self.gives_points:
            options.append(encode_option("worth", points))
        if scale != 1:
            options.append(encode_option("scale", scale))
        return options

    def _add_programs_to(self, adapter: AdapterProgram) -> dict[str, object]:
        """Returns the settings that tell the adapter what each program is."""
        calls = {
            program: adapter.add(program, packed)
            for program, packed in self._programs.items()
        }
        settings: dict[str, object] = {}
        match self._task_type:
            case InteractiveTask(interactor=interactor):
                settings["interactor"] = calls[interactor]
            case RunTwiceTask(interactor=first_interactor, talks_twice=talks_twice):
                settings["interactor"] = first_interactor and calls[first_interactor]
                settings["talks_twice"] = talks_twice
            case CommunicationTask(manager=manager, with_log=with_log):
                settings["manager"] = calls[manager]
                settings["with_log"] = with_log
        settings["checkers"] = [calls[checker] for checker in self._task_type.checkers]
        settings["compare"] = self._compare_flags
        settings["common_words"] = ()
        if self._common_case:
            settings["common_words"] = _adapter_words(self._common_case)
        settings["score_file"] = self._score_file
        settings["scores_count"] = self._scores_count()
        return settings

    def _scores_count(self) -> bool:
        """Tells whether this judge would use a score, or blame the jury for it."""
        grading = self._problem.tests.root.scoring
        if isinstance(grading, LegacyGrading):
            return grading.needs_score
        return any(
            isinstance(group.scoring, Points) and group.scoring.maximum != 0
            for group in self._problem.tests.groups()
        )


def _adapter_words(case: Case) -> Strings:
    """Returns what tells an adapter a case's checker and its arguments."""
    words = encode_args(case.checker_args)
    if case.checker:
        return (encode_option("only", case.checker), *words)
    return words


def _may_give_points(program: JuryProgram, packed: PackedProgram) -> bool:
    if not CONVENTIONS[program.convention].scores_in_feedback_files:
        return program.absolute_points and _may_give_shares(program, packed)
    return any(re.search(_SCORE_FILE, text) for text in _own_sources(packed).values())


def _may_give_shares(program: JuryProgram, packed: PackedProgram) -> bool:
    sources = _own_sources(packed)
    convention = CONVENTIONS[program.convention]
    if convention.scores_in_testlib_verdict:
        return any(re.search(_TESTLIB_SCORE, text) for text in sources.values())
    if not convention.scores_in_feedback_files or not sources:
        return True
    return any(
        b"score" in text or (scan.is_python(name) and _accepts_with_score(text))
        for name, text in sources.items()
    )


def _own_sources(packed: PackedProgram) -> dict[str, bytes]:
    return {
        name: text
        for name, text in packed.files.items()
        if not name.endswith(_LIBRARIES)
    }


def _accepts_with_score(text: bytes) -> bool:
    """The kit's `accept` takes the score as its second argument."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return False
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return any(
        len(call.args) > 1 and ast.unparse(call.func).endswith("accept")
        for call in calls
    )
