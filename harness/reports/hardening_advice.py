"""Says what to do about the programs that survive `judge harden`."""

from collections.abc import Sequence

from harness.harden.mutants import MutantStatus
from harness.harden.results import HardeningResult, JudgedProgram
from harness.model.problem import WorkspaceOrigin
from harness.records import NamedTuple
from harness.reports.console import Console
from harness.text import plural


class HardeningCommands(NamedTuple):
    """The commands that may follow a run, quoted for a shell."""

    add_case: str
    hunt_longer: str
    whole_test_set: str
    keep_finds: str  # the same hunt, with --save or --out


class NextStep(NamedTuple):
    """A piece of advice, and the command for it if there is one."""

    text: str
    command: str = ""


def next_steps(result: HardeningResult, commands: HardeningCommands) -> list[NextStep]:
    """Returns what would make the test set stronger, with the quickest step first."""
    steps = []
    if result.finds and not result.saved and not result.folder:
        text = "Hunt again with the same seed, and keep the new cases:"
        steps.append(NextStep(text, commands.keep_finds))

    programs = (*result.mutants, *result.named)
    survivors = [program for program in programs if program.survived]
    if survivors and result.is_partial:
        text = "See whether the other cases kill the survivors:"
        steps.append(NextStep(text, commands.whole_test_set))
    if survivors:
        steps.append(_step_to_add_a_case(result, commands))

    if survivors and not result.inputs_made:
        text = (
            "The hunt made no input. It needs time after the mutants are judged, and "
            "a generator, or a validator so that it can edit the cases."
        )
        steps.append(NextStep(text))
    if result.counts().unjudged or (survivors and result.inputs_made):
        steps.append(NextStep("Give it more time:", commands.hunt_longer))
    return steps


def _step_to_add_a_case(
    result: HardeningResult, commands: HardeningCommands
) -> NextStep:
    text = (
        "Read each survivor. If it is still a right program, nothing needs doing. "
        "If not, write an input on which it fails"
    )
    if isinstance(result.problem.origin, WorkspaceOrigin):
        return NextStep(f"{text} to FILE, and add that:", commands.add_case)
    return NextStep(f"{text}, and add that to the package's tests.")


def advice_on(survivor: JudgedProgram) -> str:
    """Says what kind of case could kill a mutant."""
    change = survivor.change
    assert change
    if survivor.status is MutantStatus.LEFT_OUT:
        return "Save the new cases, and harden again."
    if change.room:
        return (
            "If the constraints allow an input that needs more room, add the largest."
        )
    if change.reached is False:
        return (
            "Add a case that runs this code. If no valid input can, the solution does "
            "not need it."
        )
    if survivor.status is MutantStatus.UNTRIED:
        return "Add a case on which the two lines give different results."
    return (
        f"It passed {plural(survivor.tries, 'new input')}, so it may be right. If not, "
        "add a case on which the two lines give different results."
    )


def show_next_steps(console: Console, steps: Sequence[NextStep]) -> None:
    """Prints the steps, if there are any."""
    if steps:
        console.line()
        console.line(("What to do next", "bold"))
    for step in steps:
        console.paragraph(step.text, "  ")
        if step.command:
            console.line("    ", step.command)
