"""The sentences that the terminal and the page share."""

import shlex

from harness import files
from harness.authoring.harden.outcome import Hardening, Judged, Tally
from harness.authoring.harden.runs import Input
from harness.authoring.harden.suspects import Fate
from harness.model.problem import InWorkspace
from harness.model.verdict import Verdict
from harness.text import clip, decode, plural

COLUMNS = ("Judged", "Killed", "Share", "Hunted", "Left", "Not judged")
SURVIVORS = {Fate.ALIVE: "Not told apart", Fate.UNTRIED: "Survivors that were tried on no new input"}
_LONGEST_INPUT = 4096


def percent(tally: Tally) -> str:
    """Rounded down, so that only a clean sweep is 100%."""
    return "-" if tally.share is None else f"{1000 * tally.killed // tally.judged / 10:g}%"


def figures(tally: Tally) -> list[str]:
    """One for each of the columns."""
    return list(map(str, (tally.judged, tally.killed, percent(tally), tally.caught, tally.alive, tally.unjudged)))


def measured_set(found: Hardening) -> str:
    return "the selection" if found.is_partial else "the test set"


def summary(found: Hardening) -> list[str]:
    lines = ["Interrupted; this is what was found so far."] if found.interrupted else []
    if found.is_partial:
        lines.append(_selection(found))
    lines += _measure(found)
    if found.inputs_made:
        lines.append(f"The hunt made {plural(found.inputs_made, 'valid input')}, and tried {found.inputs_tried}.")
    if found.finds:
        lines.append(f"It found {plural(len(found.finds), 'new case')}, to catch {_catch(found)}.")
    for fate, title in SURVIVORS.items():
        if survivors := found.with_fate(fate):
            unreached = sum(bool(mutant.change and mutant.change.reached is False) for mutant in survivors)
            remark = f", {unreached} reached by no {_case(found)}" if unreached else ""
            lines.append(f"{title}: {plural(len(survivors), 'mutant')}{remark}.")
    return lines


def _case(found: Hardening) -> str:
    return "selected case" if found.is_partial else "case"


def _selection(found: Hardening) -> str:
    options = [f"--group {shlex.quote(name)}" for name in found.only_groups]
    options += [f"--case {shlex.quote(pattern)}" for pattern in found.only_cases]
    return (
        f"The selection is {found.cases} of {plural(len(found.problem.tests.cases), 'case')}, by {' '.join(options)}. "
        "The other cases may kill what it misses."
    )


def _measure(found: Hardening) -> list[str]:
    tally = found.tally()
    killer = measured_set(found).capitalize()
    if not tally.unjudged:
        kills = f"{killer} kills {tally.killed} of {plural(tally.judged, 'mutant')} ({percent(tally)})."
        return [kills] if tally.judged else []
    mutants = plural(tally.judged + tally.unjudged + tally.jury_failed, "mutant")
    advice = "" if found.interrupted else "; --seconds gives more time"
    lines = [f"Only {tally.judged} of {mutants} could be judged, so the share killed is not known{advice}."]
    if tally.judged:
        lines.append(f"{killer} kills {tally.killed} of those {tally.judged}.")
    return lines


def where_kept(found: Hardening) -> list[str]:
    """What became of the new cases."""
    origin = found.problem.origin
    lines = []
    if found.folder and (found.finds or found.disputes):
        lines.append(f"Wrote the inputs to {found.folder}.")
    if not found.finds:
        return lines
    if not isinstance(origin, InWorkspace):
        way = "" if found.folder else "; --out DIR writes them"
        return [*lines, f"The new cases were not saved in the package{way}."]
    tests_file = files.shown(origin.tests_file)
    if found.saved == len(found.finds):
        return [*lines, f"Added {plural(len(found.finds), 'case')} to {tests_file}."]
    if found.saved:
        return [*lines, f"Added only {found.saved} of the new cases to {tests_file}; the others were not saved."]
    way = "--save adds them, in a run on the whole test set" if found.is_partial else "--save adds them"
    return [*lines, f"The new cases were not saved in {tests_file}; {way}."]


def _catch(found: Hardening) -> str:
    survivors = found.tally().caught
    counts = {
        "surviving mutant": survivors,
        "extra cap": len(found.with_fate(Fate.CAUGHT)) - survivors,
        "named solution": sum(each.fate is Fate.CAUGHT for each in found.named),
    }
    return " and ".join(plural(number, noun) for noun, number in counts.items() if number)


def describe(found: Hardening, judged: Judged) -> str:
    change = judged.change
    assert change
    if change.reached is not False:
        return change.summary
    return f"{change.summary}; no {_case(found)} {'needs more' if change.room else 'reaches it'}"


def how(judged: Judged) -> str:
    if not judged.failure:
        return ""
    return "a lower score" if judged.failure.verdict is Verdict.AC else str(judged.failure.verdict)


def outcome(found: Hardening, named: Judged) -> str:
    cases = measured_set(found)
    return {
        Fate.KILLED: f"{cases} catches it already, with {how(named)} on case {named.case}",
        Fate.CAUGHT: f"it passes {cases}, and the new case {named.case} catches it, with {how(named)}",
        Fate.ALIVE: f"not told apart from the accepted solutions by {cases} and {plural(named.tries, 'new input')}",
        Fate.UNTRIED: f"it passes {cases}, and was tried on no new input",
        Fate.JURY_FAILED: "the jury fails on its output",
    }.get(named.fate, str(named.fate))


def jury_fault(judged: Judged) -> str:
    assert judged.failure
    who = f"the mutant {judged.change.place} ({judged.change.diff.after})" if judged.change else judged.solution
    return f"On {f'case {judged.case}' if judged.case else 'a new input'}, with {who}: {judged.failure.message}"


def text_of(given: Input) -> str:
    return clip(decode(files.read(given.ready.input, _LONGEST_INPUT + 1)), _LONGEST_INPUT).removesuffix("\n")
