"""Builds the packages that every judge is timed on."""

import os
import shutil
import subprocess
import uuid
from collections.abc import Iterable
from pathlib import Path
from random import Random

PROGRAMS = Path(__file__).parent / "programs"
ROUND_TRIPS = 200_000
LARGE_MB = 100


def compile_program(source: Path, folder: Path) -> Path:
    """The ending .bin is a language without a compiler in the peers' settings, and a bare executable to us."""
    binary = folder / f"{source.stem}.bin"
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["g++" if source.suffix == ".cpp" else "gcc", "-O2", "-o", binary, source], check=True)
    return binary


def package(
    folder: Path, cases: Iterable[tuple[str, str]], solution: Path, interactor: Path | None = None, copies: int = 1
) -> Path:
    for part in ("data/secret", "submissions/accepted", "statement", "input_validators"):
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
        shutil.copy(solution, folder / f"submissions/accepted/solution{copy}.bin")
    if interactor:
        (folder / "output_validator").mkdir()
        shutil.copy(interactor, folder / "output_validator/run")
        (build := folder / "output_validator/build").write_text("#!/bin/sh\n")
        build.chmod(0o755)
    return folder


def sums(count: int) -> list[tuple[str, str]]:
    return [(f"{n} {7 * n}\n", f"{8 * n}\n") for n in range(count)]


def secrets(count: int) -> list[tuple[str, str]]:
    return [(f"{secret}\n", "\n") for secret in Random(1).sample(range(1, 1001), count)]


def large_case() -> tuple[str, str]:
    rng = Random(1)
    block = "".join(f"{rng.randrange(10**9):09}\n" for _ in range(100_000))
    return block * LARGE_MB, block * LARGE_MB


def as_draft(folder: Path) -> Path:
    """problemtools refuses the version that BAPCtools requires, so it gets the same files under the draft's name."""
    twin = folder.with_name(folder.name + "draft")
    if "2025-09" not in (settings := (folder / "problem.yaml").read_text()):
        return folder
    if not twin.exists():
        shutil.copytree(folder, twin, copy_function=os.link, ignore=shutil.ignore_patterns("problem.yaml"))
        (twin / "problem.yaml").write_text(settings.replace("2025-09", "2023-07-draft"))
        if (validator := twin / "output_validator").exists():  # the draft has it one folder further down
            validator.rename(twin / "interactor")
            validator.mkdir()
            (twin / "interactor").rename(validator / "interactor")
    return twin


def as_flat_folder(folder: Path) -> Path:
    """online-judge-tools reads NAME.in and NAME.out."""
    twin = folder.with_name(folder.name + "flat")
    if not twin.exists():
        twin.mkdir()
        for path in (folder / "data/secret").iterdir():
            os.link(path, twin / path.name.replace(".ans", ".out"))
    return twin
