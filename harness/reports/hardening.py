"""The reports of `judge harden`: for the terminal, as a page, and as JSON."""

import json
import shlex
from collections.abc import Sequence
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
from harness.reports.hardening_advice import NextStep, advice_on
from harness.reports.json_report import FORMAT
from harness.text import clip, decode, plural

_COLUMNS = ("Solution", "Judged", "Killed", "Share", "Hunted", "Left", "Not judged")
_SURVIVOR_TITLES = {
    MutantStatus.ALIVE: "Not told apart",
    MutantStatus.UNTRIED: "Survivors that were tried on no new input",
    MutantStatus.LEFT_OUT: "Caught by inputs for which this run had no room",
}
_MAX_INPUT_SHOWN = 4096
_MAX_JURY_FAULTS_SHOWN = 3


def show(console: Console, result: HardeningResult, verbose: bool) -> None:
    """Prints the survivors, the new cases, the jury's faults and a summary."""
    if verbose:
        title = f"Killed by {_measured_set(result)}"
        _show_mutants(console, result, title, MutantStatus.KILLED)
    for status, title in _SURVIVOR_TITLES.items():
        _show_mutants(console, result, title, status)
    for find in result.killing_finds:
        _show_new_case(console, result, find, verbose)
    _show_diverse_cases(console, result, verbose)
    _show_jury_faults(console, result, verbose)
    for dispute in result.disputes:
        _show_dispute(console, dispute)
    _show_summary(console, result)


def show_saving(console: Console, result: HardeningResult) -> None:
    """Prints whether and where the new cases were saved."""
    style = "green" if result.saved else ""
    for sentence in _saving_sentences(result):
        console.paragraph(sentence, style=style)


def render(result: HardeningResult, next_steps: Sequence[NextStep]) -> bytes:
    """The HTML page: one file that needs no network and has no script."""
    template = templates.environment().get_template("hardening.html")
    survivors = {
        title: result.mutants_with(status) for status, title in _SURVIVOR_TITLES.items()
    }
    page = template.render(
        result=result,
        style=templates.asset("report.css") + templates.asset("hardening.css"),
        version=__version__,
        summary=_summary_sentences(result),
        saving=_saving_sentences(result),
        columns=_COLUMNS,
        rows=_table_rows(result),
        survivors=survivors,
        next_steps=next_steps,
        advice_on=advice_on,
        caught=result.mutants_with(MutantStatus.CAUGHT),
        killed=result.mutants_with(MutantStatus.KILLED),
        measured_set=_measured_set(result),
        describe_mutant=_describe_mutant,
        describe_failure=_describe_failure,
        describe_named=_describe_named,
        describe_jury_fault=_describe_jury_fault,
        input_text=_input_text,
    )
    return page.encode()


def render_json_report(result: HardeningResult) -> bytes:
    """The JSON report. Its fields are public: they may be added to, never changed."""
    counts = result.counts()
    document = {
        "format": FORMAT,
        "version": __version__,
        "problem": result.problem.name,
        "seed": result.seed,
        "selection": {
            "groups": result.only_groups,
            "cases": result.only_cases,
            "measured": result.cases,
            "total": len(result.problem.tests.cases),
        },
        "interrupted": result.interrupted,
        "protections": {
            "active": result.protections.active,
            "lacking": dict(result.protections.inactive),
        },
        "summary": {
            "judged": counts.judged,
            "share_killed": counts.share,
            **counts._asdict(),
        },
        "measuring_s": round(result.measuring_s, 3),
        "inputs": {"made": result.inputs_made, "tried": result.inputs_tried},
        "mutants": list(map(_program_json, result.mutants)),
        "named": list(map(_program_json, result.named)),
        "cases": list(map(_new_case_json, result.finds)),
        "saved": result.saved == len(result.finds),
        "disputes": list(map(_dispute_json, result.disputes)),
        "notes": result.notes,
    }
    return json.dumps(document).encode() + b"\n"


# The parts of the terminal's report.


def _show_mutants(
    console: Console, result: HardeningResult, title: str, status: MutantStatus
) -> None:
    mutants = result.mutants_with(status)
    if mutants:
        console.line()
        console.line((title, "bold"))
    for mutant in mutants:
        _show_diff(console, result, mutant)


def _show_diff(
    console: Console, result: HardeningResult, mutant: JudgedProgram
) -> None:
    assert mutant.change
    description = _describe_mutant(result, mutant)
    if mutant.status is MutantStatus.KILLED:
        description += f"; {_describe_failure(mutant)} on {mutant.case}"
    console.line("  ", (mutant.change.place, "cyan"), f": {description}")
    console.line("    ", (f"- {mutant.change.diff.before}", "red"))
    console.line("    ", (f"+ {mutant.change.diff.after}", "green"))


def _show_new_case(
    console: Console, result: HardeningResult, find: FoundCase, verbose: bool
) -> None:
    title = f"New case {find.name}"
    if find.group:
        title += f", for group {find.group}"
    console.line()
    console.line((title, "bold"), f" ({find.call or plural(find.size, 'byte')})")
    if verbose:
        console.block("Input", _input_text(find.test))
    if all(program.case != find.name for program in (*result.mutants, *result.named)):
        console.paragraph(f"It {find.why}.", "  ")
    for mutant in result.mutants_with(MutantStatus.CAUGHT):
        if mutant.case == find.name:
            _show_diff(console, result, mutant)
    for named in result.named:
        if named.case == find.name:
            console.line("  ", (named.solution, "cyan"))


def _show_diverse_cases(
    console: Console, result: HardeningResult, verbose: bool
) -> None:
    if result.diverse_finds:
        console.line()
        console.line(("New cases for diversity", "bold"))
    shown = [find for find in result.diverse_finds if verbose or find.holds_record]
    for find in shown:
        origin = find.call or plural(find.size, "byte")
        console.line("  ", (find.name, "cyan"), f" ({origin}) {find.why}")
        if verbose:
            console.block("Input", _input_text(find.test))
    others = len(result.diverse_finds) - len(shown)
    if others:
        console.line(f"  {plural(others, 'case')} with no record; --verbose shows all")


def _show_jury_faults(console: Console, result: HardeningResult, verbose: bool) -> None:
    faults = result.jury_faults
    if not faults:
        return
    console.line()
    console.paragraph(
        f"The jury failed on the output of {plural(len(faults), 'program')}, "
        "which is no kill.",
        style="magenta",
    )
    if not verbose:
        faults = faults[:_MAX_JURY_FAULTS_SHOWN]
    for fault in faults:
        console.paragraph(_describe_jury_fault(fault), "  ")
        if fault.jury_failed_on:
            console.block("Input", _input_text(fault.jury_failed_on))


def _show_dispute(console: Console, dispute: AcceptedFailure) -> None:
    console.line()
    console.paragraph(
        f"{dispute.solution} fails a valid input, which is therefore not used.",
        style="yellow",
    )
    console.paragraph(dispute.message, "  ")
    title = "Input"
    if dispute.call:
        title += f", from '{dispute.call}'"
    console.block(title, _input_text(dispute.test))


def _show_summary(console: Console, result: HardeningResult) -> None:
    console.line()
    console.line((result.problem.title, "bold"), f"  ({plural(result.cases, 'case')})")
    if result.mutants:
        console.table(_COLUMNS, _table_rows(result), right=range(1, len(_COLUMNS)))
    for note in result.notes:
        console.paragraph(f"note: {note}", style="dim")
    console.paragraph(str(result.protections), style="dim")
    for sentence in _summary_sentences(result):
        console.paragraph(sentence)
    for named in result.named:
        style = "red" if named.survived else ""
        console.paragraph(
            f"{named.solution}: {_describe_named(result, named)}.", style=style
        )


# The wording that the terminal and the page share.


def _table_rows(result: HardeningResult) -> list[list[str]]:
    rows = []
    for solution in result.solutions:
        counts = result.counts(solution)
        cells = (
            solution,
            counts.judged,
            counts.killed,
            _percent_killed(counts),
            counts.caught,
            counts.alive,
            counts.unjudged,
        )
        rows.append(list(map(str, cells)))
    return rows


def _percent_killed(counts: MutantCounts) -> str:
    """Rounded down, so that it is 100% only if every mutant is killed."""
    if counts.share is None:
        return "-"
    per_mille = 1000 * counts.killed // counts.judged
    return f"{per_mille / 10:g}%"


def _measured_set(result: HardeningResult) -> str:
    if result.is_partial:
        return "the selection"
    return "the test set"


def _measured_case(result: HardeningResult) -> str:
    if result.is_partial:
        return "selected case"
    return "case"


def _summary_sentences(result: HardeningResult) -> list[str]:
    sentences = []
    if result.interrupted:
        sentences.append("Interrupted; this is what was found so far.")
    if result.is_partial:
        sentences.append(_selection_sentence(result))
    sentences += _kill_sentences(result)
    if result.inputs_made:
        made = plural(result.inputs_made, "valid input")
        sentences.append(f"The hunt made {made}, and tried {result.inputs_tried}.")
    if result.killing_finds:
        cases = plural(len(result.killing_finds), "new case")
        sentences.append(f"It found {cases}, to catch {_what_was_caught(result)}.")
    if result.diverse_finds:
        cases = plural(len(result.diverse_finds), "new case")
        sentences.append(f"It keeps {cases} for diversity.")
    return sentences + _survivor_sentences(result)


def _selection_sentence(result: HardeningResult) -> str:
    options = [f"--group {shlex.quote(name)}" for name in result.only_groups]
    options += [f"--case {shlex.quote(pattern)}" for pattern in result.only_cases]
    all_cases = plural(len(result.problem.tests.cases), "case")
    return (
        f"The selection is {result.cases} of {all_cases}, by {' '.join(options)}. "
        "The other cases may kill what it misses."
    )


def _kill_sentences(result: HardeningResult) -> list[str]:
    counts = result.counts()
    kills = f"{_measured_set(result).capitalize()} kills {counts.killed}"
    if counts.share is not None:
        judged = plural(counts.judged, "mutant")
        return [f"{kills} of {judged} ({_percent_killed(counts)})."]
    if not counts.unjudged:
        return []
    mutants = plural(counts.judged + counts.unjudged + counts.jury_failed, "mutant")
    caveat = (
        f"Only {counts.judged} of {mutants} could be judged, "
        "so the share killed is not known"
    )
    if not result.interrupted:
        caveat += "; --seconds gives more time"
    sentences = [f"{caveat}."]
    if counts.judged:
        sentences.append(f"{kills} of those {counts.judged}.")
    return sentences


def _what_was_caught(result: HardeningResult) -> str:
    survivors = result.counts().caught
    numbers = {
        "surviving mutant": survivors,
        "extra cap": len(result.mutants_with(MutantStatus.CAUGHT)) - survivors,
        "named solution": sum(
            named.status is MutantStatus.CAUGHT for named in result.named
        ),
    }
    return " and ".join(
        plural(number, noun) for noun, number in numbers.items() if number
    )


def _survivor_sentences(result: HardeningResult) -> list[str]:
    sentences = []
    for status, title in _SURVIVOR_TITLES.items():
        survivors = result.mutants_with(status)
        if not survivors:
            continue
        sentence = f"{title}: {plural(len(survivors), 'mutant')}"
        unreached = sum(map(_is_unreached, survivors))
        if unreached:
            sentence += f", {unreached} reached by no {_measured_case(result)}"
        sentences.append(f"{sentence}.")
    return sentences


def _saving_sentences(result: HardeningResult) -> list[str]:
    sentences = []
    if result.folder and (result.finds or result.disputes):
        sentences.append(f"Wrote the inputs to {result.folder}.")
    if result.finds:
        sentences.append(f"{_whether_saved(result)}.")
    return sentences


def _whether_saved(result: HardeningResult) -> str:
    origin = result.problem.origin
    if not isinstance(origin, WorkspaceOrigin):
        sentence = "The new cases were not saved in the package"
        if not result.folder:
            sentence += "; --out DIR writes them"
        return sentence
    tests_file = files.display_path(origin.tests_file)
    if result.saved == len(result.finds):
        return f"Added {plural(len(result.finds), 'case')} to {tests_file}"
    if result.saved:
        return (
            f"Added only {result.saved} of the new cases to {tests_file}; "
            "the others were not saved"
        )
    sentence = f"The new cases were not saved in {tests_file}; --save adds them"
    if result.is_partial:
        sentence += ", in a run on the whole test set"
    return sentence


def _is_unreached(mutant: JudgedProgram) -> bool:
    return mutant.change is not None and mutant.change.reached is False


def _describe_mutant(result: HardeningResult, mutant: JudgedProgram) -> str:
    change = mutant.change
    assert change
    if not _is_unreached(mutant):
        return change.summary
    if change.room:
        return f"{change.summary}; no {_measured_case(result)} needs more"
    return f"{change.summary}; no {_measured_case(result)} reaches it"


def _describe_failure(program: JudgedProgram) -> str:
    if program.failure is None:
        return ""
    if program.failure.verdict is Verdict.AC:
        return "a lower score"
    return str(program.failure.verdict)


def _describe_named(result: HardeningResult, named: JudgedProgram) -> str:
    cases = _measured_set(result)
    failure = _describe_failure(named)
    match named.status:
        case MutantStatus.KILLED:
            return f"{cases} catches it already, with {failure} on case {named.case}"
        case MutantStatus.CAUGHT:
            return (
                f"it passes {cases}, and the new case {named.case} catches it, "
                f"with {failure}"
            )
        case MutantStatus.ALIVE:
            inputs = plural(named.tries, "new input")
            return f"not told apart from the accepted solutions by {cases} and {inputs}"
        case MutantStatus.UNTRIED:
            return f"it passes {cases}, and was tried on no new input"
        case MutantStatus.JURY_FAILED:
            return "the jury fails on its output"
    return str(named.status)


def _describe_jury_fault(program: JudgedProgram) -> str:
    assert program.failure
    where = "a new input"
    if program.case:
        where = f"case {program.case}"
    who = program.solution
    if program.change:
        who = f"the mutant {program.change.place} ({program.change.diff.after})"
    return f"On {where}, with {who}: {program.failure.message}"


def _input_text(test: HardeningInput) -> str:
    start = decode(files.read(test.files.input, _MAX_INPUT_SHOWN + 1))
    return clip(start, _MAX_INPUT_SHOWN).removesuffix("\n")


# The parts of the JSON report.


def _program_json(program: JudgedProgram) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "solution": program.solution,
        "fate": program.status,
        "tries": program.tries,
        "case": program.case or None,
        "verdict": None,
        "message": None,
    }
    if program.failure:
        fields["verdict"] = program.failure.verdict
        fields["message"] = program.failure.message
    if program.jury_failed_on:
        fields["input"] = _input_text(program.jury_failed_on)
    change = program.change
    if change:
        fields |= {
            "file": change.path,
            "line": change.diff.line,
            "before": change.diff.before,
            "after": change.diff.after,
            "kind": change.kind,
            "room": change.room or None,
            "reached": change.reached,
            "extra": change.extra,
        }
    return fields


def _new_case_json(find: FoundCase) -> dict[str, Any]:
    return {
        "name": find.name,
        "group": find.group or None,
        "why": find.why,
        "kills": find.kills,
        **_input_json(find),
    }


def _dispute_json(dispute: AcceptedFailure) -> dict[str, Any]:
    return {
        "solution": dispute.solution,
        "message": dispute.message,
        **_input_json(dispute),
    }


def _input_json(found: FoundCase | AcceptedFailure) -> dict[str, str | None]:
    call = str(found.call) if found.call else None
    return {"input": _input_text(found.test), "generate": call}
