"""Tasks of the IOI's Task Preparation System, as source folders and as exports for CMS."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.formats.together import of_each, run_together
from tests.support import judge, needs, needs_landlock, program, write
from tests.support.tps import (
    DATA,
    GRADER,
    LABELS,
    NEARLY,
    ONLY_SMALL,
    RIGHT,
    SUBTASKS,
    task,
)


def by_file(outcome):
    return {Path(name).name: result for name, result in outcome.by_solution.items()}


def scores(outcome):
    return {name: result["score"] for name, result in by_file(outcome).items()}


def test_a_source_folder_and_its_zip_are_judged_alike():
    folder = task(labels=LABELS)
    outcome = judge("run", folder, shutil.make_archive("packed", "zip", folder))
    found = sorted(
        (Path(result["solution"]).name, result["score"])
        for result in outcome.report["results"]
    )
    expected = [("nearly.py", 55), ("right.py", 100), ("small.py", 40)]
    assert (outcome.status, found) == (0, sorted(expected * 2))
    cases = outcome.by_solution["accepted/right.py"]["cases"]
    assert {case["name"] for case in cases} == {"0-01", "tiny-01", "1-01", "2-01"}


def test_a_checkers_stock_messages_are_spelled_out():
    outcome = judge("check", task(), program(ONLY_SMALL))
    assert (outcome.verdict, outcome.message) == (
        "WA",
        "the output is not correct\noff",
    )


def test_each_label_is_met_or_missed():
    labels = [
        (NEARLY, {"verdict": "failed"}, True),
        (NEARLY, {"verdict": "partially_correct"}, True),
        (NEARLY, {"verdict": "correct"}, False),
        (NEARLY, {"verdict": "incorrect"}, False),
        (RIGHT, {"verdict": "failed"}, False),
        (
            ONLY_SMALL,
            {"verdict": "correct", "except": {"large": "partially_correct"}},
            False,
        ),
        (ONLY_SMALL, {"verdict": "incorrect", "except": {"small": "incorrect"}}, False),
        (ONLY_SMALL, {"verdict": "time_limit"}, False),
        ("raise SystemExit(1)", {"verdict": "time_limit_and_runtime_error"}, True),
        (
            "raise SystemExit(1)",
            {"verdict": "runtime_error", "except": {"samples": "correct"}},
            False,
        ),
    ]
    folder = task(
        labels={f"s{n}.py": label for n, (_, label, _) in enumerate(labels)},
        files={f"solution/s{n}.py": text for n, (text, _, _) in enumerate(labels)},
    )
    outcome = judge("run", folder)
    assert [
        by_file(outcome)[f"s{n}.py"]["as_expected"] for n in range(len(labels))
    ] == [met for *_, met in labels]
    assert outcome.status == 1


def test_a_case_must_be_valid_for_every_subtask_that_includes_it():
    outcome = judge(
        "run", task(files={"gen/data": DATA.replace("pair 2 3", "pair 20 3")})
    )
    assert outcome.status == 2
    assert "gen/data:6: case 'tiny-01': invalid input" in outcome.prose


def test_a_validator_of_one_subtask_sees_only_its_cases():
    def status(subtask):
        stated = SUBTASKS["subtasks"] | {
            subtask: {"score": 1, "validators": ["bounds.py small"]}
        }
        files = {"subtasks.json": json.dumps({"subtasks": stated})}
        return judge("run", task(files=files)).status

    assert (status("small"), status("large")) == (0, 2)


def test_every_command_gives_inputs_their_header_and_keeps_their_blanks():
    validator = """
    import sys
    lines = list(open(0))
    assert (lines[0], lines[-1]) == ('secret\\n', 'end\\n')
    assert max(map(int, lines[1].split())) <= {'small': 9, 'samples': 9}.get(sys.argv[1], 999)
    """
    files = {
        "gen/input.header": b"secret\r\n",
        "gen/input.footer": "end\n",
        "gen/manual/first.in": b"1 2 \r\n\r\n",
        "validator/bounds.py": validator,
        "grader/py/grader.py": "assert input() == 'secret'\n" + GRADER,
    }
    folder = task(labels=LABELS, files=files)
    assert "large" in judge("list", folder).out
    assert judge("show", folder, "--out", "shown").status == 0
    assert next(Path("shown").rglob("0-01.in")).read_text() == "secret\n1 2 \n\nend\n"

    audit = judge("verify", folder)
    assert (audit.status, "all 4 inputs are valid" in audit.prose) == (0, True)
    assert "3 generator calls repeat byte for byte" in audit.prose

    hunt = judge("stress", folder, program(ONLY_SMALL), "--out", "found")
    assert (hunt.status, "gave WA" in hunt.prose) == (1, True)
    header, first, *_ = Path("found").read_text().split()
    assert (header, first) == ("secret", "10")


def test_a_generator_finds_the_files_that_its_calls_name():
    files = {
        "gen/data": DATA + "again ./manual/first.in\n",
        "gen/again.py": "import sys\nprint(*open(sys.argv[1]))",
    }
    assert (
        judge("check", task(files=files), program(ONLY_SMALL), "--case", "2-02").verdict
        == "AC"
    )


@needs("g++")
def test_a_solution_is_linked_with_the_grader_and_compiled_with_eval():
    files = {
        "grader/cpp/add.h": "int add(int, int);\n",
        "grader/cpp/grader.cpp": '#include <cstdio>\n#include "add.h"\n'
        'int main() { int a, b; scanf("%d%d", &a, &b); printf("%d", add(a, b)); }\n',
    }
    mine = program(
        '#include "add.h"\n#ifdef EVAL\nint add(int a, int b) { return a + b; }\n#endif\n',
        "mine.cpp",
    )
    assert judge("check", task(files=files), mine).result["score"] == 100


MANAGER = """
import sys
assert len(sys.argv) == {words}
with open(sys.argv[2], "w") as to:
    print(numbers := input(), file=to)
total, said = sum(map(int, numbers.split())), int(open(sys.argv[1]).read())
print({result})
"""
STUB = """
import sys, add
assert len(sys.argv) == {words}
numbers = map(int, open(sys.argv[1]).readline().split())
print(add.add(*numbers), file=open(sys.argv[2], "w"), flush=True)
"""
NEW_SCRIPT = """
manager_args+=("${manager_log}")
bash "${sandbox}/exec.sh" "${to[$i]}" "${from[$i]}" "$i" < "${nothing}" &
"""


COMMUNICATION_SCRIPTS = [
    {
        "scripts/templates/run.judge.sh": '"${sandbox}/exec.sh" "${to}" "${from}" < "${nothing}"\n',
        "grader/manager.py": MANAGER.format(words=3, result="said"),
        "grader/py/grader.py": STUB.format(words=3),
    },
    {
        "scripts/templates/run.judge.communication.sh": NEW_SCRIPT,
        "scripts/internal/problem_data.sh": "HAS_CHECKER=false\n",
        "checker/checker.py": "raise NotImplementedError",
        "grader/manager.py": MANAGER.format(
            words=4, result="{0: 1, 1: 0.25}.get(said - total, 0)"
        ),
        "grader/py/grader.py": STUB.format(words=4),
    },
    {
        "scripts/templates/run.judge.communication.sh": 'bash "${sandbox}/exec.sh" "$i" < "${to}" > "${from}" &',
        "grader/manager.py": MANAGER.format(words=3, result="said"),
        "grader/py/grader.py": "import sys\nassert sys.argv[1:] == ['0']\n" + GRADER,
    },
]


def test_a_communication_task_is_run_as_its_own_script_runs_it():
    folders = (
        task({"type": "Communication"}, LABELS, files)
        for files in COMMUNICATION_SCRIPTS
    )
    results = run_together(folders)
    for name, score in {"right.py": 100, "small.py": 40, "nearly.py": 55}.items():
        assert of_each(results, name, "score") == [score] * len(COMMUNICATION_SCRIPTS)


def test_two_steps():
    grader = """
    import sys, add
    if sys.argv[1] == "0":
        open(sys.argv[2], "w").write(input())
    else:
        print(add.add(*map(int, open(sys.argv[2]).read().split())))
    """
    folder = task({"type": "TwoSteps"}, LABELS, {"grader/py/grader.py": grader})
    outcome = judge("run", folder)
    assert (outcome.status, scores(outcome)["nearly.py"]) == (0, 55)


def test_output_only():
    folder = task(
        {"type": "OutputOnly"},
        files={"solution/right.py": "print(sum(map(int, input().split())))"},
    )
    outputs = write("mine", {"01.out": "3", "02.out": "5", "03.out": "9"})
    assert judge("check", folder, outputs).result["score"] == 40


def export(meta=(), files=()):
    usual = {
        "code": "add",
        "name": "Add",
        "task_type": "Batch",
        "time_limit": 1,
        "memory_limit": 128 << 20,
    }
    tests = {
        "1-01.in": "1 2\n",
        "1-01.out": "3\n",
        "2-01.in": "10 20\n",
        "2-01.out": "30\n",
    }
    return write(
        "exported",
        {
            "problem.json": json.dumps(usual | dict(meta)),
            **{f"tests/{name}": text for name, text in tests.items()},
            "subtasks/01-small.json": json.dumps({"score": 30, "testcases": ["1-01"]}),
            "subtasks/02-large.json": json.dumps(
                {"score": 70, "testcases": ["1-01", "2-01"]}
            ),
            "graders/grader.py": GRADER,
            "solutions/model_solution/right.py": RIGHT,
            "solutions/incorrect/small.py": ONLY_SMALL,
        }
        | dict(files),
    )


STANDARD_MANAGER = MANAGER.format(words=3, result="int(said == total)")


EXPORTS = [
    (
        {"task_type_params": '{"task_type_parameters_Batch_compilation": "grader"}'},
        {},
    ),
    (
        {"task_type_params": ["grader", ["a.txt", ""], "diff"]},
        {"graders/grader.py": GRADER.replace("input()", "open('a.txt').read()")},
    ),
    (
        {"task_type": "communication", "task_type_params": ""},
        {"graders/manager.py": STANDARD_MANAGER},
    ),
    (
        {"task_type": "Communication", "task_type_params": [1, "stub", "fifo_io"]},
        {
            "graders/manager.py": STANDARD_MANAGER,
            "graders/grader.py": STUB.format(words=3),
        },
    ),
    (
        {"task_type": "Communication", "task_type_params": "{}"},
        {
            "graders/manager.py": STANDARD_MANAGER,
            "graders/grader.py": GRADER + "if False: sys.argv[2]\n",
        },
    ),
]


def test_an_export_for_cms():
    results = run_together(export(meta, files) for meta, files in EXPORTS)
    assert of_each(results, "right.py", "score") == [100] * len(EXPORTS)
    assert of_each(results, "small.py", "score") == [30] * len(EXPORTS)
    assert set(of_each(results, "right.py", "time_limit_s")) == {1}
    assert set(of_each(results, "right.py", "memory_limit_mb")) == {128}


@pytest.mark.parametrize(
    ("meta", "files", "message"),
    [
        (
            {"type": "BatchAndOutput"},
            {},
            "tasks of the type 'BatchAndOutput' are not supported",
        ),
        ({"has_manager": True}, {}, "a Batch task with a manager is not supported"),
        (
            {"time_limit": "1s"},
            {},
            "problem.json: time_limit: expected a plain number, found '1s'",
        ),
        (
            {},
            {"problem.json": '{\n"name": "add",\n}'},
            "problem.json:3: not valid JSON",
        ),
        (
            {},
            {"scripts/templates/run.judge.sh": "exec.sh 1 |\nexec.sh 2\n"},
            "run.judge.sh does not start a solution as",
        ),
        (
            {},
            {"gen/data": "@subtask small\n@include large\n"},
            "gen/data:2: no testset 'large' is defined above",
        ),
        (
            {},
            {"gen/data": DATA + "manual gone.in\n"},
            "gen/data:15: no such file 'gen/manual/gone.in'",
        ),
        (
            {},
            {"gen/data": DATA + "pairs 1 2\n"},
            "gen/data:15: there is no generator 'pairs'",
        ),
        (
            {},
            {"gen/data": "@subtask small\npair 1 2\n"},
            "subtask 'large' has points, and no case",
        ),
        ({}, {"checker/checker.py": None}, "there is no checker/checker.cpp"),
        ({}, {"solutions.json": "{}"}, "must name one model_solution"),
        (
            {},
            {"solutions.json": '{"right.py": {"verdict": "AC"}}'},
            "the unknown label 'AC'",
        ),
        (
            {},
            {"subtasks.json": json.dumps(SUBTASKS).replace("60", '"n/a"')},
            "subtasks.json: subtasks: large: score: expected",
        ),
    ],
)
def test_what_cannot_be_judged_is_refused_by_name(refusal, meta, files, message):
    assert message in refusal(task(meta, files=files))


def test_a_header_of_the_manager_does_not_choose_fifos():
    files = {
        "graders/manager.py": STANDARD_MANAGER,
        "graders/stub.cpp": "// argv[2]\nint main() {}\n",
        "graders/testlib.h": "auto second = argv[2];\n",
    }
    outcome = judge("run", export({"task_type": "Communication"}, files))
    assert (scores(outcome)["right.py"], "FIFO" in outcome.prose) == (100, False)


def test_a_grader_that_seems_to_want_fifos_gives_a_hint_or_a_refusal_and_no_verdict_of_its_own():
    stub = STUB.format(words=3)
    exported = export(
        {"task_type": "Communication"},
        {"graders/manager.py": STANDARD_MANAGER, "graders/grader.py": stub},
    )
    assert (
        "graders/grader.py may expect the names of FIFOs"
        in judge("run", exported).prose
    )
    files = {"grader/manager.py": STANDARD_MANAGER, "grader/py/grader.py": stub}
    refused = judge(
        "run", task({"type": "Communication", "has_checker": False}, files=files)
    )
    assert (refused.status, '"user_io": "fifo_io"' in refused.prose) == (2, True)
    stated = judge(
        "run",
        task(
            {"type": "Communication", "has_checker": False, "user_io": "fifo_io"},
            files=files,
        ),
    )
    assert scores(stated) == {"right.py": 100}


def test_an_exports_correct_folder_promises_no_score_and_makes_no_answers():
    outcome = judge(
        "run",
        export(
            files={
                "solutions/correct/first.py": ONLY_SMALL,
                "solutions/correct/broken.py": "(",
            }
        ),
    )
    first, broken = (
        outcome.by_solution[f"correct/{name}.py"] for name in ("first", "broken")
    )
    assert (first["score"], first["as_expected"], broken["as_expected"]) == (
        30,
        True,
        False,
    )


def test_protocol_violation_is_a_label_and_an_unknown_one_gets_a_note():
    labels = {
        "small.py": {"verdict": "protocol_violation", "except": {"small": "correct"}},
        "nearly.py": {"verdict": "correct", "except": {"large": "so_so"}},
        "other.py": {"verdict": "dubious"},
        "polite.py": {"verdict": "protocol_violation"},
    }
    outcome = judge(
        "run",
        task(
            labels=labels,
            files={
                "solution/other.py": NEARLY,
                "solution/polite.py": RIGHT,
            },
        ),
    )
    assert [
        name for name, result in by_file(outcome).items() if not result["as_expected"]
    ] == ["polite.py"]
    assert "by_group/nearly.py" in outcome.by_solution
    assert "the unknown label 'dubious'" in outcome.prose


def test_gen_data_may_be_printed_by_a_script():
    folder = task(
        files={
            "gen/data": None,
            "gen/data.py": "print(open('list.txt').read())",
            "gen/list.txt": DATA,
        }
    )
    assert judge("check", folder, program(ONLY_SMALL)).result["score"] == 40
    assert not (folder / "gen/data").exists()
    write(folder, {"gen/data.py": "raise SystemExit('no list')"})
    broken = judge("run", folder)
    assert (broken.status, "no list" in broken.prose) == (3, True)


@needs_landlock
def test_the_script_that_prints_gen_data_is_confined():
    folder = task(files={"gen/data": None, "gen/data.py": "open('data', 'w')"})
    assert (judge("list", folder).status, (folder / "gen/data").exists()) == (3, False)


def test_gen_data_that_is_older_than_its_script_is_not_used():
    newer = DATA.replace("pair 100 200", "pair 1 200")
    folder = task(
        files={"gen/Makefile": "data: data.py\n", "gen/data.py": f"print({newer!r})"}
    )
    os.utime(folder / "gen/data", (0, 0))
    assert judge("check", folder, program(ONLY_SMALL)).result["score"] == 100


def test_an_export_with_only_its_samples_is_refused():
    folder = export(
        files={
            "subtasks/00-samples.json": json.dumps({"score": 0, "testcases": ["1-01"]})
        }
    )
    for name in ("01-small", "02-large"):
        (folder / f"subtasks/{name}.json").unlink()
    refused = judge("check", folder, program(ONLY_SMALL))
    assert (refused.status, "only samples" in refused.prose) == (2, True)
    assert (
        judge("check", folder, program(ONLY_SMALL), "--group", "samples").verdict
        == "AC"
    )
