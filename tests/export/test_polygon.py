"""Polygon to Kattis in one command."""

from pathlib import Path

from tests.support import judge
from tests.support.exports import exported, kept_by_command, refusal
from tests.support.polygon import SCORING_CHECKER, generated, group, package, solution

SUM = "a, b = map(int, input().split())\n"


def test_groups_and_dependencies_are_kept():
    tests = '<test method="manual" sample="true" group="0"/>' + generated(
        "3 4", group="small", points=30
    )
    tests += generated("20 22", group="large", points=20) + generated(
        "30 33", group="large", points=50
    )
    texts = {
        "solutions/needed.py": SUM + "print(0 if a == 3 else a + b)",
        "solutions/last.py": SUM + "print(0 if a == 30 else a + b)",
    }
    root = package(
        texts,
        tests=tests,
        groups=group("0")
        + group("small")
        + group("large", "each-test", needs=["small"]),
        solutions="".join(solution(Path(name).name, "rejected") for name in texts),
    )
    assert kept_by_command(root) == {
        "main": ("AC", 100),
        "needed": ("WA", 0),
        "last": ("WA", 50),
    }


def test_absolute_points_are_kept(kept):
    texts = {
        "files/check.py": SCORING_CHECKER,
        "solutions/some.py": SUM + "print(a + b, 12.5 if a == 30 else '')",
    }
    tests = generated("20 22", points=20) + generated("30 33", points=50)
    root = package(texts, tests=tests, solutions=solution("some.py", "rejected"))
    assert kept(root) == {"main": ("AC", 70), "some": ("AC", 32.5)}


def test_a_partial_score_in_a_dependency_caps_a_complete_group(kept):
    settings = {
        "files": {
            "files/check.py": SCORING_CHECKER,
            "solutions/some.py": SUM + "print(a + b, 50 if a == 3 else 80)",
        },
        "tests": generated("3 4", group="small", points=30)
        + generated("20 22", group="large", points=70),
        "judging": 'treat-points-from-checker-as-percent="true"',
        "solutions": solution("some.py", "rejected"),
    }
    assert kept(
        package(**settings, groups=group("small") + group("large", needs=["small"]))
    )["some"] == ("AC", 50)
    root = package(
        **settings, groups=group("small") + group("large", "each-test", needs=["small"])
    )
    assert (
        "group large loses points with a partial score in a group that it depends on"
        in refusal(root, "legacy")
    )


def test_a_score_that_the_export_did_not_foresee_is_never_rounded_up():
    checker = """
    import sys
    if open(sys.argv[2]).read() == "half":
        print("poi" + "nts 5", file=sys.stderr)
        sys.exit(3 + 4)
    """
    root = package({"files/check.py": checker}, tests=generated("1 2", points=10))
    Path("half.py").write_text("print(end='half')")
    assert judge("check", root, "half.py").result["score"] == 5
    assert judge("check", exported(root), "half.py").verdict == "JE"


def test_the_statement_keeps_its_language_and_loses_polygons_macros():
    legend = r'\epigraph{A}{B} <<\t{YES} $k$>> "--- $1 << 2 >> 1$'
    listed = '<statements><statement language="russian" path="none"/></statements>'
    root = package({"statement-sections/russian/legend.tex": legend}, rest=listed)
    text = (exported(root) / "problem_statement/problem.ru.tex").read_text()
    assert text.endswith(
        r"\begin{flushright}{A}\par{B}\end{flushright} «\texttt{YES} $k$»~--- $1 << 2 >> 1$"
        + "\n"
    )
