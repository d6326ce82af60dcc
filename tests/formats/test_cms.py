"""Tasks in the Italian format of CMS, and what task-maker adds to it."""

import shlex
import shutil

import pytest

from tests.formats.together import of_each, run_together
from tests.support import ADDER, judge, needs, program, short_and_long, write
from tests.support.cms import GEN, MADE, ONLY_SMALL, task
from tests.support.loading import (
    check_all,
    fields,
)

READY = {
    **{f"input/input{n}.txt": f"{n} 1\n" for n in range(12)},
    **{f"output/output{n}.txt": f"{n + 1}\n" for n in range(12)},
}
# The same as HALVES, and quicker to start.
HALVES_IN_SHELL = """read answer < "$2"; read output < "$3"; [ "$answer" = "$output" ] && echo 1 || echo 0.5"""
ONLY_SMALL_IN_SHELL = (
    "#!/bin/sh\nread a b; [ $a -lt 10 ] && echo $((a + b)) || echo 0\n"
)
SMALL_IN_SOL = {"sol/small.sh": ONLY_SMALL_IN_SHELL}
MADE_IN_SHELL = {
    "gen/GEN": GEN,
    "gen/generatore.sh": '#!/bin/sh\necho "$@"',
    "testo/example.txt": "1 2\n",
    "sol/soluzione.sh": "#!/bin/sh\nread a b; echo $((a + b))",
}
HALVES = """
import sys
answer, output = (int(open(path).read()) for path in sys.argv[2:4])
print(1 if answer == output else 0.5)
"""


def score(folder, text=ONLY_SMALL_IN_SHELL):
    name = "solution" if text.startswith("#!") else "solution.py"
    return judge("check", folder, program(text, name)).result["score"]


def test_tests_are_made_from_gen_in_a_folder_or_a_zip():
    folder = task(MADE | {"sol/small.py": ONLY_SMALL})
    outcome = judge("run", folder, shutil.make_archive("packed", "zip", folder))
    assert (outcome.status, fields(outcome.report["results"], "score")) == (
        0,
        [100, 40] * 2,
    )
    assert [
        case["name"] for case in outcome.by_solution["untagged/small.py"]["cases"]
    ] == [
        "000",
        "001",
        "002",
        "003",
        "004",
    ]


def test_the_validator_is_told_the_subtask():
    outcome = judge("run", task(MADE | {"gen/GEN": GEN.replace("4 5", "40 5")}))
    assert (
        outcome.status,
        "gen/GEN:8: case '002': invalid input" in outcome.prose,
    ) == (2, True)


def test_a_generator_finds_the_constraints_in_its_folder():
    generator = "import sys\nassert open('limiti.yaml').read() == 'N: 1'\nprint(*sys.argv[1:])\n"
    assert (
        score(task(MADE | {"gen/generatore.py": generator, "gen/limiti.yaml": "N: 1"}))
        == 40
    )


def test_a_generator_finds_the_files_that_its_calls_name():
    generator = "import sys\nprint(open(sys.argv[1]).read())\n"
    files = {
        "gen/GEN": "gen/a.txt\n",
        "gen/generator.py": generator,
        "gen/a.txt": "1 2",
        "sol/solution.py": ADDER,
    }
    assert score(task(files)) == 100
    assert score(task({"gen/a.txt": "10 2"})) == 0


def test_a_generator_may_read_the_statement():
    generator = "print(open('testo/testo.tex').read().split('%')[1])"
    files = {
        "gen/GEN": "0\n",
        "gen/generator.py": generator,
        "testo/testo.tex": "Add %1 2",
        "sol/solution.py": ADDER,
    }
    assert score(task(files)) == 100


def test_a_script_may_be_a_link_to_a_system_command():
    folder = task({"gen/GEN": "1 2\n10 2\n", "sol/solution.py": ADDER})
    (folder / "gen/generatore.sh").symlink_to(shutil.which("echo"))
    assert score(folder) == 50


def test_the_command_that_runs_a_shell_solutions_case_again_works():
    folder = task(READY | {"sol/solution.sh": "echo 1"})
    again = (
        judge("run", folder)
        .out.partition("Run this case again:\n")[2]
        .partition("\n")[0]
    )
    outcome = judge(*shlex.split(again[again.index(" run ") :]))
    assert (outcome.status, outcome.verdict, outcome.case["name"]) == (1, "WA", "001")


@short_and_long(seconds=(0.1, 1))
def test_ready_tests_outrank_the_generator_unless_their_number_is_stale(seconds):
    ready = {f"input/input{n}.txt": f"{n} 1\n" for n in range(5)}
    assert score(task(MADE_IN_SHELL | ready)) == 100
    hunt = judge(
        "stress",
        "add",
        program("#!/bin/sh\nread a b; echo $((a + 1))", "passes_the_ready_tests"),
        "--shrink-seconds",
        seconds,
    )
    assert "gave WA" in hunt.prose
    assert score(task({"input/input5.txt": "5 1\n"})) == 40


def test_list_show_and_verify_take_a_task():
    folder = task(
        MADE | {"sol/small.py": "# @check-wrong-answer: large\n" + ONLY_SMALL}
    )
    assert "large" in judge("list", folder).out
    assert "300" in judge("show", folder, "004").out
    audit = judge("verify", folder)
    assert (audit.status, "all 5 inputs are valid" in audit.prose) == (0, True)


SCORE_TYPES = [
    ("total_value: 24", 22),
    ("n_input: 11\nscore_type: Sum\nscore_type_parameters: 2", 21),
    ("score_type: GroupMin\nscore_type_parameters: [[20, 10], [80, 2]]", 60),
    ("score_type: GroupMul\nscore_type_parameters: [[20, 10], [80, 2]]", 40),
    (
        "score_type: GroupMin\nscore_type_parameters: [[20, '00'], [80, '001|010']]",
        60,
    ),
    (
        "score_type: GroupMin\nscore_type_parameters: [{max_score: 8, testcases: ['000', '011']}]",
        4,
    ),
]


def test_score_types():
    results = run_together(
        task(READY | {"check/checker.sh": HALVES_IN_SHELL} | SMALL_IN_SOL, settings)
        for settings, _ in SCORE_TYPES
    )
    assert of_each(results, "small.sh", "score") == [
        expected for _, expected in SCORE_TYPES
    ]


SETTINGS_BESIDE_GEN = [
    ("score_type: Sum\nscore_type_parameters: 2\nn_input: 5", 8),
    ("score_type: Sum\nscore_type_parameters: 2", 40),
    ("score_type: Sum", 40),
    ("score_type: sum", 70),
]


def test_settings_outrank_gen_only_if_they_are_whole():
    results = run_together(
        task(MADE_IN_SHELL | SMALL_IN_SOL, settings)
        for settings, _ in SETTINGS_BESIDE_GEN
    )
    assert of_each(results, "small.sh", "score") == [
        expected for _, expected in SETTINGS_BESIDE_GEN
    ]


def test_a_subtask_has_the_tests_of_those_that_it_depends_on():
    gen = "#ST: 1\n#STDEP: b\n1 1\n#ST: 2\n#STNAME: b\n#STDEP: c\n2 2\n#ST: 4\n#STNAME: c\n10 1\n#ST: 8\n3 3\n"
    files = MADE | {
        "gen/GEN": gen,
        "gen/valida.py": "",
        "task.yaml.orig": "title: Add\ntime_limit: 1\nmemory_limit: 64",
    }
    assert score(write("add", files)) == 8


def test_the_older_layout_with_italian_keys_and_named_files():
    files = {f"add/{name}": text for name, text in READY.items()}
    write(
        ".",
        files
        | {
            "add.yaml": "nome_breve: add\nnome: Somma\ntimeout: 2\nmemlimit: 32\nn_input: 4\n"
        },
    )
    outcome = judge(
        "check",
        "./add",
        program(
            "open('output.txt', 'w').write(str(int(open('input.txt').read(1)) + 1))"
        ),
    )
    assert (
        outcome.result["score"],
        "Somma (4 cases, 2 s, 32 MB)" in outcome.prose,
    ) == (100, True)


def test_outputs_are_compared_by_lines():
    folder = task(
        {
            "input/input0.txt": b"x\r\n",
            "output/output0.txt": b"\xef\xbb\xbf1 2\r\n3\r\n",
        }
    )
    solutions = [f"print({text!r})" for text in (" 1  2\n3\n\n", "1 2 3")]
    assert fields(check_all(solutions, problem=folder), "score") == [100, 0]


def test_a_checker_keeps_the_order_of_cms_whatever_header_it_has():
    checker = f"#!/usr/bin/env python3\n# See file to check exit message\n{HALVES}assert answer\n"
    assert score(task(READY | {"cor/correttore": checker}, "total_value: 24")) == 22


def test_a_checker_in_python():
    assert score(task(READY | {"check/checker.py": HALVES}, "total_value: 24")) == 22


def test_check_comments_are_met_or_missed():
    checks = {
        "# @check-accepted: small subtask1\n# @check-wrong-answer: l*": True,
        "# @check-zero: large": True,
        "# @check-accepted: *": False,
        "# @check-runtime-error: large": False,
        "# @check-partial-score: large": False,
        "# @check-accepted: smal": False,
        "# @check-acepted: small": False,
    }
    outcome = judge(
        "run",
        task(
            MADE_IN_SHELL
            | {
                f"sol/s{n}.sh": f"{ONLY_SMALL_IN_SHELL}{text}\n"
                for n, text in enumerate(checks)
            }
            | {f"sol/t{n}.py": f"{text}\n{ONLY_SMALL}" for n, text in enumerate(checks)}
        ),
    )
    met = {
        name.partition("/")[2]: result["as_expected"]
        for name, result in outcome.by_solution.items()
    }
    for n, is_met in enumerate(checks.values()):
        assert (met[f"s{n}.sh"], met[f"t{n}.py"]) == (is_met, is_met)


MANAGER = """
import sys
a, b = map(int, open("input.txt").read().split())
for from_solution, to_solution in zip(sys.argv[1::2], sys.argv[2::2]):
    with open(to_solution, "w") as to:
        print(a, b, file=to)
    said = int(open(from_solution).read())
print(int(said == a + b))
"""
STUB = """
import sys, add
assert sys.argv[3] in "01"
numbers = map(int, open(sys.argv[1]).readline().split())
print(add.add(*numbers), file=open(sys.argv[2], "w"), flush=True)
"""


def test_a_communication_task_without_a_stub_uses_the_standard_streams():
    assert score(task(MADE | {"check/manager.py": MANAGER})) == 40


def test_a_communication_task_with_a_stub_and_two_processes():
    folder = task(
        MADE | {"check/manager.py": MANAGER, "sol/stub.py": STUB, "sol/grader.py": ""},
        "num_processes: 2",
    )
    assert score(folder, "def add(a, b):\n    return a + b if a < 10 else 0\n") == 40


def test_output_only():
    outputs = write(
        "mine",
        {"output_000.txt": "1\n", "output_001.txt": "7\n", "output_011.txt": "12\n"},
    )
    assert (
        judge(
            "check", task(READY, "output_only: true\ntotal_value: 12"), outputs
        ).result["score"]
        == 2
    )


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        (
            READY,
            "score_type: GroupThreshold",
            "the score type 'GroupThreshold' is not supported",
        ),
        (
            READY,
            "output_only_testcases: 0,1",
            "the type BatchAndOutput are not supported",
        ),
        (
            READY | {"check/controller.cpp": ""},
            "",
            "a controller (check/controller.cpp) is not supported",
        ),
        (MADE | {"gen/cases.gen": ""}, "", "gen/cases.gen is not supported"),
        ({"managers/generator.py": ""}, "", "it is a task for Terry"),
        (READY | {"task.yaml": ""}, "", "task.yaml has no settings"),
        (READY, "n_input: 13", "input/input12.txt is missing"),
        (
            READY,
            "score_type: GroupMin\nscore_type_parameters: [[100, '9']]",
            "'9' matches no case",
        ),
        (READY, "infile: ../x", "expected a name without a folder"),
        ({"input/input0.txt": "1"}, "", "output/output0.txt is missing"),
        ({"gen/GEN": "1 2\n"}, "", "gen/GEN:1: there is no gen/generator.*"),
        (
            MADE | {"gen/GEN": "1 2\n#ST: 100\n3 4\n"},
            "",
            "gen/GEN:1: this test comes before the first #ST: line",
        ),
        (
            MADE | {"gen/GEN": "#ST: ten\n"},
            "",
            "gen/GEN:1: expected the subtask's points after #ST:, found 'ten'",
        ),
    ],
)
def test_what_cannot_be_judged_is_refused_by_name(refusal, files, settings, message):
    assert message in refusal(task(files, settings))


USES_FILES = "print(sum(map(int, open('input.txt').read().split())), file=open('output.txt', 'w'))\n"
ECHO = {
    "gen/generator.py": "import sys\nprint(*sys.argv[1:])\n",
    "sol/solution.py": ADDER,
}


def test_the_answers_of_an_output_only_task_are_made_with_its_files():
    files = {
        "task.yaml": "name: add\noutput_only: true\n",
        "gen/GEN": "1 2\n3 4\n",
        "sol/solution.py": USES_FILES,
    }
    folder = write("add", ECHO | files | {"sol/streams.py": ADDER})
    right = write("right", {"output_000.txt": "3\n", "output_001.txt": "7\n"})
    empty = write("empty", {"output_000.txt": "", "output_001.txt": ""})
    assert [
        judge("check", folder, outputs).result["score"] for outputs in (right, empty)
    ] == [100, 0]
    assert [result["score"] for result in judge("run", folder).report["results"]] == [
        100,
        100,
    ]


def test_a_reference_that_writes_another_file_makes_no_empty_answers():
    files = {
        "task.yaml": "name: add\noutfile: add.out\n",
        "gen/GEN": "1 2\n",
        "sol/solution.py": USES_FILES,
    }
    outcome = judge(
        "check", write("add", ECHO | files), program("open('add.out', 'w')")
    )
    assert (outcome.status, "wrote no file add.out" in outcome.prose) == (3, True)


@needs("gcc")
def test_online_judge_is_defined_only_if_the_user_asks():
    text = "#ifndef ONLINE_JUDGE\n#error undefined\n#endif\nint main() {}\n"
    folder, source = task(READY), program(text, "habit.c")
    assert judge("check", folder, source).verdict == "CE"
    assert judge("check", folder, source, "--flags=-DONLINE_JUDGE").verdict == "WA"


@needs("javac")
def test_java_has_no_online_judge_property():
    text = 'class A { public static void main(String[] a) { System.out.println(System.getProperty("ONLINE_JUDGE")); } }'
    folder = task({"input/input0.txt": "1\n", "output/output0.txt": "null\n"})
    assert judge("check", folder, program(text, "A.java")).verdict == "AC"


def test_a_generator_for_a_bare_pypy_is_python_2_except_to_task_maker():
    files = ECHO | {
        "gen/GEN": "7\n",
        "gen/generator.py": "#!/usr/bin/env pypy\nprint(7 / 2)\n",
    }
    files["sol/solution.py"] = "print(input())"
    outcome = judge("show", task(files), "000")
    assert "3.5" not in outcome.out
    assert "\n3\n" in outcome.out or "python2" in outcome.err
    assert (
        "3.5"
        in judge(
            "show", write("made", files | {"task.yaml.orig": "title: Half\n"}), "000"
        ).out
    )


TASK_MAKER_TYPES = [
    ("Sum", "#ST: 40\n1 1\n10 1\n#ST: 60\n2 2\n10 2\n", 50),
    ("GroupMin", "#ST: 100\n1 1\n10 1\n", 0),
]


def test_task_maker_takes_the_score_types_of_cms():
    def made(score_type, gen):
        files = {
            "task.yaml.orig": f"title: Add\nscore_type: {score_type}\n",
            "gen/GEN": gen,
        }
        return write("add", ECHO | SMALL_IN_SOL | files)

    results = run_together(
        made(score_type, gen) for score_type, gen, _ in TASK_MAKER_TYPES
    )
    assert of_each(results, "small.sh", "score") == [
        score for *_, score in TASK_MAKER_TYPES
    ]


@needs("rustc")
def test_a_rust_solution_has_the_name_that_its_grader_imports():
    def importing(module):
        files = {
            "input/input0.txt": "1 2\n",
            "output/output0.txt": "3\n",
            "sol/grader.rs": f'mod {module}; fn main() {{ println!("{{}}", {module}::three()); }}',
            "sol/mine.rs": "pub fn three() -> i32 { 3 }",
        }
        return task(files)

    results = run_together(map(importing, ("source", "add")))
    assert of_each(results, "mine.rs", "verdict") == ["AC", "AC"]


def test_a_gap_among_the_inputs_is_refused(refusal):
    folder = task({name: text for name, text in READY.items() if "t10." not in name})
    assert "input/input10.txt is missing" in refusal(folder)
