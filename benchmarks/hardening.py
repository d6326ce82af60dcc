"""Measures `judge harden`: python -m benchmarks.hardening [TASK...] [--seconds N]

A bundled problem is cut down to its samples and hardened with --save. A package is
hardened on its samples alone. Then the wrong solutions, which harden was not shown, are
judged. The task `rate` counts Python mutants a second.

The task `blind` hardens each problem of a workspace, or those named by --problem, for
90 s. Its wrong solutions are the files in unseen/PROBLEM/. Beside that it shows what
as many uniform calls of the generators catch.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from random import Random
from statistics import mean
from time import monotonic
from typing import Any, NamedTuple

import yaml

from benchmarks.contenders import JUDGE
from benchmarks.measure import children_cpu_s
from harness.errors import JudgeError, UsageError
from harness.judging.cases import prepare_cases
from harness.judging.options import Options
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.test_set import Case, GeneratedData

BUNDLED = ("tile_game", "colorgraph", "fix_the_matrix")
BLIND = Path(__file__).parent / "blind"
BLIND_SECONDS = 90
BUNDLED_SECONDS = 300
MAX_BATCHES_OF_CALLS = 20


class BlindScore(NamedTuple):
    """How many of a problem's wrong solutions are caught."""

    wrong: int
    by_samples: int
    by_harden: int
    by_uniform_calls: float  # the mean of several seeds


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


def blind(
    folder: Path, workspace: Path, problems: list[str], options: list[str], seeds: int
) -> None:
    """Hardens problems apart from their wrong solutions, and prints what is caught."""
    names = problems or sorted(path.name for path in (workspace / "unseen").iterdir())
    scores = [
        blind_problem(folder / name, workspace, name, options, seeds) for name in names
    ]
    total = BlindScore(*map(sum, zip(*scores, strict=True)))
    print(f"  => {describe_score(total, seeds)}")
    print(f"  => harden catches {total.by_harden / total.wrong:.1%}")


def blind_problem(
    folder: Path, workspace: Path, problem: str, options: list[str], seeds: int
) -> BlindScore:
    """Runs the trial on one problem."""
    wrong = sorted(filter(Path.is_file, (workspace / "unseen" / problem).iterdir()))
    hardened = without_unseen(workspace, folder / "hardened")
    before = passing(hardened, problem, wrong)
    started = monotonic()
    found = report_of(hardened, "harden", problem, "--save", *options)
    seconds = monotonic() - started
    after = passing(hardened, problem, before)

    new_cases = len(found["cases"])
    left_by_uniform = []
    for seed in range(seeds):
        uniform = without_unseen(workspace, folder / f"uniform-{seed}")
        add_uniform_calls(uniform, problem, new_cases, Random(seed))
        left_by_uniform.append(len(passing(uniform, problem, before)))
    score = BlindScore(
        wrong=len(wrong),
        by_samples=len(wrong) - len(before),
        by_harden=len(wrong) - len(after),
        by_uniform_calls=len(wrong) - mean(left_by_uniform or [len(before)]),
    )
    print(f"  {problem}: {describe_score(score, seeds)}")
    inputs = found["inputs"]["made"]
    print(f"    {new_cases} new cases, of {inputs} inputs, in {seconds:.0f} s")
    for path in after:
        print(f"    missed: {path.name}")
    sys.stdout.flush()
    return score


def describe_score(score: BlindScore, seeds: int) -> str:
    """A score in words."""
    text = (
        f"of {score.wrong} wrong solutions, the samples catch {score.by_samples} "
        f"and harden {score.by_harden}"
    )
    if seeds:
        text += f"; as many uniform calls catch {score.by_uniform_calls:.1f}"
    return text


def without_unseen(workspace: Path, copy: Path) -> Path:
    """Copies a workspace but for its wrong solutions, and returns the copy."""
    shutil.copytree(workspace, copy, ignore=shutil.ignore_patterns("unseen"))
    return copy


def add_uniform_calls(folder: Path, name: str, count: int, rng: Random) -> None:
    """Adds valid calls to a problem's last group, drawn from the `stress:` ranges."""
    calls: list[GeneratedData] = []
    with chdir(folder), Session(Options()) as session:
        problem = session.loader.load(name)
        templates = problem.tools.stress or [
            GeneratedData(generator, ()) for generator, _ in problem.tools.generators
        ]
        for _ in range(MAX_BATCHES_OF_CALLS):
            drawn = [
                uniform_call(rng.choice(templates), rng)
                for _ in range(count - len(calls))
            ]
            calls += valid_calls(session, problem, drawn)
    tests_file = folder / "testdata" / name / "tests.yaml"
    tests = yaml.load(tests_file.read_text(), yaml.BaseLoader)
    group = tests["groups"][-1]
    group["cases"] = list(group.get("cases") or ())
    for number, call in enumerate(calls, 1):
        case = {"name": f"uniform-{number}", "generate": str(call)}
        group["cases"].append(case | {"word_for_word": call.word_for_word})
    tests_file.write_text(yaml.safe_dump(tests, sort_keys=False))


def valid_calls(
    session: Session, problem: Problem, calls: list[GeneratedData]
) -> list[GeneratedData]:
    """Those of the calls that give a valid input."""
    try:
        prepare_cases(session, problem, [Case(str(call), call) for call in calls])
    except (UsageError, JudgeError):
        if len(calls) == 1:
            return []
        return [call for call in calls if valid_calls(session, problem, [call])]
    return calls


def uniform_call(template: GeneratedData, rng: Random) -> GeneratedData:
    """A call in which every value of a range, and every choice, is as likely."""
    seed = str(rng.randrange(10**9))
    args = []
    for arg in template.args:
        name, equals, choices = arg.rpartition("=")
        value = rng.choice(choices.split("|")).replace("{seed}", seed)
        low, _, high = value.partition("..")
        if re.fullmatch(r"-?\d+\.\.-?\d+", value):
            value = str(rng.randint(int(low), int(high)))
        elif high:
            value = str(rng.uniform(float(low), float(high)))
        args.append(name + equals + value)
    if not template.word_for_word:
        args.append(f"seed={seed}")
    return template._replace(args=tuple(filter(None, args)))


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
        help="rate, blind, a bundled problem, or a package",
    )
    parser.add_argument("--seconds", type=float, help="300, or 90 for blind")
    parser.add_argument("--workspace", type=Path, default=BLIND, help="for blind")
    parser.add_argument(
        "--problem", nargs="+", default=[], help="run blind on these problems only"
    )
    parser.add_argument(
        "--uniform-seeds", type=int, default=3, help="sets of uniform calls, for blind"
    )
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
    given_seconds = arguments.seconds or BUNDLED_SECONDS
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
                rate(folder, options(min(given_seconds, 40)))
            elif task == "blind":
                blind(
                    folder,
                    arguments.workspace.resolve(),
                    arguments.problem,
                    options(arguments.seconds or BLIND_SECONDS),
                    arguments.uniform_seeds,
                )
            elif task in BUNDLED:
                bundled(folder, task, options(given_seconds))
            elif arguments.wrong:
                wrong = [path.resolve() for path in arguments.wrong]
                package(
                    folder,
                    str(Path(task).resolve()),
                    options(given_seconds),
                    wrong,
                    [arguments.samples],
                )
            else:
                parser.error("a package needs --wrong")


if __name__ == "__main__":
    main()
