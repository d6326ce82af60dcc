"""Every way of scoring comes through an export."""

import math
import random
from pathlib import Path

import pytest
import yaml

from harness.export.entries import NotExportable
from harness.export.legacy_grading import layout_by_grading
from harness.export.subtasks import layout_by_points
from harness.model import test_set
from harness.model.limits import Limits
from harness.model.problem import FolderOrigin, Problem
from harness.model.results import CaseResult
from harness.model.task_types import BatchTask
from harness.model.test_set import CaseRef, Group, LegacyGrading, Points
from harness.model.verdict import Verdict
from harness.rules.scoring import score_groups
from tests.support import judge, short_and_long, workspace, write
from tests.support.exports import SHELL, contestants, exported, refusal

# An output is the share that it earns, and 0 is a wrong answer.
CHECKER = """
import sys
share = float(input())
if 0 < share < 1:
    open(sys.argv[3] + "{file}", "w").write(str(share * {full}))
sys.exit(42 if share else 43)
"""
BY_SHARE = """#!/bin/sh
read share
[ $share = 0 ] && exit 43
[ $share = 1 ] || echo $share > "$3/score_multiplier.txt"
exit 42
"""


def solution(**shares):
    branches = "".join(f"{name}) echo {share};; " for name, share in shares.items())
    return f"{SHELL}read name\ncase $name in {branches}*) echo 1;; esac\n"


def cases(names):
    return ", ".join(f"{{name: {name}, input: {name}, answer: 1}}" for name in names)


GROUPS = f"""
groups:
  - {{name: samples, cases: [{cases("s")}]}}
  - {{name: free, cases: [{cases("f")}]}}
  - {{name: least, points: 40.5, cases: [{cases("ab")}]}}
  - {{name: each, points: 59.5, scoring: per-case, cases: [{cases("cde")}]}}
"""


def test_a_failure_takes_only_its_own_points(kept):
    texts = contestants(
        accepted__right=solution(),
        wrong_answer__first=solution(s=0, a=0),
        wrong_answer__one=solution(d=0),
        wrong_answer__nothing=solution(a=0, c=0, d=0, e=0),
        run_time_error__crash=SHELL + "read name\n[ $name != c ] && echo 1",
    )
    workspace("", GROUPS, **texts)
    assert kept("p") == {
        "right": ("AC", 100),
        "first": ("WA", 59.5),
        "one": ("WA", 80.16667),
        "nothing": ("WA", 0),
        "crash": ("RE", 80.16667),
    }
    assert sorted(path.name for path in Path("outlega/submissions").iterdir()) == [
        "accepted",
        "partially_accepted",
        "wrong_answer",
    ]


def test_contestants_that_exceed_a_limit_still_do(kept):
    texts = contestants(
        accepted__right=SHELL + "echo 3",
        time_limit_exceeded__spins=SHELL + "while :; do :; done",
        output_limit_exceeded__floods=SHELL + "exec yes",
    )
    workspace("limits: {time: 0.1, output: 1}", **texts)
    assert kept("p") == {"right": ("AC", 100), "spins": ("TLE", 0), "floods": ("RE", 0)}


def test_partial_scores_are_kept_and_contestants_are_held_to_them(kept):
    texts = contestants(
        accepted__right=solution(),
        partially_accepted__most=solution(**dict.fromkeys("sfabcde", 0.85)),
        partially_accepted__mixed=solution(a=0.5, b=0.25, c=0, d=0.5),
    )
    workspace("checker: check", GROUPS, check=BY_SHARE, **texts)
    assert kept("p") == {
        "right": ("AC", 100),
        "most": ("AC", 85),
        "mixed": ("WA", 39.875),
    }
    write(".", {"out2025/submissions/partially_accepted/most.sh": solution(a=0.85)})
    assert (
        "expected a score of 85"
        in judge("run", "./out2025", "--solution", "most.sh").prose
    )


def test_a_score_in_points_is_kept(kept):
    tests = f"groups: [{{name: a, points: 30, cases: [{cases('a')}]}}, {{name: b, points: 70, cases: [{cases('b')}]}}]"
    texts = contestants(
        accepted__right=solution(), partially_accepted__some=solution(a=0.5, b=0.25)
    )
    workspace(
        "checker: check.py",
        tests,
        check_py=CHECKER.format(file="score.txt", full=20),
        **texts,
    )
    assert kept("p")["some"] == ("AC", 15)


def test_a_score_by_the_kit_is_seen_although_no_contestant_gets_one():
    checker = "from harness.kit import Jury\njury = Jury()\njury.accept('', float(jury.output.token()))"
    workspace("checker: check.py", check_py=checker)
    write(".", {"mine.py": "print(0.85)"})
    assert judge("check", exported("p"), "mine.py").result["score"] == 85


def test_included_and_needed_groups(kept):
    tests = f"""
    groups:
      - {{name: samples, cases: [{cases("s")}]}}
      - {{name: one, points: 20, scoring: per-case, need: [samples], cases: [{cases("ab")}]}}
      - {{name: two, points: 30, scoring: per-case, need: [one], cases: [{cases("cd")}]}}
      - {{name: all, points: 50, include: [two], cases: [{cases("e")}]}}
    """
    texts = contestants(
        accepted__right=solution(),
        partially_accepted__sample=solution(s=0),
        partially_accepted__needed=solution(a=0),
        partially_accepted__shared=solution(c=0.5),
    )
    workspace("checker: check", tests, check=BY_SHARE, **texts)
    scores = {name: score for name, (_, score) in kept("p").items()}
    assert scores == {"right": 100, "sample": 50, "needed": 60, "shared": 67.5}
    for package in ("outlega", "out2025"):
        assert (
            len(
                [
                    path
                    for path in Path(package).rglob("*-c.in")
                    if not path.is_symlink()
                ]
            )
            == 1
        )
    groups = {
        path.parent.name: yaml.safe_load(path.read_text())
        for path in Path("out2025/data/secret").glob("*/test*")
    }
    required = {
        name.removeprefix("secret/")
        for group in groups.values()
        for name in group.get("require_pass", ())
    }
    assert {groups[name]["score_aggregation"] for name in required - {"sample"}} == {
        "pass-fail"
    }


def package(settings, folders, submissions, **more):
    files = {"problem.yaml": settings, ".timelimit": "1", **more}
    files |= {f"submissions/{name}.sh": text for name, text in submissions.items()}
    for path, names in folders.items():
        files |= {f"data/{path}/{name}.in": f"{name}\n" for name in names}
        files |= {f"data/{path}/{name}.ans": "1\n" for name in names}
    return write("kattis", files).absolute()


FOLDERS = {"sample": "s", "secret/one": "ab", "secret/two": "cd"}
LEGACY_GROUPS = {
    "data/testdata.yaml": "{on_reject: continue, grader_flags: ignore_sample, range: 0 100}",
    "data/secret/testdata.yaml": "grader_flags: first_error accept_if_any_accepted",
    "data/secret/one/testdata.yaml": "{on_reject: break, grader_flags: min, accept_score: 40}",
    "data/secret/two/testdata.yaml": "{grader_flags: avg accept_if_any_accepted, accept_score: 60}",
}


def test_a_legacy_package(kept):
    texts = {
        "accepted/right": solution(),
        "partially_accepted/some": solution(s=0, a=0, c=0),
    }
    assert kept(package("type: scoring", FOLDERS, texts, **LEGACY_GROUPS))["some"] == (
        "WA",
        30,
    )


def test_a_legacy_package_whose_scores_have_no_bound(kept):
    more = {
        "data/sample/testdata.yaml": "range: 0 inf",
        "data/testdata.yaml": "grader_flags: ignore_sample",
    }
    more["output_validators/check.py"] = CHECKER.format(
        file="score.txt", full=1
    ).replace("0 < share < 1", "share")
    texts = {
        "accepted/some": solution(a=7.5, d=200),
        "wrong_answer/last": solution(d=0),
    }
    path = package("{type: scoring, validation: custom score}", FOLDERS, texts, **more)
    assert kept(path) == {"some": ("AC", 209.5), "last": ("WA", 0)}


def test_a_2025_package(kept):
    more = {
        "data/secret/one/test_group.yaml": "{max_score: 40, require_pass: sample}",
        "data/secret/two/test_group.yaml": "{max_score: 60, score_aggregation: sum, require_pass: secret/one}",
        "data/secret/two/d.yaml": "output_validator_args: [float_tolerance, '0.5']",
    }
    texts = {
        "accepted/right": solution(d=1.25),
        "wrong_answer/early": solution(b=0),
        "wrong_answer/late": solution(c=0),
    }
    path = package(
        "{problem_format_version: 2025-09, type: scoring}", FOLDERS, texts, **more
    )
    assert kept(path) == {"right": ("AC", 100), "early": ("WA", 0), "late": ("WA", 70)}


def test_a_package_without_scores_gets_none(kept):
    path = package(
        "name: Plain",
        FOLDERS,
        {"accepted/right": solution(), "wrong_answer/sample": solution(s=0)},
    )
    assert kept(path) == {"right": ("AC", 100), "sample": ("WA", 0)}
    assert not [
        path for path in Path().glob("out*/**/*.yaml") if "scor" in path.read_text()
    ]


def test_a_custom_grader_goes_only_into_a_legacy_package(kept):
    more = LEGACY_GROUPS | {
        "data/secret/two/testdata.yaml": "grading: custom",
        "graders/own.py": "print('AC 7')",
    }
    path = package("type: scoring", FOLDERS, {"accepted/right": solution()}, **more)
    assert kept(path, ["legacy"]) == {"right": ("AC", 47)}
    assert "group secret/two is scored by a custom grader; --format legacy" in refusal(
        path, "2025-09"
    )


def score_of(layout, shares):
    def of_subtask(subtask):
        own = [shares[ref.case] for ref in subtask.refs]
        if not all(
            shares[ref.case] for need in subtask.prerequisites for ref in need.refs
        ):
            return 0
        if subtask.mode in ("pass-fail", "product"):
            return subtask.points * (
                math.prod(own) if subtask.mode == "product" else all(own)
            )
        parts = [
            share * case.points for share, case in zip(own, subtask.cases, strict=True)
        ]
        return min(parts) if subtask.mode == "min" else sum(parts)

    return (min if layout.mode == "min" else sum)(map(of_subtask, layout.subtasks))


def random_tree(rng, rules, name="", earlier=None):
    earlier = [] if earlier is None else earlier
    scoring, members = rules(name, list(earlier)), []
    for part in ("sample", "secret") if not name else "xyz"[: rng.randint(1, 3)]:
        inner = f"{name}/{part}".lstrip("/")
        is_group = not name or (
            name != "sample" and name.count("/") < 2 and rng.random() < 0.6
        )
        members.append(
            random_tree(rng, rules, inner, earlier)
            if is_group
            else CaseRef(inner, name, inner)
        )
    earlier.append(name)
    return Group(name, scoring, tuple(members))


@short_and_long(trees=(1500, 3000))
@pytest.mark.parametrize("generation", ["points", "legacy"])
def test_subtasks_score_as_any_tree_that_is_not_refused(generation, trees):
    rng, tried = random.Random(1), 0

    def points(name, earlier):
        mode = (
            rng.choice(["sum", "sum", "min", "pass-fail", "product"]) if name else "sum"
        )
        maximum = rng.choice([0, 7, 20]) if mode in ("pass-fail", "product") else None
        if name == "secret" and rng.random() < 0.3:
            return Points(
                maximum,
                mode,
                ("sample",),
                per_case=rng.randint(1, 9),
                partial_requirement="caps",
            )
        return Points(
            maximum,
            mode,
            requires=tuple(rng.sample(earlier, len(earlier) // 3)),
            per_case=rng.randint(1, 9),
        )

    def grading(name, _):
        verdicts = rng.choice(
            ["first_error", "always_accept", "accept_if_any_accepted"]
        )
        flags = (
            verdicts,
            rng.choice(["sum", "sum", "min", "avg", "max"]),
            *["ignore_sample"] * rng.randint(0, 1),
        )
        return LegacyGrading(
            stop_on_reject=rng.random() < 0.4,
            flags=flags,
            accept_score=rng.choice([0, 3, 10]),
        )

    for _ in range(trees):
        root, partial = (
            random_tree(rng, points if generation == "points" else grading),
            generation == "points",
        )
        problem = Problem(
            "p",
            "p",
            FolderOrigin(""),
            Limits(),
            BatchTask(),
            test_set.TestSet({}, root),
        )
        try:
            layout = (
                layout_by_points(root, partial)
                if generation == "points"
                else layout_by_grading(problem, partial)
            )
        except NotExportable:
            continue
        tried += 1
        for _ in range(6):
            shares = {
                ref.case: rng.choice([0, 1, 1, 1, 0.5 if partial else 1])
                for ref in root.refs()
            }
            results = {
                name: CaseResult(Verdict.AC if s else Verdict.WA, fraction=s)
                for name, s in shares.items()
            }
            assert score_of(layout, shares) == pytest.approx(
                score_groups(root, results, None)[-1].score
            ), (
                root,
                shares,
            )
    assert tried > trees / 10
