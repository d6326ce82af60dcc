"""Builds the packages that every judge is timed on."""

import os
import shutil
import subprocess
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

import yaml

PROGRAMS = Path(__file__).parent / "programs"
PROBLEM = "timed"
LARGE_MB = 100
TOLERANCE = "1e-6"
# Only a package with a tolerance has this file.
GROUP_SETTINGS = "data/secret/test_group.yaml"


def compile_program(source: Path, folder: Path) -> Path:
    """Compiles a C or C++ source to NAME.bin.

    The peers' settings make that ending a language without a compiler.
    """
    binary = folder / f"{source.stem}.bin"
    folder.mkdir(parents=True, exist_ok=True)
    compiler = {".c": "gcc", ".cpp": "g++"}[source.suffix]
    subprocess.run([compiler, "-O2", "-o", binary, source, "-lm"], check=True)
    return binary


def package(
    folder: Path,
    cases: Iterable[tuple[str, str]],
    solution: Path,
    interactor: Path | None = None,
    copies: int = 1,
) -> Path:
    """Writes a Kattis package with these cases, and copies of a solution."""
    for part in (
        "data/secret",
        "submissions/accepted",
        "statement",
        "input_validators",
    ):
        (folder / part).mkdir(parents=True)
    (folder / "problem.yaml").write_text(
        "problem_format_version: 2025-09\n"
        f"type: {'interactive' if interactor else 'pass-fail'}\n"
        "name: Benchmark\n"
        f"uuid: {uuid.uuid4()}\n"
        f"limits: {{time_limit: 5, memory: 512, output: {2 * LARGE_MB}}}\n"
    )
    (folder / "statement/problem.en.tex").write_text("\\problemname{Benchmark}\n")
    for index, (given, answer) in enumerate(cases):
        (folder / f"data/secret/{index:05}.in").write_text(given)
        (folder / f"data/secret/{index:05}.ans").write_text(answer)
    for copy in range(copies):
        name = f"solution{copy}{solution.suffix}"
        shutil.copy(solution, folder / "submissions/accepted" / name)
    if interactor:
        (folder / "output_validator").mkdir()
        shutil.copy(interactor, folder / "output_validator/run")
        build = folder / "output_validator/build"
        build.write_text("#!/bin/sh\n")
        build.chmod(0o755)
    return folder


def allow_tolerance(folder: Path) -> None:
    """Has a package compare its outputs as floats."""
    (folder / GROUP_SETTINGS).write_text(
        f"output_validator_args: [float_tolerance, '{TOLERANCE}']\n"
    )


def nested_subtasks(folder: Path, groups: int, size: int, solution: Path) -> Path:
    """Writes a legacy package whose groups share cases by symbolic links."""
    for part in (
        "data/sample",
        "data/secret",
        "submissions/accepted",
        "problem_statement",
        "input_validators",
    ):
        (folder / part).mkdir(parents=True)
    (folder / "problem.yaml").write_text("name: Benchmark\ntype: scoring\n")
    (folder / ".timelimit").write_text("5\n")
    (folder / "problem_statement/problem.en.tex").write_text(
        "\\problemname{Benchmark}\n"
    )
    (folder / "data/testdata.yaml").write_text(
        "on_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample\n"
    )
    (folder / "data/secret/testdata.yaml").write_text(
        "grader_flags: first_error accept_if_any_accepted\n"
    )
    for group in range(groups):
        place = folder / f"data/secret/group{group}"
        place.mkdir()
        (place / "testdata.yaml").write_text(
            f"on_reject: break\naccept_score: {100 // groups}\ngrader_flags: min\n"
        )
        for index, case in enumerate(sums((group + 1) * size)):
            for name, text in zip(
                (f"{index:05}.in", f"{index:05}.ans"), case, strict=True
            ):
                if index // size == group:
                    (place / name).write_text(text)
                else:
                    (place / name).symlink_to(f"../group{index // size}/{name}")
    shutil.copy(solution, folder / "submissions/accepted")
    return folder


def workspace(
    folder: Path,
    settings: Mapping[str, object],
    cases: Sequence[Mapping[str, str]],
    solution: Path,
    sample: str | None = None,
) -> Path:
    """Writes a workspace whose one problem, PROBLEM, has an accepted solution."""
    testdata = folder / "testdata" / PROBLEM
    accepted = folder / "contestant" / PROBLEM / "accepted"
    testdata.mkdir(parents=True)
    accepted.mkdir(parents=True)
    config = {"limits": {"time": 5}, "problems": {PROBLEM: dict(settings)}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    named = [{"name": f"c{number}", **case} for number, case in enumerate(cases)]
    groups = [{"name": "main", "points": 100, "cases": named}]
    if sample:
        groups.insert(0, {"name": "samples", "cases": [{"name": "s", "input": sample}]})
    tests = yaml.safe_dump({"groups": groups}, sort_keys=False)
    (testdata / "tests.yaml").write_text(tests)
    (testdata / "statement.md").write_text("# Benchmark\n\nBe quick.\n")
    shutil.copy(solution, accepted)
    return folder


def testlib_package(folder: Path, header: Path) -> Path:
    """Writes a Polygon package whose 20 tests are still to be generated."""
    shutil.copytree(PROGRAMS / "testlib", folder / "files")
    shutil.copy(header, folder / "files/testlib.h")
    shutil.copy(PROGRAMS / "add.c", folder)
    generators = ("uniform", "skewed")
    tests = [
        f'<test method="generated" cmd="{name} {n}00000"/>'
        for name in generators
        for n in range(1, 11)
    ]

    def source(name: str) -> str:
        return f'<source path="files/{name}.cpp" type="cpp.g++17"/>'

    executables = [f"<executable>{source(name)}</executable>" for name in generators]
    (folder / "problem.xml").write_text(f"""<problem short-name="sum">
  <judging><testset name="tests">
    <time-limit>5000</time-limit>
    <memory-limit>{256 << 20}</memory-limit>
    <test-count>{len(tests)}</test-count>
    <input-path-pattern>tests/%02d</input-path-pattern>
    <answer-path-pattern>tests/%02d.a</answer-path-pattern>
    <tests>{"".join(tests)}</tests>
  </testset></judging>
  <files>
    <resources><file path="files/testlib.h" type="h.g++"/></resources>
    <executables>{"".join(executables)}</executables>
  </files>
  <assets>
    <checker type="testlib">{source("check")}</checker>
    <validators><validator>{source("validator")}</validator></validators>
    <solutions>
      <solution tag="main"><source path="add.c" type="c.gcc"/></solution>
    </solutions>
  </assets>
</problem>
""")
    return folder


def write_samples(folder: Path, cases: Iterable[tuple[str, str]]) -> None:
    """Writes cases as online-judge-tools downloads them."""
    folder.mkdir(parents=True)
    for number, (given, answer) in enumerate(cases, 1):
        (folder / f"sample-{number}.in").write_text(given)
        (folder / f"sample-{number}.out").write_text(answer)


def sums(count: int) -> list[tuple[str, str]]:
    """Returns inputs of two numbers, each with its sum."""
    return [(f"{n} {7 * n}\n", f"{8 * n}\n") for n in range(count)]


def secrets(count: int) -> list[tuple[str, str]]:
    """Returns distinct numbers to be guessed, each with an empty answer."""
    return [(f"{secret}\n", "\n") for secret in Random(1).sample(range(1, 1001), count)]


def roots(count: int, size: int, program: Path) -> Iterator[tuple[str, str]]:
    """Yields cases for roots.c, whose answers have fewer digits than its output."""
    for index in range(count):
        given = f"{index * size} {size}\n"
        yield given, subprocess.check_output([program, "7"], input=given, text=True)


def large_case() -> tuple[str, str]:
    """Returns a large input, and the same as its answer."""
    rng = Random(1)
    block = "".join(f"{rng.randrange(10**9):09}\n" for _ in range(100_000))
    return block * LARGE_MB, block * LARGE_MB


def as_draft(folder: Path) -> Path:
    """Returns the package under the draft format's name, for problemtools.

    That refuses the version which BAPCtools requires.
    """
    twin = folder.with_name(folder.name + "draft")
    settings = (folder / "problem.yaml").read_text()
    if "2025-09" not in settings:
        return folder
    if not twin.exists():
        shutil.copytree(
            folder,
            twin,
            copy_function=os.link,
            ignore=shutil.ignore_patterns("problem.yaml", "test_group.yaml"),
        )
        (twin / "problem.yaml").write_text(settings.replace("2025-09", "2023-07-draft"))
        if (folder / GROUP_SETTINGS).exists():
            (twin / "data/secret/testdata.yaml").write_text(
                f"output_validator_flags: float_tolerance {TOLERANCE}\n"
            )
        validator = twin / "output_validator"
        if validator.exists():  # the draft has it one folder further down
            validator.rename(twin / "interactor")
            validator.mkdir()
            (twin / "interactor").rename(validator / "interactor")
    return twin


def as_flat_folder(folder: Path) -> Path:
    """Returns the cases as NAME.in and NAME.out, for online-judge-tools."""
    twin = folder.with_name(folder.name + "flat")
    if not twin.exists():
        twin.mkdir()
        for path in (folder / "data/secret").glob("[0-9]*"):
            os.link(path, twin / path.name.replace(".ans", ".out"))
    return twin
