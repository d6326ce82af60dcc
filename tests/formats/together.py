"""Judges many small packages with one command, which costs far less than one each."""

from pathlib import Path

from tests.support import judge


def run_together(packages, status=0):
    """Takes folders as a generator writes them, and returns each one's results by file name.

    A folder is moved aside before the next is written, so all may have the same name.
    """
    names = []
    for number, folder in enumerate(packages):
        names.append(Path(folder).rename(f"package{number}").name)
    outcome = judge("run", *(f"./{name}" for name in names))
    assert outcome.status == status, outcome.prose
    # They come in order, and the packages may all state the same name.
    results = []
    problem = None
    for result in outcome.report["results"]:
        file = Path(result["solution"]).name
        if result["problem"] != problem or file in results[-1]:
            results.append({})
        problem = result["problem"]
        results[-1][file] = result
    assert len(results) == len(names)
    return results


def of_each(results, solution, key):
    """One field of one solution's result in each package."""
    return [by_file[solution][key] for by_file in results]
