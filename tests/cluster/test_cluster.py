"""Judging through a real scheduler gives what judging here gives. Its workers cannot see the submitter's files."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.build.builder import BUILDS_WORTH_PRECOMPILING
from tests.support import (
    ADDER,
    TRACED,
    cluster_problems,
    cms,
    interactive,
    judge,
    needs,
    needs_landlock,
    needs_proc,
    polygon,
    program,
    tps,
    workspace,
    write,
)
from tests.support.clusters import Cluster, can_hide, without_heartbeats

pytestmark = [needs_landlock, pytest.mark.usefixtures("judge_command")]

_MEASURED = ("memory_is_upper_bound", "cpu_s", "wall_s", "memory_mb", "worker", "notes")


@pytest.fixture(scope="module")
def cluster(run_folder, starter):
    with Cluster(hidden=run_folder, starter=starter) as started:
        started.add("one", wait=False)
        started.add("two", wait=False)
        started.wait_for("one", "two")
        yield started


def unmeasured(value):
    if isinstance(value, dict):
        return {
            key: unmeasured(part) for key, part in value.items() if key not in _MEASURED
        }
    if isinstance(value, str):  # a copy in a cache
        return re.sub(r"/\S*/entries/\w+", "", value)
    return [unmeasured(part) for part in value] if isinstance(value, list) else value


def both_ways(cluster, command, *words):
    """Returns what the cluster gave, once that is known to be what a local run gives."""
    there = judge(command, "--cluster", cluster.address, *words)
    here = judge(command, "--jobs", 1, *words)
    assert (there.status, unmeasured(there.report)) == (
        here.status,
        unmeasured(here.report),
    ), there.err
    for result in there.report["results"]:
        assert {result["worker"], *(case["worker"] for case in result["cases"])} <= {
            "one",
            "two",
        }
    return there


def sums(*groups):
    """Each group has a name and its first numbers."""
    return "groups:\n" + "".join(
        f"  - name: {name}\n    points: 10\n    cases:\n"
        + "".join(
            f"      - {{name: c{n}, why: a sum, input: {n} 1, answer: {n + 1}}}\n"
            for n in numbers
        )
        for name, numbers in groups
    )


@pytest.mark.skipif(not can_hide(), reason="needs user namespaces")
def test_the_workers_cannot_see_the_submitters_files(cluster):
    seen = Path(f"/proc/{cluster.pids('one')[0]}/root")
    assert (seen / cluster.folder.relative_to("/")).exists()
    assert not (seen / program(ADDER).relative_to("/")).exists()


def test_every_kind_of_verdict_with_a_generator_and_a_checker(cluster):
    generated = "  - name: made\n    points: 5\n    cases:\n      - {name: made, why: it is made, generate: pair}\n"
    workspace(
        "checker: jury/checker.py, reference: contestant/p/accepted/adds.py",
        sums(("small", [1, 2]), ("large", [50, 51])) + generated,
        testdata__p__generators__pair_py="print(7, 8)",
        jury__same_py="def same(a, b):\n    return a.split() == b.split()",
        jury__checker_py="""
            import sys
            from same import same
            sys.exit(42 if same(sys.stdin.read(), open(sys.argv[2]).read()) else 43)
        """,
        contestant__p__accepted__adds_py=ADDER,
        contestant__p__wrong_answer__small_py="print(sum(map(int, input().split())) % 50)",
        contestant__p__run_time_error__raises_py="raise ValueError('no')",
        contestant__p__wrong_answer__unbuilt_py="def (",
    )
    results = both_ways(cluster, "run", "p").by_solution
    found = {
        Path(name).stem: (result["verdict"], result["score"])
        for name, result in results.items()
    }
    assert found == {
        "adds": ("AC", 25),
        "small": ("WA", 15),
        "raises": ("RE", 0),
        "unbuilt": ("CE", 0),
    }


def verdicts(outcome):
    return {
        (result["problem"], Path(result["solution"]).stem): (
            result["verdict"],
            result["score"],
        )
        for result in outcome.report["results"]
    }


def package_of_each_format():
    kattis = {
        "problem.yaml": "problem_format_version: 2025-09\nconstants: {zero: 0}\n",  # its time limit is inferred
        "data/secret/1.in": "1 2\n",
        "data/secret/1.ans": "3\n",
        "data/secret/1.files/extra.txt": "0",
        "include/python3/given.py": "ZERO = {{zero}}",
        "output_validator/build": "cp script run\n",
        "output_validator/script": '#!/bin/sh\ncmp -s - "$2" && exit 42\nexit 43',
        "submissions/accepted/right.py": "import given\nprint(3 + given.ZERO + int(open('extra.txt').read()))",
        "submissions/wrong_answer/wrong.py": "print(4)",
    }
    return [
        shutil.make_archive("kattis", "zip", write("unpacked", kattis)),
        polygon.package(
            {"solutions/wrong.py": "print(3)"},
            solutions=polygon.solution("wrong.py", "wrong-answer"),
        ),
        tps.task(labels=tps.LABELS).rename("tps"),
        cms.task(cms.MADE | {"sol/small.py": cms.ONLY_SMALL}),
    ]


def test_every_task_type_and_every_format_of_package(cluster):
    problems = cluster_problems.TASK_TYPES
    settings = "".join(
        f"  {name}: {{{task.settings}}}\n" for name, task in problems.items()
    )
    write(".", {"config.yaml": f"problems:\n{settings}", **cluster_problems.JURY_FILES})
    expected = {}
    for name, task in problems.items():
        write(
            f"contestant/{name}",
            {"accepted/right.py": task.right, "wrong_answer/wrong.py": task.wrong},
        )
        write(f"testdata/{name}", {"tests.yaml": task.tests})
        expected[name, "right"] = ("AC", 100)
        expected[name, "wrong"] = ("WA", 0)
    outcome = both_ways(cluster, "run", *problems, *package_of_each_format())
    found = verdicts(outcome)
    assert outcome.status == 0
    assert {key: found[key] for key in expected} == expected
    of_packages = outcome.report["results"][len(expected) :]
    scores = sorted(result["score"] for result in of_packages)
    assert scores == [0, 0, 40, 40, 55, *[100] * 4]


def test_ready_made_outputs(cluster):
    workspace("output_only: true", cluster_problems.TWO_OUTPUTS)
    write(
        ".",
        {
            "testdata/p/01.ans": "3\n",
            "whole/01.out": "3",
            "whole/more/02.out": "7",
            "linked/02.out": "7",
        },
    )
    Path("linked/01.out").symlink_to(Path("testdata/p/01.ans").resolve())
    outcome = both_ways(
        cluster,
        "check",
        "p",
        "whole",
        "linked",
        shutil.make_archive("packed", "zip", "whole"),
    )
    assert [result["score"] for result in outcome.report["results"]] == [100, 50, 100]


@needs_proc
def test_a_testing_tool(cluster):
    write(".", {"1.in": "1\n", "tool.py": cluster_problems.TESTING_TOOL})
    write(".", {"right.py": "print(2 * int(input()))", "wrong.py": "input()\nprint(0)"})
    tool = ("--tool", "tool.py", "--tool-accepts", "^Success")
    outcome = both_ways(
        cluster, "check", "./", "right.py", "wrong.py", *tool, "--case", 1
    )
    assert [result["verdict"] for result in outcome.report["results"]] == ["AC", "WA"]


@pytest.mark.parametrize("options", [[], ["--fail-fast"]])
def test_one_solution_is_cut_into_tasks_and_that_changes_nothing(cluster, options):
    workspace(tests=sums(("a", range(6)), ("b", range(6, 60))))
    wrong = program(
        "#!/bin/sh\nread a b\necho $((a + b + (a == 3) + (a == 12)))", "wrong.sh"
    )
    cases = both_ways(cluster, "check", "p", wrong, *options).result["cases"]
    assert len(cases) == (4 if options else 60)


def test_a_dialogue_and_its_kept_files(cluster):
    interactive()
    wrong = program("input()\nprint(3)")
    outcome = judge("check", "p", wrong, "--keep", "kept", "--cluster", cluster.address)
    assert (outcome.verdict, outcome.case["transcript"][-1]["text"]) == ("WA", "3\n")
    assert [path.read_text() for path in Path("kept").rglob("*.out")] == ["3\n"]


@needs("gcc")
def test_headers_links_flags_and_executables_travel_but_not_the_jurys_files(cluster):
    workspace()
    write(
        ".",
        {
            "library/real/add.h": "#define ADD(a, b) ((a) + (b))",
            "include/format.h": '#define FORMAT "%d"',
            "testdata/p/answer.h": "3",
            "cheat.c": '#include <stdio.h>\nint main(void) { printf("%d",\n#include "testdata/p/answer.h"\n); }',
            "mine/a.c": """
                #include <stdio.h>
                #include <format.h>
                #include "../library/linked/add.h"
                int main(void) { int a, b; scanf("%d %d", &a, &b); printf(FORMAT, ADD(a, b)); }
            """,
        },
    )
    os.symlink("real", "library/linked")
    subprocess.run(["gcc", "-Iinclude", "mine/a.c"], check=True)
    options = [f"--flags=-I{Path.cwd()}/include", "--allow-read=library"]
    outcome = both_ways(cluster, "check", "p", "mine/a.c", "cheat.c", *options)
    mine, cheat = outcome.report["results"]
    assert (mine["verdict"], cheat["verdict"]) == ("AC", "CE")
    assert "A build may not read" in cheat["message"]
    assert both_ways(cluster, "check", "p", "./a.out").verdict == "AC"


def test_a_command_and_a_loose_checker_with_a_file_of_its_own(cluster):
    checker = "import sys\nsys.exit(open(sys.argv[2]).read().strip() != open('wanted.txt').read())"
    write(
        ".",
        {
            "tests/1.in": "1 2\n",
            "tests/1.ans": "0\n",
            "wanted.txt": "3",
            "checker.py": checker,
        },
    )
    write(".", {"add.sh": "read a b\necho $((a + b))"})
    words = ["tests/", "--checker", "checker.py {input} {output}", "--", "sh", "add.sh"]
    assert both_ways(cluster, "check", *words).verdict == "AC"


def test_one_persons_program_cannot_read_anothers_on_a_worker(cluster):
    """The searcher scores if it finds the author's program, which an earlier command has left in a worker's cache."""
    workspace()
    write(
        ".",
        {
            "first/author/p.py": ADDER + "# the right one\n",
            "class/searcher/p.py": cluster_problems.searcher(cluster.folder),
        },
    )

    def score(folder, *options):
        outcome = judge(
            "grade", folder, "--json", "-", "--cluster", cluster.address, *options
        )
        return json.loads(outcome.out)["standings"][0]["total"]

    assert (score("first"), score("class"), score("class", "--no-sandbox")) == (
        100,
        0,
        100,
    )


@pytest.mark.skipif(not can_hide(), reason="needs user namespaces")
@pytest.mark.parametrize(
    "text",
    [
        "print(open('{here}/library/three.txt').read())",
        "import sys\nsys.path.insert(0, '{here}/library')\nimport three",
    ],
)
def test_a_file_that_cannot_travel_is_charged_to_no_solution(cluster, text):
    workspace(library__three_py="print(3)")
    Path("library/three.txt").write_text("3")
    words = [
        "check",
        "p",
        program(text.format(here=Path.cwd())),
        "--allow-read",
        "library",
    ]
    assert judge(*words).verdict == "AC"
    outcome = judge(*words, "--cluster", cluster.address)
    assert outcome.status == 2
    assert f"{Path.cwd()}/library" in outcome.err and "absolute path" in outcome.err


def test_a_case_travels_once_for_each_worker_and_again_if_it_is_damaged(cluster):
    large = os.urandom(3 << 20).hex().encode() + b"\n"
    write(".", {"tests/1.in": large, "tests/1.ans": f"{len(large)}\n"})
    solutions = [program(f"#!/bin/sh\nwc -c # {n}", f"s{n}.sh") for n in range(4)]

    def deliveries(*options):
        outcome = judge(
            "check",
            "tests/",
            *solutions,
            "--cluster",
            cluster.address,
            *options,
            env=TRACED,
        )
        assert {result["verdict"] for result in outcome.report["results"]} == {"AC"}
        return re.findall(r"cluster: (\w+) was sent to (\w+)", outcome.err)

    def copies():
        caches = (cluster.cache(name) for name in ("one", "two"))
        return [
            path
            for cache in caches
            for path in cache.rglob("*")
            if path.stat().st_size == len(large)
        ]

    sent = deliveries()
    (name,) = {path.name for path in copies() if path.parent.name == "blobs"}
    sent += deliveries("--time-limit", 5)
    assert sorted(worker for digest, worker in sent if digest == name) in (
        ["one"],
        ["two"],
        ["one", "two"],
    )
    for path in copies():
        path.write_bytes(b"damaged")
    assert name in dict(deliveries("--time-limit", 6))


def test_a_jury_that_cannot_be_built_is_a_judge_error(cluster):
    workspace("checker: checker.py", checker_py="def (")
    outcome = judge("check", "p", program(ADDER), "--cluster", cluster.address)
    assert outcome.status == 3
    assert "the jury's program checker.py cannot be built" in outcome.err


def test_grade(cluster):
    workspace()
    write(
        "class",
        {
            "ann/p.py": ADDER,
            "bo/p.py": "print(4)",
            "cy/p.py": "import sys\nsys.path.append('../ann')\nimport p",
        },
    )
    for name, options in (
        ("here", ["--jobs", 1]),
        ("there", ["--cluster", cluster.address]),
    ):
        assert (
            judge(
                "grade",
                "class",
                "--csv",
                f"{name}.csv",
                "--json",
                f"{name}.json",
                *options,
            ).status
            == 0
        )
    assert Path("there.csv").read_text() == Path("here.csv").read_text()
    assert re.search(r'"worker": "(one|two)"', Path("there.json").read_text())


def test_batch(cluster):
    workspace()
    package = {"problem.yaml": "", "submissions/accepted/a.py": ADDER}
    write(
        "package", package | {"data/secret/1.in": "1 2\n", "data/secret/1.ans": "3\n"}
    )
    inline = {"tests": [{"input": "2 3\n", "answer": "5\n"}]}
    jobs = [
        {"id": "named", "problem": "p", "solution": str(program(ADDER))},
        {
            "id": "inline",
            "problem": inline,
            "solution": {"language": "python3", "source": "print(5)"},
        },
        {
            "id": "wrong",
            "problem": inline,
            "solution": {"language": "python3", "source": "print(6)"},
        },
        {"id": "absent", "problem": "p", "solution": "absent.py"},
        # Its time limit is inferred while the jobs above are on the cluster.
        {"id": "untimed", "problem": "package", "solution": "solution.py"},
    ]
    Path("jobs.jsonl").write_text("".join(json.dumps(job) + "\n" for job in jobs))
    lines = {}
    for name, options in (
        ("here", ["--jobs", 1]),
        ("there", ["--cluster", cluster.address]),
    ):
        judge("batch", "jobs.jsonl", "--out", f"{name}.jsonl", *options)
        lines[name] = {
            line["id"]: line
            for line in map(json.loads, Path(f"{name}.jsonl").read_text().splitlines())
        }
    assert unmeasured(lines["there"]) == unmeasured(lines["here"])
    assert [lines["there"][job["id"]].get("verdict") for job in jobs] == [
        "AC",
        "AC",
        "WA",
        None,
        "AC",
    ]
    assert lines["there"]["inline"]["worker"] in ("one", "two")


@pytest.mark.parametrize(
    ("name", "source", "precompiled"),
    [
        pytest.param(
            "a.cpp",
            '#include <bits/stdc++.h>\nint main() { puts("3"); }',
            "src/include/bits/stdc++.h.gch",
            marks=needs("g++"),
        ),
        pytest.param(
            "A.java",
            "class A { public static void main(String[] a) { System.out.println(3); } }",
            "out/javac.jsa",
            marks=needs("javac"),
        ),
    ],
    ids=["cpp", "java"],
)
def test_a_local_clusters_worker_precompiles_once_it_has_missed_it_often(
    own_cache, name, source, precompiled
):
    # It stands for the real header, which takes seconds to compile.
    small_header = write("include", {"bits/stdc++.h": "#include <stdio.h>"})
    workspace("limits: {time: 10}")
    # They must build. What fails on a worker is built here too, and that could precompile.
    solutions = [
        program(f"{source} // {n}", f"{n}/{name}")
        for n in range(BUILDS_WORTH_PRECOMPILING)
    ]
    words = ["check", "p", *solutions, "--cluster", "local", "--jobs", 1]
    outcome = judge(*words, env={"CPATH": str(small_header.resolve())})
    results = outcome.report["results"]
    assert {(result["verdict"], result["worker"]) for result in results} == {
        ("AC", "local")
    }
    assert without_heartbeats(outcome.err) == [
        f"p: judging {len(solutions)} solutions on 1 case"
    ]
    assert list(own_cache.glob(f"entries/*/{precompiled}"))


def test_repeated_cases_count_the_run_that_set_the_time_limit(cluster):
    files = {
        "problem.yaml": "",
        "submissions/accepted/right.sh": "#!/bin/sh\ncat\n",
        "submissions/wrong_answer/one.sh": "#!/bin/sh\necho 1\n",
    }
    for number in "123":
        files[f"data/secret/{number}.in"] = files[f"data/secret/{number}.ans"] = number
    outcome = both_ways(cluster, "run", write("package", files), "--repeat", 10)
    rates = [result["failure_rate"] for result in outcome.report["results"]]
    assert [(rate["failures"], rate["runs"]) for rate in rates] == [(0, 30), (10, 20)]
