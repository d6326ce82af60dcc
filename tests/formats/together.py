"""Judges many small packages with one command, which costs far less than one each."""

from pathlib import Path

from tests.support import judge


def run_all(packages, status=0):
    """Takes folders or zips as a generator writes them, and returns the outcome of `run`.

    Each is moved aside before the next is written, so all may have the same name.
    """
    names = []
    for number, path in enumerate(map(Path, packages)):
        names.append(path.rename(f"package{number}{path.suffix}").name)
    outcome = judge("run", *(f"./{name}" for name in names))
    assert outcome.status == status, outcome.prose
    return outcome


def run_together(packages, status=0):
    """As `run_all`, but it returns each package's results by file name."""
    outcome = run_all(packages, status)
    # They come in order, and the packages may all state the same name.
    results = []
    problem = None
    for result in outcome.report["results"]:
        file = Path(result["solution"]).name
        if result["problem"] != problem or file in results[-1]:
            results.append({})
        problem = result["problem"]
        results[-1][file] = result
    assert len(results) == len(list(Path().glob("package[0-9]*")))
    return results


def notes_of(outcome, number):
    """The notes on one of the packages, each of which must also have been printed."""
    notes = [
        entry["note"]
        for entry in outcome.report["notes"]
        if entry["problem"] == f"package{number}"
    ]
    for note in notes:
        assert " ".join(note.split()) in outcome.prose
    return notes


def of_each(results, solution, key):
    """One field of one solution's result in each package."""
    return [by_file[solution][key] for by_file in results]
