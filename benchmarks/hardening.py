"""Measures `judge harden`: python -m benchmarks.hardening [TASK...] [--seconds N]

A bundled problem is cut down to its samples and hardened with --save. A package is
hardened on its samples alone. Then the wrong solutions, which harden was not shown, are
judged. The task `rate` counts Python mutants a second.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from benchmarks.contenders import JUDGE
from benchmarks.measure import children_cpu_s

BUNDLED = ("tile_game", "colorgraph", "fix_the_matrix")


def report_of(folder: Path, *words: str | Path) -> Any:
    """Runs the judge, and returns its JSON report with its CPU time as `cpu_s`."""
    report = folder / f"{words[0]}.json"
    before_s = children_cpu_s()
    with report.with_suffix(".txt").open("w") as printed:
        status = subprocess.run(
            [JUDGE, *words, "--json", report], cwd=folder, stdout=printed
        ).returncode
    if status not in (0, 1, 3) or not report.exists():
        sys.exit(f"judge {words[0]} ended with status {status}")
    return json.loads(report.read_text()) | {"cpu_s": children_cpu_s() - before_s}


def cut_down(folder: Path, problem: str) -> None:
    """Copies the bundle, leaving the problem only samples and accepted solutions."""
    subprocess.run([JUDGE, "init", folder], check=True, capture_output=True)
    tests_file = folder / "testdata" / problem / "tests.yaml"
    tests = yaml.safe_load(tests_file.read_text())
    for group in tests["groups"][1:]:
        group["cases"] = []
    tests_file.write_text(yaml.safe_dump(tests, sort_keys=False))
    (folder / "unseen").mkdir()
    for kind in (folder / "contestant" / problem).iterdir():
        if kind.name != "accepted":
            kind.rename(folder / "unseen" / kind.name)


def passing(
    folder: Path, task: str, solutions: list[Path], *options: str | Path
) -> list[Path]:
    """Returns the solutions that are not caught. A judge error catches nothing."""
    if not solutions:
        return []
    report = report_of(folder, "check", task, *solutions, "--fail-fast", *options)
    results = report["results"]
    return [
        path
        for path, result in zip(solutions, results, strict=True)
        if result["verdict"] in ("AC", "JE", None)
    ]


def bundled(folder: Path, problem: str, options: list[str]) -> None:
    """Hardens a bundled problem from its samples, and prints what it catches."""
    cut_down(folder, problem)
    wrong = sorted((folder / "unseen/wrong_answer").iterdir())
    before = passing(folder, problem, wrong)
    found = report_of(folder, "harden", problem, "--save", *options)
    show(found, wrong, before, passing(folder, problem, before))


def package(
    folder: Path, task: str, options: list[str], wrong: list[Path], samples: list[str]
) -> None:
    """Hardens a package from its samples, and prints what the new cases catch."""
    left = before = passing(folder, task, wrong, *samples)
    found = report_of(folder, "harden", task, *samples, "--out", "found", *options)
    for case in found["cases"]:
        left = passing(folder, task, left, "--input", f"found/{case['name']}.in")
    show(found, wrong, before, left)


def rate(folder: Path, options: list[str]) -> None:
    """Prints how many Python mutants are judged in a second."""
    cut_down(folder, "colorgraph")
    # Without generators no time goes to the search for new cases.
    shutil.rmtree(folder / "testdata/colorgraph/generators")
    tests_file = folder / "testdata/colorgraph/tests.yaml"
    tests_file.write_text(
        yaml.safe_dump({"groups": yaml.safe_load(tests_file.read_text())["groups"]})
    )
    found = report_of(folder, "harden", "colorgraph", "--solution", "*.py", *options)
    judged = found["summary"]["judged"]
    seconds = found["measuring_s"]
    print(f"  {judged} Python mutants of Colorgraph on its samples in {seconds:.1f} s")
    print(f"  => {judged / seconds:.0f} a second")
    print(f"  harden had {found['cpu_s']:.0f} s of CPU time in all")


def show(found: Any, wrong: list[Path], before: list[Path], after: list[Path]) -> None:
    """Prints harden's figures, and how many wrong solutions passed before and after."""
    summary = found["summary"]
    print(f"  mutants: {summary['judged']} judged, {summary['unjudged']} not judged")
    print(f"  killed: {summary['killed']} by samples, {summary['caught']} by new cases")
    print(f"  {len(found['cases'])} new cases, of {found['inputs']['made']} inputs")
    print(f"  => {len(wrong) - len(after)} of {len(wrong)} wrong solutions caught")
    print(f"  => {len(wrong) - len(before)} before")
    print(f"  harden had {found['cpu_s']:.0f} s of CPU time")
    for path in after:
        print(f"  missed: {path.name}")


def main() -> None:
    """Runs each task that the command line names."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "tasks",
        nargs="*",
        default=["rate", *BUNDLED],
        help="rate, a bundled problem, or a package",
    )
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--jobs", default="2")
    parser.add_argument(
        "--wrong", nargs="+", type=Path, default=[], help="a package's wrong solutions"
    )
    parser.add_argument(
        "--samples",
        default="--group=sample*",
        help="the option that selects a package's samples",
    )
    parser.add_argument(
        "--keep", type=Path, help="work in this folder, and leave what was made there"
    )
    parser.add_argument(
        "--solution", help="mutate only the accepted solutions of this name"
    )
    arguments = parser.parse_args()
    only = []
    if arguments.solution:
        only = ["--solution", arguments.solution]

    def options(seconds: float) -> list[str]:
        return [
            "--seconds",
            str(seconds),
            "--seed",
            arguments.seed,
            "--jobs",
            arguments.jobs,
            *only,
        ]

    with tempfile.TemporaryDirectory() as temporary:
        for task in arguments.tasks:
            print(task, flush=True)
            folder = Path(arguments.keep or temporary).resolve() / Path(task).name
            folder.mkdir(parents=True)
            if task == "rate":
                rate(folder, options(min(arguments.seconds, 40)))
            elif task in BUNDLED:
                bundled(folder, task, options(arguments.seconds))
            elif arguments.wrong:
                wrong = [path.resolve() for path in arguments.wrong]
                package(
                    folder,
                    str(Path(task).resolve()),
                    options(arguments.seconds),
                    wrong,
                    [arguments.samples],
                )
            else:
                parser.error("a package needs --wrong")


if __name__ == "__main__":
    main()
