"""A verdict, a score and a message are the same on every path: fast or plain, cold or warm, here or on a cluster."""

import pytest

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
    LOOKS,
    ODD_CASE,
    PRINTS_THREE,
    doubler,
    looker,
)

pytestmark = [needs("g++"), needs_landlock]

PLAIN = {"JUDGE_DISABLE": "series,warm-python,build-shortcuts"}
# In this order, so that the first meets an empty cache and the rest a warm one.
FAST_PATHS = {
    "cold and traced": (["--jobs", 1], TRACED),
    "warm, on more jobs than cores": (["--jobs", 5], {}),
    "on a cluster": (["--cluster", "local", "--jobs", 2], {}),
}


@pytest.fixture(scope="module")
def caches(tmp_path_factory):
    """The tests share their builds, but the plain path shares none with the others."""
    return tmp_path_factory.mktemp("caches")


def on_every_path(caches, *words):
    """The plain path's outcome, and each other path's by its name."""
    plain = judge(
        *words, "--jobs", 1, env=PLAIN | {"JUDGE_CACHE": str(caches / "plain")}
    )
    cache = {"JUDGE_CACHE": str(caches / "fast")}
    return plain, {
        name: judge(*words, *options, env=cache | env)
        for name, (options, env) in FAST_PATHS.items()
    }


def findings(outcome):
    found = {}
    for name, result in outcome.by_solution.items():
        found[name] = result["verdict"], result["score"], result["message"]
        for case in result["cases"]:
            found[name, case["name"]] = (
                case["verdict"],
                case["share"],
                case["message"],
                case.get("stderr"),
            )
    return found


@pytest.mark.parametrize(
    ("interactor", "numbers"),
    [
        ("", range(30)),  # enough for a series, which only batch cases run in
        ("interactor: jury.py, ", range(ODD_CASE - 1, ODD_CASE + 2)),
    ],
    ids=["batch", "interactive"],
)
def test_awkward_solutions(interactor, numbers, caches):
    workspace(interactor + "limits: {time: 0.3, memory: 64}", CASES, jury_py=INTERACTOR)
    selection = [f"--case=c{number}" for number in numbers]
    sources = {f"{name}.c": doubler(fault) for name, (fault, _) in FAULTS.items()}
    sources |= {f"{name}.c": looker(look) for name, look in LOOKS.items()}
    write(".", sources)
    plain, others = on_every_path(caches, "check", "p", *sources, *selection, "--show")

    for name, (_, verdict) in FAULTS.items():
        verdicts = [case["verdict"] for case in plain.by_solution[f"{name}.c"]["cases"]]
        assert verdicts == [verdict if n == ODD_CASE else "AC" for n in numbers], name
    for name in LOOKS:
        (seen,) = {case["stderr"] for case in plain.by_solution[f"{name}.c"]["cases"]}
        assert seen.isdigit()
    for name, outcome in others.items():
        assert findings(outcome) == findings(plain), name
    assert ("runs have ended" in others["cold and traced"].err) == (not interactor)


def test_awkward_jury_programs(caches):
    """Each script generates one case, and the first is also the reference."""
    cases = "".join(
        f"      - {{name: {name}, generate: {name}}}\n" for name in PRINTS_THREE
    )
    workspace(
        "reference: testdata/p/generators/fast_io.py",
        f"groups:\n  - name: main\n    cases:\n{cases}",
    )
    write(
        "testdata/p/generators",
        {f"{name}.py": text for name, text in PRINTS_THREE.items()},
    )
    write(".", {"echo.py": "print(input())", "silent.py": ""})
    plain, others = on_every_path(caches, "check", "p", "echo.py", "silent.py")

    assert [case["verdict"] for case in plain.by_solution["echo.py"]["cases"]] == [
        "AC"
    ] * len(PRINTS_THREE)
    assert {case["verdict"] for case in plain.by_solution["silent.py"]["cases"]} == {
        "WA"
    }
    for name, outcome in others.items():
        assert findings(outcome) == findings(plain), name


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
    assert findings(plain).items() <= findings(fast).items()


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
