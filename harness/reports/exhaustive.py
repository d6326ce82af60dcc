"""What `judge stress --exhaustive` claims, and what it does not."""

from harness import kit
from harness.model.problem import Problem
from harness.model.task_types import BatchTask
from harness.reports.console import Console
from harness.reports.stress import explain_attempt
from harness.search.attempts import Attempt
from harness.search.exhaustive import Coverage, ExhaustiveSearch
from harness.search.exhaustive_plan import ExhaustivePlan
from harness.text import decode, plural


def print_start(console: Console, plan: ExhaustivePlan, seconds: float) -> None:
    """Announces a search."""
    parts = [f"'{template}'" for template in plan.templates]
    if len(plan.cases) == 1:
        parts.insert(0, f"case {plan.cases[0].name}")
    elif plan.cases:
        parts.insert(0, plural(len(plan.cases), "case"))
    console.paragraph(
        f"Trying every outcome of {_listed(parts)}, for up to {seconds:g} s."
    )


def print_outcome(
    console: Console, solution: str, problem: Problem, search: ExhaustiveSearch
) -> None:
    """Sums up a search in which no run failed."""
    if search.is_complete:
        _print_proof(console, solution, problem, search.coverage)
    elif search.varies_on:
        _print_not_deterministic(console, solution, problem, search.varies_on)
    elif search.unchecked:
        explain_attempt(console, solution, search.unchecked)
        console.paragraph(
            f"No verdict: on this input {solution} only ran, and may be wrong.",
            style="yellow",
        )
    else:
        print_unfinished(console, solution, search, interrupted=False)


def print_refused_pins(console: Console, failure: Attempt) -> None:
    """Says why a counter-example cannot become a case."""
    console.paragraph(
        "It cannot be a case until the validator lets an input start with "
        f"'{kit.PIN_PREFIX}' lines, as the kit's does.",
        style="yellow",
    )
    console.block("The input, with its secret", decode(failure.data))


def _print_proof(
    console: Console, solution: str, problem: Problem, coverage: Coverage
) -> None:
    """Says what a complete search has shown, and under which condition."""
    parts = []
    for count, noun in _counts(coverage):
        parts.append(f"the only {noun}" if count == 1 else f"all {count:,} {noun}")
    claim = f"{solution} passes {_listed(parts)}"
    if coverage.secrets and coverage.inputs > 1:
        claim += f" of {coverage.inputs:,} inputs"
    if coverage.most_queries == 1:
        claim += ", with at most 1 query"
    elif coverage.most_queries:
        claim += f", with at most {coverage.most_queries:,} queries"
    console.paragraph(f"{claim}.", style="green")

    if coverage.invalid_inputs:
        console.paragraph(
            f"Outcomes left out, since the validator refuses them: "
            f"{coverage.invalid_inputs:,}."
        )
    if not coverage.secrets and not isinstance(problem.task_type, BatchTask):
        console.paragraph(
            "Each input was played once: the search covers no choice of the jury.",
            style="yellow",
        )
    console.paragraph(
        "This is a proof only if the solution is deterministic, as it seems to be."
    )


def print_unfinished(
    console: Console, solution: str, search: ExhaustiveSearch, interrupted: bool
) -> None:
    """Says how far a search got."""
    coverage = search.coverage
    reason = "Interrupted" if interrupted else "Time ran out"
    parts = [f"{count:,} {noun}" for count, noun in _counts(coverage)]
    if coverage.inputs == 1 and coverage.all_secrets and not coverage.has_chosen:
        parts = [f"{coverage.secrets:,} of {coverage.all_secrets:,} secrets"]
    text = f"{reason} after {_listed(parts)}"
    if coverage.origin:
        text += f", at {coverage.origin}"
    text += f". No verdict: {solution} failed none, but the rest were not tried."
    if not interrupted:
        text += " --seconds gives more time."
    console.paragraph(text, style="yellow")


def _print_not_deterministic(
    console: Console, solution: str, problem: Problem, origin: str
) -> None:
    """Says that two like runs differed, so that no search can prove anything."""
    text = f"No verdict: {solution} is not deterministic"
    if isinstance(problem.task_type, BatchTask):
        text += f". It printed two different outputs for an input of {origin}."
    else:
        text += (
            f", or else the interactor is not. On {origin}, "
            "the same choices led to two different dialogues."
        )
    text += " Give it a fixed seed, or measure it with 'judge check --repeat N'."
    console.paragraph(text, style="yellow")


def _counts(coverage: Coverage) -> list[tuple[int, str]]:
    """What has been passed: each count, with its noun."""
    if coverage.by_name:
        return [(count, name) for name, count in coverage.by_name.items()]
    count = coverage.secrets or coverage.inputs
    noun = "input"
    if coverage.has_chosen:
        noun = "outcome"
    elif coverage.secrets:
        noun = "secret"
    return [(count, noun if count == 1 else f"{noun}s")]


def _listed(parts: list[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return f"{', '.join(parts[:-1])} and {parts[-1]}"
