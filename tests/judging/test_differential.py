"""A verdict, a score and a message are the same on every path: fast or plain, cold or warm, here or on a cluster."""

from pathlib import Path

from harness.process.monitor.cores import available_cores
from tests.support import (
    TRACED,
    judge,
    needs,
    needs_landlock,
    short_and_long,
    workspace,
    write,
)
from tests.support.awkward_programs import (
    CASES,
    FAULTS,
    INTERACTOR,
    LOOKER,
    LOOKS,
    ODD_CASE,
    PRINTS_THREE,
    doubler,
    doubling_cases,
)
from tests.support.solutions import file_name

pytestmark = [needs("gcc"), needs_landlock]

PLAIN = {"JUDGE_DISABLE": "series,warm-python,build-shortcuts"}
LIMITS = "limits: {time: 0.1, memory: 24}"
# Only batch cases run in a series. The odd one falls in the middle of the second.
FEW_NUMBERS = {
    "batch": range(ODD_CASE - 7, ODD_CASE + 3),
    "talk": range(ODD_CASE - 1, ODD_CASE + 2),
}
ALL_NUMBERS = {"batch": range(30), "talk": range(30)}
MANY_JOBS = 2 * available_cores() + 1
# The options and the variables of each path that starts from a warm cache.
FEW_PATHS = {
    "traced, on more jobs than cores": (["--jobs", MANY_JOBS], TRACED),
    "on a cluster": (["--cluster", "local", "--jobs", 2], {}),
}
ALL_PATHS = FEW_PATHS | {
    "on more jobs than cores": (["--jobs", MANY_JOBS], {}),
    "traced": (["--jobs", 2], TRACED),
}


def findings(results):
    found = {}
    for result in results:
        name = result["problem"], Path(result["solution"]).stem
        found[name] = result["verdict"], result["score"], result["message"]
        for case in result["cases"]:
            found[*name, case["name"]] = (
                case["verdict"],
                case["share"],
                case["message"],
                case.get("stderr"),
            )
    return found


def write_awkward_solutions(numbers_by_problem):
    """The same solutions, for a batch problem and for an interactive one."""
    sources = {f"{name}.c": doubler(fault) for name, (fault, _) in FAULTS.items()}
    sources["looker.c"] = LOOKER
    write("contestant/batch/accepted", sources)
    Path("contestant/talk").symlink_to("batch")
    for problem, numbers in numbers_by_problem.items():
        write(f"testdata/{problem}", {"tests.yaml": doubling_cases(numbers)})
    write(".", {"jury.py": INTERACTOR})
    return {"batch": LIMITS, "talk": f"interactor: jury.py, {LIMITS}"}


def write_awkward_jury_programs(silent):
    """Each script generates one case, and the first is also the reference."""
    cases = "".join(
        f"      - {{name: {name}, generate: {name}}}\n" for name in PRINTS_THREE
    )
    scripts = {f"generators/{name}.py": text for name, text in PRINTS_THREE.items()}
    tests = f"groups:\n  - name: main\n    cases:\n{cases}"
    write("testdata/scripts", scripts | {"tests.yaml": tests})
    solutions = {"echo.py": "print(input())", file_name("silent", silent): silent}
    write("contestant/scripts/accepted", solutions)
    return {"scripts": "reference: testdata/scripts/generators/fast_io.py"}


def run_all(*options, env=None):
    return judge("run", "--all-cases", "--show", *options, env=env)


@short_and_long(
    numbers_by_problem=(FEW_NUMBERS, ALL_NUMBERS),
    warm_paths=(FEW_PATHS, ALL_PATHS),
    silent=("#!/bin/sh\n", ""),
)
def test_awkward_solutions_and_jury_programs(
    own_cache, tmp_path, numbers_by_problem, warm_paths, silent
):
    """One command for each path, since a cluster is slow to start."""
    problems = write_awkward_solutions(numbers_by_problem)
    problems |= write_awkward_jury_programs(silent)
    entries = "".join(f"  {name}: {{{text}}}\n" for name, text in problems.items())
    write(".", {"config.yaml": f"problems:\n{entries}"})
    cold = run_all("--jobs", 1)
    expected = findings(cold.report["results"])

    for problem, numbers in numbers_by_problem.items():
        for name, (_, verdict) in FAULTS.items():
            verdicts = [expected[problem, name, f"c{n}"][0] for n in numbers]
            assert verdicts == [verdict if n == ODD_CASE else "AC" for n in numbers]
        (seen,) = {expected[problem, "looker", f"c{n}"][-1] for n in numbers}
        assert seen.split()[::2] == list(LOOKS)
    for name in PRINTS_THREE:
        assert expected["scripts", "echo", name][0] == "AC"
        assert expected["scripts", "silent", name][0] == "WA"

    for path, (options, env) in warm_paths.items():
        warm = run_all(*options, env=env)
        assert findings(warm.report["results"]) == expected, path
        assert ("runs have ended" in warm.err) == (env == TRACED), path

    empty_cache = {"JUDGE_CACHE": str(tmp_path / "empty")}
    plain = run_all("--jobs", 1, env=PLAIN | TRACED | empty_cache)
    assert "runs have ended" not in plain.err
    assert plain.err.count(" is made as ") >= len(PRINTS_THREE)
    assert findings(plain.report["results"]) == expected


def test_an_interactor_that_seeds_itself_from_an_address_draws_many_secrets():
    interactor = """
        import sys
        print(id(object()), file=sys.stderr)
        sys.exit(43)
    """
    workspace("interactor: jury.py", CASES, jury_py=interactor)
    secrets = {
        case["message"]
        for case in judge("check", "p", "--jobs", 1, "--", "true").result["cases"]
    }
    assert len(secrets) == 30
