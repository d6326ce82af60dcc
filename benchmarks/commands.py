"""Workloads for the commands other than `run`, and for the Python API."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from benchmarks import bulk, contenders, workloads
from benchmarks.bench import Bench
from benchmarks.contenders import JUDGE, TimedCommand
from benchmarks.measure import run_and_read, run_once
from benchmarks.summary import Target
from benchmarks.workloads import PROBLEM, PROGRAMS

_LARGEST_RUN = PROGRAMS / "largest_run"
_TWO_JOBS = ("--jobs", "2")
_SHORT_SEARCH_S = 1
_LONG_SEARCH_S = 5
_TIMED_OUT = 124  # the exit status of `timeout`


def stress(bench: Bench) -> None:
    """judge stress: the time for one more input, then to find a small failure"""
    solution = workloads.compile_program(_LARGEST_RUN / "largest.c", bench.work / "bin")
    brute = shutil.copy(solution, bench.work / "bin/brute.bin")
    for n in bench.sizes(10, 100_000, "values"):
        folder = bench.work / f"stress{n}"
        folder.mkdir()
        generator = f"{_LARGEST_RUN / 'plain_values.py'} {n}"
        _compare_stress(bench, folder, generator, str(solution), str(brute))

        workspace = _largest_run(bench.work / f"shrink{n}", [n])
        wrong = _LARGEST_RUN / "overflows.c"
        options = ["--seed", "1", "--shrink-seconds", "15", *_TWO_JOBS]
        search = _judge(workspace, "stress", PROBLEM, wrong, *options)
        search = search._replace(accepted=r"\bWA\b", status=1)
        bench.times({"judge, to a failure": search}, rounds=1, warm_up=False)


def harden(bench: Bench) -> None:
    """judge harden on three cases and a C solution; no peer mutates solutions"""
    for n in bench.sizes(10, 100_000, "values"):
        workspace = _largest_run(bench.work / f"harden{n}", [n, n, n])
        options = ["--seconds", "8", "--seed", "1", "--json", "report.json"]
        command = _judge(workspace, "harden", PROBLEM, *options, *_TWO_JOBS)
        seconds = run_once(command, bench.env)
        report = json.loads((workspace / "report.json").read_text())
        judged = report["summary"]["judged"]
        made = report["inputs"]["made"]
        print(f"  {judged} mutants are judged after {report['measuring_s']:.1f} s")
        print(f"  {made} new inputs are made after {seconds:.1f} s")


def authoring(bench: Bench) -> None:
    """Writing a problem with a kit generator, a kit validator and a C solution"""
    solution = workloads.compile_program(_LARGEST_RUN / "largest.c", bench.work / "bin")
    for count in bench.sizes(10, 1000, "cases"):
        workspace = _largest_run(bench.work / f"authoring{count}", [50] * count)
        _time_authoring_commands(bench, workspace)
        package = bench.export(workspace, PROBLEM, f"verified{count}", solution)
        _compare_verify(bench, package)


def grade(bench: Bench) -> None:
    """judge grade on Python solutions, a third of them wrong, from an empty cache"""
    for people in bench.sizes(10, 300, "people"):
        package = workloads.package(
            bench.work / f"class{people}", workloads.sums(5), Path(), copies=0
        )
        handed_in = bench.work / f"handed-in{people}"
        _write_class(people, handed_in, package / "submissions")
        wrong = people // 3
        ours = _judge(bench.work, "grade", handed_in, package, *_TWO_JOBS)
        commands = {
            "judge": ours._replace(
                accepted=_so_many(people - wrong, " AC ") + _so_many(wrong, " WA "),
                before=lambda: contenders.empty_cache(bench.env),
            )
        }
        if "problemtools" in bench.peers:
            folder = bench.peers["problemtools"]
            theirs = contenders.peer("problemtools", folder, package)
            accepted = _so_many(people - wrong, "OK: AC") + _so_many(wrong, "OK: WA")
            commands["problemtools"] = theirs._replace(accepted=accepted)
        bench.compare(bench.times(commands, warm_up=False), Target())


def api(bench: Bench) -> None:
    """A new Python that has jobs of one case judged, by the API or by judge serve"""
    workspace = _starter_workspace(bench.work / "api", bench)
    client = [sys.executable, str(PROGRAMS / "client.py")]
    for count in bench.sizes(2, 100, "jobs"):
        ways = {
            "batch": "harness.batch",
            "submit": "harness.Judge",
            "serve": "judge serve",
        }
        commands = {
            name: TimedCommand(
                [*client, way, str(count)],
                accepted=f"(?m)^{count} AC$",
                cwd=workspace,
                before=lambda: contenders.empty_cache(bench.env),
            )
            for way, name in ways.items()
        }
        bench.times(commands, rounds=1, warm_up=False)


def others(bench: Bench) -> None:
    """Every other command, once, on the problems that judge new writes"""
    workspace = _starter_workspace(bench.work / "others", bench)
    guesser = "contestant/game/accepted/solution.py"
    (workspace / "talk.interaction").write_text("<1\n>1\n<correct\n")
    (workspace / "guess").write_text("1\n")
    (workspace / "gdb-commands").write_text("run\nquit\n")
    workloads.write_samples(workspace / "loose/test", workloads.sums(3))
    adder = shutil.copy(PROGRAMS / "add.c", workspace / "loose")
    jobs = bulk.write_jobs(workspace, count=1)
    client = [sys.executable, str(PROGRAMS / "client.py")]

    def remove_what_was_written() -> None:
        for name in ("written", "received"):
            shutil.rmtree(workspace / name, ignore_errors=True)
        (workspace / "written").mkdir()
        (workspace / "written/config.yaml").write_text("problems: {}\n")

    def judge(accepted: str, *words: str | Path) -> TimedCommand:
        command = _judge(workspace, *words)
        return command._replace(accepted=accepted, before=remove_what_was_written)

    exhaustive = ["--exhaustive", "--generate", "size most=8", *_TWO_JOBS]
    commands = {
        "--help": judge("usage", "--help"),
        "completion": judge("complete", "completion", "bash"),
        "cache": judge("adversarial-judge", "cache"),
        "init": judge("workspace", "init", "written/workspace"),
        "new": judge("mine", "new", "mine", "--config", "written/config.yaml"),
        "list": judge("game", "list"),
        "show": judge("guess", "show", "game"),
        "statement --html": judge("Wrote", "statement", "--html", "written/all.html"),
        "test": judge("1 of 1", "test", adder, *_TWO_JOBS),
        "batch": judge("1 AC", "batch", jobs, "--out", "written/out", *_TWO_JOBS),
        "stress --exhaustive": judge("passes", "stress", "game", guesser, *exhaustive),
        "replay": judge("no difference", "replay", "talk.interaction", guesser),
        "play": judge("AC", "play", "game", "--case", "one")._replace(
            stdin=workspace / "guess"
        ),
        "receive": judge("1 saved")._replace(argv=[*client, "receive", "1"]),
        "harness.check": judge("1 AC")._replace(argv=[*client, "check", "1"]),
    }
    if find_spec("typst") and find_spec("pypandoc"):
        pdf = judge("Wrote", "statement", "--pdf", "written/all.pdf")
        commands["statement --pdf"] = pdf
    if shutil.which("gdb"):
        debug = judge("Verdict: AC", "gdb", adder)
        commands["gdb"] = debug._replace(stdin=workspace / "gdb-commands")
    bench.times(commands, rounds=1)


def _judge(folder: Path, *words: str | Path) -> TimedCommand:
    return TimedCommand([JUDGE, *map(str, words)], cwd=folder)


def _compare_stress(
    bench: Bench, folder: Path, generator: str, solution: str, brute: str
) -> None:
    """Times one more input that passes, for us and for online-judge-tools."""

    def our_search(seconds: int) -> tuple[float, int]:
        options = ["--gen", f"{generator} {{seed}}", "--brute", brute, "--seed", "1"]
        options += ["--seconds", str(seconds), *_TWO_JOBS]
        command = _judge(folder, "stress", solution, *options)
        elapsed_s, printed = run_and_read(command, bench.env)
        # Where some inputs came twice, the number of all that were tried comes last.
        counts = re.findall(r"([\d,]+)\s+(?:inputs|calls)", printed)
        return elapsed_s, int(counts[-1].replace(",", ""))

    def their_search(seconds: int) -> tuple[float, int]:
        oj = str(bench.peers["online-judge-tools"] / "oj")
        argv = ["timeout", str(seconds), oj, "generate-input", *_TWO_JOBS]
        argv += ["--hack-actual", solution, "--hack-expected", brute]
        argv.append(f"python3 {generator}")
        # It ends by itself only if it finds a failure.
        command = TimedCommand(argv, cwd=folder, status=_TIMED_OUT)
        elapsed_s, printed = run_and_read(command, bench.env)
        return elapsed_s, printed.count("hack...")

    our_search(_SHORT_SEARCH_S)  # it fills the cache
    times = {"judge": _time_of_one_input(our_search)}
    if "online-judge-tools" in bench.peers:
        times["online-judge-tools"] = _time_of_one_input(their_search)
    for name, seconds in times.items():
        print(f"  {name:24}{seconds:7.4f} s")
    bench.compare(times, Target())


def _time_of_one_input(search: Callable[[int], tuple[float, int]]) -> float:
    """Compares a long search with a short one, so that start-up does not count."""
    short_s, few_inputs = search(_SHORT_SEARCH_S)
    long_s, many_inputs = search(_LONG_SEARCH_S)
    return (long_s - short_s) / (many_inputs - few_inputs)


def _so_many(count: int, text: str) -> str:
    """Returns a pattern for an output that holds the text exactly so many times."""
    return rf"(?=\A(?>[\s\S]*?{text}){{{count}}}(?![\s\S]*{text}))"


def _largest_run(folder: Path, sizes: Sequence[int]) -> Path:
    """Writes a workspace with a sample, and a generated case of each of these sizes."""
    workloads.workspace(
        folder,
        settings={"validator": "validator.py"},
        cases=[
            {"generate": f"values n={n} take=t{index}"} for index, n in enumerate(sizes)
        ],
        solution=_LARGEST_RUN / "largest.c",
        sample="2\n3 -1\n",
    )
    shutil.copy(_LARGEST_RUN / "validator.py", folder)
    generators = folder / "testdata" / PROBLEM / "generators"
    generators.mkdir()
    shutil.copy(_LARGEST_RUN / "values.py", generators)
    return folder


def _starter_workspace(folder: Path, bench: Bench) -> Path:
    """Writes a workspace with the problems `batch` and `game`."""
    folder.mkdir()
    (folder / "config.yaml").write_text("problems: {}\n")
    run_once(_judge(folder, "new", "batch"), bench.env)
    run_once(_judge(folder, "new", "game", "--interactive"), bench.env)
    return folder


def _time_authoring_commands(bench: Bench, workspace: Path) -> None:
    def judge(accepted: str, *words: str) -> TimedCommand:
        return _judge(workspace, *words)._replace(accepted=accepted)

    new_case = ["--name", "new", "--generate", "values n=7", "--group", "main"]
    commands = {
        "run, making the cases": judge("1 of 1", "run", *_TWO_JOBS),
        "run again": judge("1 of 1", "run", *_TWO_JOBS),
        "list": judge("c9", "list", PROBLEM),
        "show": judge("values n=50", "show", PROBLEM, "c9"),
        "add": judge("Added", "add", PROBLEM, *new_case, *_TWO_JOBS),
        "verify": judge("agree", "verify", *_TWO_JOBS),
        "export": judge("Wrote", "export", PROBLEM, "exported", *_TWO_JOBS),
    }
    bench.times(commands, rounds=1, warm_up=False)


def _compare_verify(bench: Bench, package: Path) -> None:
    """Times the audit of a package, from an empty cache."""
    ours = _judge(bench.work, "verify", package, *_TWO_JOBS)
    commands = {
        "verify, the export": ours._replace(
            accepted=r"all [\d,]+ inputs are valid[\s\S]*agree",
            before=lambda: contenders.empty_cache(bench.env),
        )
    }
    if "problemtools" in bench.peers:
        verify = [str(bench.peers["problemtools"] / "verifyproblem"), str(package)]
        # Its check of the statement needs LaTeX.
        parts = ["-p", "config", "data", "validators", "submissions"]
        argv = [*verify, *parts, "-j", "2", "-t", "5"]
        commands["problemtools"] = TimedCommand(argv, accepted="OK: AC")
    bench.compare(bench.times(commands, warm_up=False), Target())


def _write_class(people: int, handed_in: Path, submissions: Path) -> None:
    """Writes each person's solution as it was handed in, and as a package holds it."""
    handed_in.mkdir()
    (submissions / "wrong_answer").mkdir()
    for number in range(1, people + 1):
        source = bulk.solution(number)
        verdict = "accepted"
        if number % 3 == 0:
            source = source.replace("+ b", "- b")
            verdict = "wrong_answer"
        (handed_in / f"student{number}.py").write_text(source)
        (submissions / verdict / f"student{number}.py").write_text(source)
