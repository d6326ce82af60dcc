"""The sentences that the terminal and the page share."""

import json
import shlex
import sys
from typing import Any

from harness import __version__, files
from harness.harden.mutants import MutantStatus
from harness.harden.results import (
    AcceptedFailure,
    FoundCase,
    HardeningResult,
    JudgedProgram,
    MutantCounts,
)
from harness.harden.runs import HardeningInput
from harness.model.problem import WorkspaceOrigin
from harness.model.verdict import Verdict
from harness.reports import templates
from harness.reports.console import Console
from harness.reports.json_report import FORMAT
from harness.text import clip, decode, plural

COLUMNS = ("Judged", "Killed", "Share", "Hunted", "Left", "Not judged")
SURVIVORS = {
    MutantStatus.ALIVE: "Not told apart",
    MutantStatus.UNTRIED: "Survivors that were tried on no new input",
}
_LONGEST_INPUT = 4096


def percent(tally: MutantCounts) -> str:
    """Rounded down, so that only a clean sweep is 100%."""
    return (
        "-" if tally.share is None else f"{1000 * tally.killed // tally.judged / 10:g}%"
    )


def figures(tally: MutantCounts) -> list[str]:
    """One for each of the columns."""
    return list(
        map(
            str,
            (
                tally.judged,
                tally.killed,
                percent(tally),
                tally.caught,
                tally.alive,
                tally.unjudged,
            ),
        )
    )


def measured_set(found: HardeningResult) -> str:
    return "the selection" if found.is_partial else "the test set"


def summary(found: HardeningResult) -> list[str]:
    lines = ["Interrupted; this is what was found so far."] if found.interrupted else []
    if found.is_partial:
        lines.append(_selection(found))
    lines += _measure(found)
    if found.inputs_made:
        lines.append(
            f"The hunt made {plural(found.inputs_made, 'valid input')}, and tried {found.inputs_tried}."
        )
    if found.finds:
        lines.append(
            f"It found {plural(len(found.finds), 'new case')}, to catch {_catch(found)}."
        )
    for fate, title in SURVIVORS.items():
        if survivors := found.with_fate(fate):
            unreached = sum(
                bool(mutant.change and mutant.change.reached is False)
                for mutant in survivors
            )
            remark = f", {unreached} reached by no {_case(found)}" if unreached else ""
            lines.append(f"{title}: {plural(len(survivors), 'mutant')}{remark}.")
    return lines


def _case(found: HardeningResult) -> str:
    return "selected case" if found.is_partial else "case"


def _selection(found: HardeningResult) -> str:
    options = [f"--group {shlex.quote(name)}" for name in found.only_groups]
    options += [f"--case {shlex.quote(pattern)}" for pattern in found.only_cases]
    return (
        f"The selection is {found.cases} of {plural(len(found.problem.tests.cases), 'case')}, by {' '.join(options)}. "
        "The other cases may kill what it misses."
    )


def _measure(found: HardeningResult) -> list[str]:
    tally = found.tally()
    killer = measured_set(found).capitalize()
    if not tally.unjudged:
        kills = f"{killer} kills {tally.killed} of {plural(tally.judged, 'mutant')} ({percent(tally)})."
        return [kills] if tally.judged else []
    mutants = plural(tally.judged + tally.unjudged + tally.jury_failed, "mutant")
    advice = "" if found.interrupted else "; --seconds gives more time"
    lines = [
        f"Only {tally.judged} of {mutants} could be judged, so the share killed is not known{advice}."
    ]
    if tally.judged:
        lines.append(f"{killer} kills {tally.killed} of those {tally.judged}.")
    return lines


def where_kept(found: HardeningResult) -> list[str]:
    """What became of the new cases."""
    origin = found.problem.origin
    lines = []
    if found.folder and (found.finds or found.disputes):
        lines.append(f"Wrote the inputs to {found.folder}.")
    if not found.finds:
        return lines
    if not isinstance(origin, WorkspaceOrigin):
        way = "" if found.folder else "; --out DIR writes them"
        return [*lines, f"The new cases were not saved in the package{way}."]
    tests_file = files.shown(origin.tests_file)
    if found.saved == len(found.finds):
        return [*lines, f"Added {plural(len(found.finds), 'case')} to {tests_file}."]
    if found.saved:
        return [
            *lines,
            f"Added only {found.saved} of the new cases to {tests_file}; the others were not saved.",
        ]
    way = (
        "--save adds them, in a run on the whole test set"
        if found.is_partial
        else "--save adds them"
    )
    return [*lines, f"The new cases were not saved in {tests_file}; {way}."]


def _catch(found: HardeningResult) -> str:
    survivors = found.tally().caught
    counts = {
        "surviving mutant": survivors,
        "extra cap": len(found.with_fate(MutantStatus.CAUGHT)) - survivors,
        "named solution": sum(each.fate is MutantStatus.CAUGHT for each in found.named),
    }
    return " and ".join(
        plural(number, noun) for noun, number in counts.items() if number
    )


def describe(found: HardeningResult, judged: JudgedProgram) -> str:
    change = judged.change
    assert change
    if change.reached is not False:
        return change.summary
    return f"{change.summary}; no {_case(found)} {'needs more' if change.room else 'reaches it'}"


def how(judged: JudgedProgram) -> str:
    if not judged.failure:
        return ""
    return (
        "a lower score"
        if judged.failure.verdict is Verdict.AC
        else str(judged.failure.verdict)
    )


def outcome(found: HardeningResult, named: JudgedProgram) -> str:
    cases = measured_set(found)
    return {
        MutantStatus.KILLED: f"{cases} catches it already, with {how(named)} on case {named.case}",
        MutantStatus.CAUGHT: f"it passes {cases}, and the new case {named.case} catches it, with {how(named)}",
        MutantStatus.ALIVE: f"not told apart from the accepted solutions by {cases} and {plural(named.tries, 'new input')}",
        MutantStatus.UNTRIED: f"it passes {cases}, and was tried on no new input",
        MutantStatus.JURY_FAILED: "the jury fails on its output",
    }.get(named.fate, str(named.fate))


def jury_fault(judged: JudgedProgram) -> str:
    assert judged.failure
    who = (
        f"the mutant {judged.change.place} ({judged.change.diff.after})"
        if judged.change
        else judged.solution
    )
    return f"On {f'case {judged.case}' if judged.case else 'a new input'}, with {who}: {judged.failure.message}"


def text_of(given: HardeningInput) -> str:
    return clip(
        decode(files.read(given.ready.input, _LONGEST_INPUT + 1)), _LONGEST_INPUT
    ).removesuffix("\n")


# Prints what hardening found.

_FAULTS_SHOWN = 3


def show(console: Console, found: HardeningResult, verbose: bool) -> None:
    if verbose:
        _mutants(
            console, found, f"Killed by {measured_set(found)}", MutantStatus.KILLED
        )
    for fate, title in SURVIVORS.items():
        _mutants(console, found, title, fate)
    for find in found.finds:
        where = f", for group {find.group}" if find.group else ""
        console.line()
        console.line(
            (f"New case {find.name}{where}", "bold"),
            f" ({find.call or plural(find.size, 'byte')})",
        )
        if verbose:
            console.block("Input", text_of(find.given))
        if all(each.case != find.name for each in (*found.mutants, *found.named)):
            console.paragraph(f"It {find.why}.", "  ")
        for caught in (
            each
            for each in found.with_fate(MutantStatus.CAUGHT)
            if each.case == find.name
        ):
            _diff(console, found, caught)
        for named in (each for each in found.named if each.case == find.name):
            console.line("  ", (named.solution, "cyan"))
    _faults(console, found, verbose)
    console.line()
    console.line((found.problem.title, "bold"), f"  ({plural(found.cases, 'case')})")
    if found.mutants:
        _table(console, found)
    for note in found.notes:
        console.paragraph(f"note: {note}", style="dim")
    console.paragraph(str(found.protections), style="dim")
    for sentence in summary(found):
        console.paragraph(sentence)
    for named in found.named:
        style = "red" if named.fate in SURVIVORS else ""
        console.paragraph(f"{named.solution}: {outcome(found, named)}.", style=style)


def show_where(console: Console, found: HardeningResult) -> None:
    for sentence in where_kept(found):
        console.paragraph(sentence, style="green" if found.saved else "")


def _table(console: Console, found: HardeningResult) -> None:
    rows = [[name, *figures(found.tally(name))] for name in found.solutions]
    console.table(("Solution", *COLUMNS), rows, right=range(1, 1 + len(COLUMNS)))


def _mutants(
    console: Console, found: HardeningResult, title: str, fate: MutantStatus
) -> None:
    mutants = found.with_fate(fate)
    if mutants:
        console.line()
        console.line((title, "bold"))
    for mutant in mutants:
        _diff(console, found, mutant)


def _diff(console: Console, found: HardeningResult, mutant: JudgedProgram) -> None:
    assert mutant.change
    killer = (
        f"; {how(mutant)} on {mutant.case}"
        if mutant.fate is MutantStatus.KILLED
        else ""
    )
    console.line(
        "  ", (mutant.change.place, "cyan"), f": {describe(found, mutant)}{killer}"
    )
    console.line("    ", (f"- {mutant.change.diff.before}", "red"))
    console.line("    ", (f"+ {mutant.change.diff.after}", "green"))


def _faults(console: Console, found: HardeningResult, verbose: bool) -> None:
    if faults := found.jury_faults:
        console.line()
        console.paragraph(
            f"The jury failed on the output of {plural(len(faults), 'program')}, which is no kill.",
            style="magenta",
        )
        for fault in faults if verbose else faults[:_FAULTS_SHOWN]:
            console.paragraph(jury_fault(fault), "  ")
            if fault.jury_failed_on:
                console.block("Input", text_of(fault.jury_failed_on))
    for dispute in found.disputes:
        console.line()
        console.paragraph(
            f"{dispute.solution} fails a valid input, which is therefore not used.",
            style="yellow",
        )
        console.paragraph(dispute.message, "  ")
        console.block(
            f"Input, from '{dispute.call}'" if dispute.call else "Input",
            text_of(dispute.given),
        )


# The page of hardening: one file that needs no network and has no script.


def render(found: HardeningResult) -> bytes:
    style = templates.asset("report.css") + templates.asset("hardening.css")
    page = templates.environment().get_template("hardening.html")
    return page.render(
        found=found,
        MutantStatus=MutantStatus,
        style=style,
        version=__version__,
        wording=sys.modules[__name__],
    ).encode()


# The JSON report of hardening. Its fields are part of the public contract: they may be added to, never changed.


def render_json_report(found: HardeningResult) -> bytes:
    tally = found.tally()
    document = {
        "format": FORMAT,
        "version": __version__,
        "problem": found.problem.name,
        "seed": found.seed,
        "selection": {
            "groups": found.only_groups,
            "cases": found.only_cases,
            "measured": found.cases,
            "total": len(found.problem.tests.cases),
        },
        "interrupted": found.interrupted,
        "protections": {
            "active": found.protections.active,
            "lacking": dict(found.protections.lacking),
        },
        "summary": {
            "judged": tally.judged,
            "share_killed": tally.share,
            **tally._asdict(),
        },
        "measuring_s": round(found.measuring_s, 3),
        "inputs": {"made": found.inputs_made, "tried": found.inputs_tried},
        "mutants": list(map(_judged, found.mutants)),
        "named": list(map(_judged, found.named)),
        "cases": [
            {
                "name": find.name,
                "group": find.group or None,
                "why": find.why,
                "kills": find.kills,
                **_input(find),
            }
            for find in found.finds
        ],
        "saved": found.saved == len(found.finds),
        "disputes": [
            {"solution": each.solution, "message": each.message, **_input(each)}
            for each in found.disputes
        ],
        "notes": found.notes,
    }
    return json.dumps(document).encode() + b"\n"


def _judged(judged: JudgedProgram) -> dict[str, Any]:
    failure, change = judged.failure, judged.change
    fields: dict[str, Any] = {
        "solution": judged.solution,
        "fate": judged.fate,
        "tries": judged.tries,
        "case": judged.case or None,
        "verdict": failure and failure.verdict,
        "message": failure and failure.message,
    }
    if judged.jury_failed_on:
        fields["input"] = text_of(judged.jury_failed_on)
    if change:
        fields |= {
            "file": change.path,
            **change.diff._asdict(),
            "kind": change.kind,
            "room": change.room or None,
        }
        fields |= {"reached": change.reached, "extra": change.extra}
    return fields


def _input(found: FoundCase | AcceptedFailure) -> dict[str, str | None]:
    return {
        "input": text_of(found.given),
        "generate": str(found.call) if found.call else None,
    }
