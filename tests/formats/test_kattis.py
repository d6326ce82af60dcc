"""Kattis packages of every generation, and programs of the testlib convention."""

from pathlib import Path

import pytest

from tests.formats.together import of_each, run_together
from tests.support import (
    ADDER,
    TRACED,
    check,
    judge,
    needs,
    needs_landlock,
    program,
    snapshot,
    workspace,
    write,
)
from tests.support.kattis import (
    ECHO,
    EXACT,
    NEW,
    TIMED,
    echoes,
    failing_on,
    package,
    zipped,
)
from tests.support.loading import check_all, fields

COMPARISONS = [
    ("", "Yes 1", " yES\n\n1 ", "AC"),
    ("case_sensitive", "Yes", "yes", "WA"),
    ("space_change_sensitive", "a b", "a  b", "WA"),
    ("", "1.0", "1", "WA"),
    ("float_tolerance 1e-3", "1000", "1.0005e3", "AC"),
    ("float_absolute_tolerance 1e-3", "1000", "1000.5", "WA"),
    ("float_tolerance 1e300", "1", "nan", "WA"),
]


def test_the_default_validator():
    for number, (flags, answer, output, _) in enumerate(COMPARISONS):
        settings = {
            f"data/secret/{number}/testdata.yaml": f"output_validator_flags: {flags}"
        }
        package("", {f"secret/{number}/1": (repr(output), answer)}, **settings)
    write("p", {"data/testdata.yaml": "on_reject: continue"})
    cases = check("print(eval(input()))").result["cases"]
    assert fields(cases, "verdict") == [verdict for *_, verdict in COMPARISONS]


def test_the_default_validator_gets_the_flags_of_problem_yaml():
    def build(flags, answer, output):
        files = {"submissions/other/s.sh": f"#!/bin/sh\necho '{output}'"}
        return package(f"validator_flags: {flags}", {"secret/1": ("", answer)}, **files)

    rows = [*COMPARISONS, ("case_sensitive", "Yes", "Yes", "AC")]
    results = run_together(build(*row) for *row, _ in rows)
    assert of_each(results, "s.sh", "verdict") == [verdict for *_, verdict in rows]


VALIDATOR_FORMS = [
    ("validation: custom", {"output_validators/v.py": EXACT}),
    (
        "validation: custom",
        {
            "output_validators/v/__main__.py": "import exact",
            "output_validators/v/exact.py": EXACT,
        },
    ),
    (NEW, {"output_validator/v.py": EXACT, "output_validator/README.md": "notes"}),
    (
        "problem_format_version: 2023-07-draft",
        {"output_validator/inner/v.py": EXACT},
    ),
    ("problem_format_version: 2023-07-draft", {"output_validators/v.py": EXACT}),
    (
        NEW,
        {
            "output_validator/build": "cp script run\n",
            "output_validator/script": '#!/bin/sh\ncmp -s - "$2" && exit 42\nexit 43',
        },
    ),
    (
        NEW,
        {
            "output_validator/build": '#!/bin/sh\necho "#!/bin/sh\nexec $PWD/script \\"\\$@\\"" > run',
            "output_validator/script": '#!/bin/sh\ncmp -s - "$2" && exit 42\nexit 43',
        },
    ),
    (
        NEW,
        {
            "output_validator/run": "#!/usr/bin/env python3\nimport harness",
            "output_validator/harness.py": EXACT,
        },
    ),
]


def test_custom_validators_in_each_form_leave_the_package_untouched():
    submissions = {
        "submissions/accepted/right.sh": "#!/bin/sh\necho Yes",
        "submissions/wrong_answer/wrong.sh": "#!/bin/sh\necho yes",
    }
    contents = []

    def packages():
        for settings, files in VALIDATOR_FORMS:
            folder = package(
                settings, {"secret/1": ("", "Yes")}, **files, **submissions
            )
            contents.append(sorted(snapshot(folder).values()))
            yield folder

    results = run_together(packages())
    assert set(of_each(results, "right.sh", "verdict")) == {"AC"}
    assert set(of_each(results, "wrong.sh", "verdict")) == {"WA"}
    folders = sorted(Path().glob("package*"))
    assert [sorted(snapshot(folder).values()) for folder in folders] == contents


def test_an_untidy_package_is_judged_and_says_what_was_skipped():
    validator = (
        "import sys\nprint(1, flush=True)\nopen(sys.argv[3] + 'judgemessage.txt', 'wb').write(b'caf\\xe9')\nsys.exit(42"
        " + (input() != '1'))"
    )
    package(
        "name:\nlimits:\n  memory: null\nfuture_key: 1\nvalidation: custom interactive\n",
        {"secret/1": ("", None)},
        **{
            "output_validators/v.py": validator,
            "submissions/accepted/a.py": ECHO,
            "submissions/accepted/b.cob": "DISPLAY",
            "submissions/wrong_answer/w.py": "print(2)",
            "submissions/time_limit_exceeded/stuck.py": "input()\ninput()",
            "submissions/stray.py": "",
            "submissions/other/broken.py": "(",
        },
    )
    outcome = judge("run", "p")
    assert outcome.status == 0
    assert outcome.by_solution["wrong_answer/w.py"]["message"] == "caf\\xe9"
    assert [
        word for word in ("future_key", "b.cob", "stray.py") if word not in outcome.out
    ] == []


def test_cases_and_validators_that_are_left_out_are_named():
    package(
        "",
        {"secret/1": ("1 2", "3"), "secret/2": ("", None)},
        **{"output_validators/v.py": "raise SystemExit(43)"},
    )
    outcome = check(ADDER)
    assert outcome.verdict == "AC"
    assert "secret/2 is skipped" in outcome.prose
    assert "output validator is not used" in outcome.prose


LEGACY_GROUPS = {
    "data/testdata.yaml": "on_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample",
    "data/secret/testdata.yaml": "grader_flags: first_error accept_if_any_accepted",
    "data/secret/a/testdata.yaml": "on_reject: break\naccept_score: 30\ngrader_flags: min",
    "data/secret/b/testdata.yaml": "accept_score: 35",
}


LEGACY_SCORES = [
    ((), 100),
    (("sample/1",), 100),
    (("secret/a/2",), 70),
    (("secret/b/deep/1",), 65),
    (("secret/a/1",), 35),
]


def test_legacy_scoring_with_inheritance_and_links():
    cases = echoes("sample/1", "secret/a/1", "secret/a/2", "secret/b/deep/1")
    package("type: scoring", cases, **LEGACY_GROUPS)
    for ending in ("in", "ans"):
        Path(f"p/data/secret/b/linked.{ending}").symlink_to(f"../a/1.{ending}")
    results = check_all(failing_on(*failed) for failed, _ in LEGACY_SCORES)
    assert fields(results, "score") == [score for _, score in LEGACY_SCORES]
    assert {(result["max_score"], len(result["cases"])) for result in results} == {
        (100, 5)
    }


GRADERS = [
    (
        "import sys\nprint('AC', sys.stdin.read().count('AC') * int(sys.argv[1]))",
        "WA",
        14,
    ),
    ("print('nonsense')", "JE", None),
]


def test_a_custom_grader():
    def graded_by(grader):
        files = {
            "graders/g.py": grader,
            "data/secret/testdata.yaml": "grading: custom\ngrader_flags: 7\non_reject: continue",
            "submissions/other/s.py": failing_on("secret/2"),
        }
        return package(
            "type: scoring", echoes("secret/1", "secret/2", "secret/3"), **files
        )

    results = run_together((graded_by(grader) for grader, _, _ in GRADERS), status=3)
    assert of_each(results, "s.py", "verdict") == [verdict for _, verdict, _ in GRADERS]
    assert of_each(results, "s.py", "score") == [score for _, _, score in GRADERS]


def test_new_scoring():
    groups = {
        "a": "max_score: 20",
        "b": "max_score: 30\nscore_aggregation: sum",
        "c": "max_score: 50\nrequire_pass: secret/a",
    }
    cases = echoes("sample/1", "secret/a/1", "secret/b/x/1", "secret/b/2", "secret/c/1")
    failures = ("nothing", "secret/a/1", "secret/b/x/1", "secret/c/1")
    submissions = {
        f"submissions/other/{number}.sh": f'#!/bin/sh\nread name; [ "$name" = {failure} ] || echo "$name"'
        for number, failure in enumerate(failures)
    }

    def with_settings_in(file):
        files = {f"data/secret/{name}/{file}": text for name, text in groups.items()}
        return package(NEW + "type: scoring", cases, **files, **submissions)

    for results in run_together(
        map(with_settings_in, ("test_group.yaml", "testdata.yaml"))
    ):
        assert fields(results.values(), "score") == [100, 30, 85, 50]


VALIDATOR_SCORES = [
    ("type: scoring\nvalidation: custom score", "score.txt", {"7.5": 7.5}),
    (NEW + "type: scoring", "score_multiplier.txt", {"0.25": 25, "nan": None}),
    (NEW + "type: scoring", "score.txt", {"40": 40, "101": None}),
]


def test_scores_from_the_validator():
    def scoring(settings, name, scores):
        validator = f"import sys\nopen(sys.argv[3] + '{name}', 'w').write(input())\nsys.exit(42)"
        files = {
            f"submissions/other/{value}.sh": f"#!/bin/sh\necho {value}"
            for value in scores
        }
        return package(settings, **files, **{"output_validators/v.py": validator})

    found = run_together((scoring(*row) for row in VALIDATOR_SCORES), status=3)
    for results, (_, _, scores) in zip(found, VALIDATOR_SCORES, strict=True):
        assert {value: results[f"{value}.sh"]["score"] for value in scores} == scores


TWO_PASSES = """
import os, sys
given, feedback = open(sys.argv[1]).read().strip(), sys.argv[3]
if "interactive" in sys.argv:
    print(given, flush=True)
said = input()
if given != "second" or "endless" in sys.argv:
    open(feedback + "nextpass.in", "w").write("second\\n")
    open(feedback + "kept", "w").write(said)
    sys.exit(42)
sys.exit(42 if (open(feedback + "kept").read(), said) == ("first", "second") else 43)
"""


def test_multi_pass():
    submissions = {
        "submissions/other/right.py": "import os\nassert not os.listdir()\nopen('note', 'w')\n"
        + ECHO,
        "submissions/other/stuck.sh": "#!/bin/sh\necho first",
    }

    def build(kind, args):
        files = {
            "output_validator/v.py": TWO_PASSES,
            "data/secret/test_group.yaml": f"output_validator_args: [{args}]",
        }
        return package(
            f"{NEW}type: {kind}", {"secret/1": ("first", None)}, **files, **submissions
        )

    rows = [
        ("multi-pass", "batch"),
        ("[multi-pass, interactive]", "interactive"),
        ("multi-pass", "batch, endless"),
        ("[multi-pass, interactive]", "interactive, endless"),
    ]
    results = run_together((build(*row) for row in rows), status=3)
    assert of_each(results, "right.py", "verdict") == ["AC", "AC", "JE", "JE"]
    for message in of_each(results[:2], "stuck.sh", "message"):
        assert message.startswith("in pass 2")


def test_submissions_yaml():
    rules = """
        wrong_answer:
          permitted: [AC, WA, RTE]
        "other/{a,b}.py":
          secret/easy-*: {permitted: [AC]}
          secret/hard: {required: [WA]}
          message: "got 'wrong'"
        other/folder:
          entrypoint: start.py
          permitted: [AC]
    """
    files = {
        "submissions.yaml": rules,
        "wrong_answer/mixed.py": "assert input() != 'secret/hard'",
        "run_time_error/mixed.py": "assert input() == 'secret/hard'",
        "other/a.py": failing_on("secret/hard"),
        "other/b.py": failing_on("secret/easy-1", "secret/hard"),
        "other/folder/start.py": "import main",
        "other/folder/main.py": "assert __name__ == 'main'\n" + ECHO,
    }
    package(
        NEW,
        echoes("secret/easy-1", "secret/hard"),
        **{f"submissions/{name}": text for name, text in files.items()},
    )
    outcome = judge("run", "p")
    missed = [
        name
        for name, result in outcome.by_solution.items()
        if not result["as_expected"]
    ]
    assert (missed, outcome.status) == (["run_time_error/mixed.py", "other/b.py"], 1)


def test_submissions_yaml_holds_scores():
    rules = "rejected/a.py: {score: 50, secret: {score: [40, 60]}}\nrejected/b.py: {secret: {score: [60, 70]}}"
    files = {f"submissions/rejected/{name}.py": failing_on("secret/1") for name in "ab"}
    package(
        NEW + "type: scoring",
        echoes("secret/1", "secret/2"),
        **files,
        **{"submissions/submissions.yaml": rules},
    )
    surprises = [result["unexpected"] for result in judge("run", "p").report["results"]]
    assert surprises == [None, "expected a score of 60 to 70 in secret, got 50"]


def test_includes_constants_arguments_and_files():
    files = {
        "include/python3/main.py": "import sys, solution\nprint(solution.f(open('given').read()), sys.argv[1], {{k}})",
        "include/default/main.py": "raise SystemExit(1)",
        "data/secret/1.yaml": "args: [word]\ndescription: from the case's file",
        "data/secret/1.files/given": "text",
        "submissions/accepted/solution.py": "f = lambda text: text * {{k}}",
    }
    package(NEW + "constants: {k: 2}", {"secret/1": ("", "texttext word 2")}, **files)
    assert judge("run", "p").status == 0
    assert (
        check("assert len('{{k}}') == 5\nf = lambda text: text + text").verdict == "AC"
    )


@needs("g++")
def test_a_submission_of_several_files():
    files = {
        "a.cpp": '#include <cstdio>\n#include "b.h"\nint main() { printf("%d", f()); }',
        "b.h": "int f();",
        "b.cpp": "int f() { return 3; }",
    }
    package(
        "",
        **{f"submissions/accepted/parts/{name}": text for name, text in files.items()},
    )
    assert judge("run", "p").verdict == "AC"


def test_where_the_time_limit_comes_from():
    burn = "import time\nwhile time.process_time() < 0.21: pass\n" + ADDER
    package(NEW + "limits: {time_limit: 7}", **{"submissions/accepted/a.py": burn})
    assert check(ADDER).result["time_limit_s"] == 7
    assert check(ADDER, "--time-limit", 2.5).result["time_limit_s"] == 2.5
    write("p", {"problem.yaml": "", ".timelimit": "4.5\n"})
    assert check(ADDER).result["time_limit_s"] == 4.5
    Path("p/.timelimit").unlink()
    assert check(ADDER).result["time_limit_s"] == 2
    write("p", {"problem.yaml": NEW + "limits: {time_resolution: 0.4}"})
    assert check(ADDER).result["time_limit_s"] == 0.8


@needs_landlock
def test_a_solution_cannot_read_the_answers():
    answer = package("").absolute() / "data/secret/1.ans"
    assert check(f"print(open('{answer}').read())").verdict == "RE"


@pytest.mark.parametrize("top", ["", "p/"])
def test_a_zip(top):
    members = {
        "problem.yaml": TIMED,
        "data/secret/1.in": "1 2",
        "data/secret/1.ans": "3",
    }
    links = {
        f"{top}data/sample/1.{ending}": f"../secret/1.{ending}"
        for ending in ("in", "ans")
    }
    result = judge(
        "check",
        zipped({top + name: text for name, text in members.items()}, links),
        program(ADDER),
    ).result
    assert (result["problem"], result["verdict"], len(result["cases"])) == (
        "p",
        "AC",
        2,
    )


@pytest.mark.parametrize(
    "kind", ["parent", "absolute", "link", "through a link", "link through a link"]
)
def test_a_zip_cannot_write_outside_its_folder(refusal, kind, own_cache, tmp_path):
    members, links = {
        "parent": ({"../../../../escaped": "x"}, {}),
        "absolute": ({f"{tmp_path}/escaped": "x"}, {}),
        "link": ({}, {"data/secret/1.in": str(tmp_path)}),
        "through a link": ({"out/escaped": "x"}, {"out": str(tmp_path)}),
        "link through a link": ({}, {"out": str(tmp_path), "out/escaped": "x"}),
    }[kind]
    assert "refused" in refusal(zipped(members, links))
    assert not [path for path in tmp_path.iterdir() if path.name == "escaped"]


def test_a_zip_that_is_too_large_or_no_zip(refusal):
    data = bytearray(Path(zipped({"data/big": "x"})).read_bytes())
    at = data.index(b"PK\x01\x02") + 24
    data[at : at + 4] = (3 << 30).to_bytes(4, "little")
    Path("p.zip").write_bytes(data)
    assert "2048 MB" in refusal("p.zip")
    Path("p.zip").write_text("text")
    assert "not a zip" in judge("run", "p.zip").err


# Ends as the testlib function that the solution's output names would.
TESTLIB_CHECKER = """
import sys
_, given, output, answer = sys.argv
assert (open(given).read(), open(answer).read()) == ("1 2\\n", "3\\n")
status, said = open(output).read().split(" ", 1)
print(said, file=sys.stderr)
sys.exit(int(status))
"""


TESTLIB_ENDINGS = [
    ("0 ok", "AC", 100),
    ("1 wrong answer", "WA", 0),
    ("2 wrong output format", "WA", 0),
    ("3 FAIL", "JE", None),
    ("7 points 2.5 quite good", "AC", 25),
    ("7 points 0", "WA", 0),
    ("7 points 11", "JE", None),
    ("3 partially correct (3)", "AC", 1.5),
    ("90 partially correct (40)", "AC", 20),
    ("42 ok", "JE", None),
    ("unsplittable", "JE", None),
]


def test_a_testlib_checker():
    workspace(
        "checker: {program: c.py, convention: testlib, full_points: 10}",
        c_py=TESTLIB_CHECKER,
    )
    results = check_all(f"print('{ending}')" for ending, _, _ in TESTLIB_ENDINGS)
    assert [(result["verdict"], result["score"]) for result in results] == [
        (verdict, score) for _, verdict, score in TESTLIB_ENDINGS
    ]


def test_a_testlib_interactor_hands_its_file_to_the_checker():
    programs = ", ".join(
        f"{role}: {{program: {role[0]}.py, convention: testlib}}"
        for role in ("validator", "interactor", "checker")
    )
    interactor = (
        "import sys\nprint('go', flush=True)\nopen(sys.argv[2], 'w').write(input())"
    )
    workspace(
        programs, v_py="assert input() == '1 2'", i_py=interactor, c_py=TESTLIB_CHECKER
    )
    results = check_all(
        f"input()\nprint('{ending}')" for ending in ("0 ok", "1 wrong answer")
    )
    assert fields(results, "verdict") == ["AC", "WA"]


def test_the_reference_gets_a_cases_arguments_and_files_for_a_new_input():
    scaled = """
        import os, sys
        factor = int(sys.argv[1]) if sys.argv[1:] else 1
        extra = int(open("extra.txt").read()) if os.path.exists("extra.txt") else 0
        print(int(input()) * factor + extra)
    """
    new_input = program("5\n", "new.in")
    for factor, extra in [(10, 1), (20, 1), (20, 2)]:
        files = {
            "data/secret/1.yaml": f"args: ['{factor}']",
            "data/secret/1.files/extra.txt": str(extra),
            "submissions/accepted/right.py": scaled,
        }
        cases = {"secret/1": ("1", str(factor + extra))}
        package("problem_format_version: 2025-09", cases, **files)
        solutions = [program(scaled, "right.py"), program("print(5)", "five.py")]
        results = judge("check", "./p", *solutions, "--input", new_input).by_solution
        assert results["right.py"]["verdict"] == "AC"
        assert f"expected '{5 * factor + extra}'" in results["five.py"]["message"]


def test_an_inferred_time_limit_is_kept_until_the_checker_changes():
    def infers(checker):
        write("p", {"output_validators/check.py": checker})
        outcome = judge("check", "./p", program(ADDER), env=TRACED)
        assert outcome.verdict == "AC"
        return "quick.py" in outcome.err

    package("validation: custom", **{"submissions/accepted/quick.py": ADDER})
    Path("p/.timelimit").unlink()
    assert infers("exit(42)")
    assert not infers("exit(42)")
    assert infers("exit(40 + 2)")
