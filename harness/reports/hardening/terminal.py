"""Prints what hardening found."""

from harness.authoring.harden.outcome import Hardening, Judged
from harness.authoring.harden.suspects import Fate
from harness.reports.console import Console
from harness.reports.hardening import wording
from harness.text import plural

_FAULTS_SHOWN = 3


def show(console: Console, found: Hardening, verbose: bool) -> None:
    if verbose:
        _mutants(console, found, f"Killed by {wording.measured_set(found)}", Fate.KILLED)
    for fate, title in wording.SURVIVORS.items():
        _mutants(console, found, title, fate)
    for find in found.finds:
        where = f", for group {find.group}" if find.group else ""
        console.line()
        console.line((f"New case {find.name}{where}", "bold"), f" ({find.call or plural(find.size, 'byte')})")
        if verbose:
            console.block("Input", wording.text_of(find.given))
        if all(each.case != find.name for each in (*found.mutants, *found.named)):
            console.paragraph(f"It {find.why}.", "  ")
        for caught in (each for each in found.with_fate(Fate.CAUGHT) if each.case == find.name):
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
    for sentence in wording.summary(found):
        console.paragraph(sentence)
    for named in found.named:
        style = "red" if named.fate in wording.SURVIVORS else ""
        console.paragraph(f"{named.solution}: {wording.outcome(found, named)}.", style=style)


def show_where(console: Console, found: Hardening) -> None:
    for sentence in wording.where_kept(found):
        console.paragraph(sentence, style="green" if found.saved else "")


def _table(console: Console, found: Hardening) -> None:
    rows = [[name, *wording.figures(found.tally(name))] for name in found.solutions]
    console.table(("Solution", *wording.COLUMNS), rows, right=range(1, 1 + len(wording.COLUMNS)))


def _mutants(console: Console, found: Hardening, title: str, fate: Fate) -> None:
    mutants = found.with_fate(fate)
    if mutants:
        console.line()
        console.line((title, "bold"))
    for mutant in mutants:
        _diff(console, found, mutant)


def _diff(console: Console, found: Hardening, mutant: Judged) -> None:
    assert mutant.change
    killer = f"; {wording.how(mutant)} on {mutant.case}" if mutant.fate is Fate.KILLED else ""
    console.line("  ", (mutant.change.place, "cyan"), f": {wording.describe(found, mutant)}{killer}")
    console.line("    ", (f"- {mutant.change.diff.before}", "red"))
    console.line("    ", (f"+ {mutant.change.diff.after}", "green"))


def _faults(console: Console, found: Hardening, verbose: bool) -> None:
    if faults := found.jury_faults:
        console.line()
        console.paragraph(
            f"The jury failed on the output of {plural(len(faults), 'program')}, which is no kill.", style="magenta"
        )
        for fault in faults if verbose else faults[:_FAULTS_SHOWN]:
            console.paragraph(wording.jury_fault(fault), "  ")
            if fault.jury_failed_on:
                console.block("Input", wording.text_of(fault.jury_failed_on))
    for dispute in found.disputes:
        console.line()
        console.paragraph(f"{dispute.solution} fails a valid input, which is therefore not used.", style="yellow")
        console.paragraph(dispute.message, "  ")
        console.block(f"Input, from '{dispute.call}'" if dispute.call else "Input", wording.text_of(dispute.given))
