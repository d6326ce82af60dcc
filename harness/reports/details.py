"""What the terminal says of one trial, below the scoreboard."""

from collections.abc import Callable

from harness.model.problem import InFolder
from harness.model.results import CaseResult, Standings, Trial
from harness.model.tests import CaseRef
from harness.reports import terminal, wording
from harness.reports.console import Console
from harness.reports.groups import group_scores, partial_cases
from harness.text import plural

_FEW_CASES = 20
_MOST_WARNINGS = 5


def details(
    console: Console,
    standings: Standings,
    trial: Trial,
    verbose: bool,
    show: bool,
    next_steps: Callable[[CaseRef, CaseResult], None],
) -> bool:
    """Returns whether any evidence was cut short. `next_steps` follows the failures that decided the trial."""
    in_folder = isinstance(standings.problem.origin, InFolder)
    alone, few = len(standings.trials) == 1, len(trial.distinct_cases) <= _FEW_CASES
    expectation = trial.submission.expectation
    if alone or (trial.unexpected and expectation and (expectation.partial or expectation.requirements)):
        group_scores(console, standings.problem, trial, "Group" if alone else trial.submission.name)
    if verbose or (alone and few and in_folder):
        terminal.every_case(console, trial)
    elif alone or expectation is None or not trial.passed:
        partial_cases(console, trial)
    _warnings(console, trial)
    decisive = set()
    if verbose or not trial.passed:
        terminal.explain_trial(console, trial)
        decisive = {failure[0].name for failure in (trial.first_failure, trial.jury_failure) if failure}
    # A tool's doubts are much the same on every case, and the list of cases has its words.
    unconfirmed = [case.name for case, result in trial.distinct_cases if result.unconfirmed]
    repetitive = set(unconfirmed[1:])
    cut = False
    # The decisive failures come last, where they are still on the screen.
    for case, result in sorted(trial.distinct_cases, key=lambda pair: pair[0].name in decisive):
        shows_output = show or (result.unchecked and not result.unconfirmed)
        if show or (result.unchecked and case.name not in repetitive) or case.name in decisive:
            named = case._replace(group="") if in_folder else case  # samples have no groups that a person knows of
            cut |= terminal.explain_case(console, trial.submission.name, named, result, shows_output)
        if case.name in decisive:
            next_steps(case, result)
    return cut


def _warnings(console: Console, trial: Trial) -> None:
    warnings = wording.warnings(trial)
    for warning, cases in list(warnings.items())[:_MOST_WARNINGS]:
        console.line()
        console.line((trial.submission.name, "bold"), ": ", ("warning", "yellow"), f" on {cases}")
        console.paragraph(warning, "  ")
    if (unlisted := len(warnings) - _MOST_WARNINGS) > 0:
        console.paragraph(f"and {plural(unlisted, 'other warning')}; --verbose lists every case", "  ", "dim")
