"""A verdict, a score and a message are the same on every path: fast or plain, cold or warm, here or on a cluster."""

from pathlib import Path

from tests.support import (
    ONE_CASE,
    TRACED,
    judge,
    needs,
    needs_landlock,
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

pytestmark = [needs("g++"), needs_landlock]

PLAIN = {"JUDGE_DISABLE": "series,warm-python,build-shortcuts"}
# In this order, so that the first meets an empty cache and the rest a warm one.
FAST_PATHS = {
    "cold and traced": (["--jobs", 1], TRACED),
    "warm, on more jobs than cores": (["--jobs", 5], {}),
    "on a cluster": (["--cluster", "local", "--jobs", 2], {}),
}


LIMITS = "limits: {time: 0.15, memory: 24}"
# Only batch cases run in a series, which takes many cases.
NUMBERS = {"batch": range(30), "talk": range(ODD_CASE - 1, ODD_CASE + 2)}


def findings(results):
    found = {}
    for result in results:
        name = result["problem"], Path(result["solution"]).name
        found[name] = result["verdict"], result["score"], result["message"]
        for case in result["cases"]:
            found[*name, case["name"]] = (
                case["verdict"],
                case["share"],
                case["message"],
                case.get("stderr"),
            )
    return found


def write_awkward_solutions():
    """The same solutions, for a batch problem and for an interactive one."""
    sources = {f"{name}.c": doubler(fault) for name, (fault, _) in FAULTS.items()}
    sources["looker.c"] = LOOKER
    write("contestant/batch/accepted", sources)
    Path("contestant/talk").symlink_to("batch")
    for problem, numbers in NUMBERS.items():
        write(f"testdata/{problem}", {"tests.yaml": doubling_cases(numbers)})
    write(".", {"jury.py": INTERACTOR})
    return {"batch": LIMITS, "talk": f"interactor: jury.py, {LIMITS}"}


def write_awkward_jury_programs():
    """Each script generates one case, and the first is also the reference."""
    cases = "".join(
        f"      - {{name: {name}, generate: {name}}}\n" for name in PRINTS_THREE
    )
    scripts = {f"generators/{name}.py": text for name, text in PRINTS_THREE.items()}
    tests = f"groups:\n  - name: main\n    cases:\n{cases}"
    write("testdata/scripts", scripts | {"tests.yaml": tests})
    # In the shell, since only the jury's Python is under test.
    solutions = {"echo.sh": "#!/bin/sh\nread n\necho $n", "silent.sh": "#!/bin/sh\n"}
    write("contestant/scripts/accepted", solutions)
    return {"scripts": "reference: testdata/scripts/generators/fast_io.py"}


def test_awkward_solutions_and_jury_programs(tmp_path):
    """One command for each path, since a cluster is slow to start."""
    problems = write_awkward_solutions() | write_awkward_jury_programs()
    entries = "".join(f"  {name}: {{{text}}}\n" for name, text in problems.items())
    write(".", {"config.yaml": f"problems:\n{entries}"})
    plain_env = PLAIN | {"JUDGE_CACHE": str(tmp_path / "plain")}
    plain = judge("run", "--all-cases", "--show", "--jobs", 1, env=plain_env)
    expected = findings(plain.report["results"])

    for problem, numbers in NUMBERS.items():
        for name, (_, verdict) in FAULTS.items():
            verdicts = [expected[problem, f"{name}.c", f"c{n}"][0] for n in numbers]
            assert verdicts == [verdict if n == ODD_CASE else "AC" for n in numbers]
        (seen,) = {expected[problem, "looker.c", f"c{n}"][-1] for n in numbers}
        assert seen.split()[::2] == list(LOOKS)
    for name in PRINTS_THREE:
        assert expected["scripts", "echo.sh", name][0] == "AC"
        assert expected["scripts", "silent.sh", name][0] == "WA"

    cache = {"JUDGE_CACHE": str(tmp_path / "fast")}
    for path, (options, env) in FAST_PATHS.items():
        outcome = judge("run", "--all-cases", "--show", *options, env=cache | env)
        assert findings(outcome.report["results"]) == expected, path
        assert ("runs have ended" in outcome.err) == (env is TRACED), path


def test_builds_with_and_without_a_precompiled_header(tmp_path):
    workspace(tests=ONE_CASE)
    bodies = {
        "line_numbers": "int main() { std::cout << __LINE__ << __COUNTER__; }",
        "late_macro": "#define int long long\nsigned main() { std::cout << sizeof(int) - 5; }",
        "clash": "int y1;\nint main() { std::cout << 3; }",
    }
    sources = {
        f"{name}.cpp": f"#include <bits/stdc++.h>\n{body}"
        for name, body in bodies.items()
    }
    # It only brings the number of builds up to where precompiling pays.
    write(".", sources | {"filler.cpp": "#include <bits/stdc++.h>\nint main() {}"})
    # The header is several times as quick to compile under this standard.
    words = ["check", "p", "--flags=-std=c++98", *sources]
    plain = judge(*words, env=PLAIN | {"JUDGE_CACHE": str(tmp_path / "plain")})
    fast_env = TRACED | {"JUDGE_CACHE": str(tmp_path / "fast")}
    fast = judge(*words, "filler.cpp", "--jobs", 1, env=fast_env)

    assert "/src/include" in fast.err
    assert [result["verdict"] for result in plain.report["results"]] == [
        "WA",
        "AC",
        "CE",
    ]
    assert (
        findings(plain.report["results"]).items()
        <= findings(fast.report["results"]).items()
    )


def test_an_interactor_that_seeds_itself_from_an_address_draws_many_secrets():
    interactor = """
        import sys
        print(id(object()), file=sys.stderr)
        sys.exit(43)
    """
    workspace("interactor: jury.py", CASES, jury_py=interactor, silent_py="")
    secrets = {
        case["message"]
        for case in judge("check", "p", "silent.py", "--jobs", 1).result["cases"]
    }
    assert len(secrets) == 30
