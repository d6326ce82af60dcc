"""A verdict follows the files as they are now, whatever the cache has seen."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    JUDGE,
    ONE_CASE,
    PATIENCE_S,
    TRACED,
    built,
    check,
    judge,
    needs,
    program,
    wait_until,
    workspace,
    write,
)

PRINTS_VALUE = '#include <stdio.h>\n{}\nint main() {{ printf("%d", VALUE); }}\n'


def language(build, extension=".c"):
    with open("config.yaml", "a") as config:
        config.write(
            f"languages:\n  own: {{extensions: [{extension}], build: '{build}', run: '{{out}}/x'}}\n"
        )


def verdicts_through_edits(header, *words, env=None, text="#define VALUE {}\n"):
    """Also how many builds each run took."""
    seen = []
    for value in (3, None, 4, None, 3):
        if value:
            write(".", {header: text.format(value)})
        outcome = judge("check", "p", *words, env=TRACED | (env or {}))
        seen.append(outcome.verdict if value else (outcome.verdict, built(outcome)))
    return seen


FOLLOWS = ["AC", ("AC", 0), "WA", ("WA", 0), "AC"]


@needs("gcc")
@pytest.mark.parametrize(
    ("include", "header"),
    [
        ('#include "value.h"', "mine/value.h"),
        ('#include "../library/value.h"', "library/value.h"),
        ('#include "../mine/empty/../value.h"', "mine/value.h"),
        ('#define NAME "value.h"\n#include NAME', "mine/value.h"),
        ('#include "{here}/mine/value.h"', "mine/value.h"),
        ('#include /* why */ "the value.h"', "mine/the value.h"),
    ],
)
def test_an_edit_to_a_header_of_its_own(include, header):
    workspace()
    Path("mine/empty").mkdir(parents=True)
    program(PRINTS_VALUE.format(include.replace("{here}", os.getcwd())), "mine/s.c")
    Path("library").mkdir()
    options = ["--allow-read", "library"] if header.startswith("library") else []
    assert verdicts_through_edits(header, "mine/s.c", *options) == FOLLOWS


@needs("gcc")
@pytest.mark.parametrize("option", [["--allow-read", "library"], ["--no-sandbox"]])
def test_an_edit_to_a_header_at_an_absolute_path(option):
    workspace()
    write(".", {"library/outer.h": '#include "value.h"'})
    program(
        PRINTS_VALUE.format(f'#include "{os.getcwd()}/library/outer.h"'), "mine/s.c"
    )
    assert verdicts_through_edits("library/value.h", "mine/s.c", *option) == FOLLOWS


@pytest.mark.parametrize(
    "compiler", [pytest.param(name, marks=needs(name)) for name in ("gcc", "clang")]
)
@pytest.mark.parametrize("how", ["-I", "-MMD -I", "C_INCLUDE_PATH"])
def test_an_edit_to_a_header_on_the_search_path(compiler, how):
    workspace()
    library = f"{os.getcwd()}/my library"
    language(
        f'{compiler} {f"""{how} "{library}" """ if "-I" in how else ""} -o {{out}}/x {{sources}}'
    )
    program(PRINTS_VALUE.format("#include <deep/value.h>"), "mine/s.c")
    env = {} if "-I" in how else {how: library}
    assert (
        verdicts_through_edits("my library/deep/value.h", "mine/s.c", env=env)
        == FOLLOWS
    )


@needs("gcc")
def test_a_new_header_that_hides_another_and_a_new_search_path():
    workspace()
    write(
        ".",
        {
            "first/other.h": "",
            "second/value.h": "#define VALUE 3",
            "third/value.h": "#define VALUE 3",
        },
    )
    source, here = PRINTS_VALUE.format("#include <value.h>"), os.getcwd()
    env = {"CPATH": f"{here}/first:{here}/second"}
    assert check(source, name="mine/s.c", env=env).verdict == "AC"
    write(".", {"first/value.h": "#define VALUE 4"})
    assert check(source, name="mine/s.c", env=env).verdict == "WA"
    assert (
        check(source, name="mine/s.c", env={"CPATH": f"{here}/third"}).verdict == "AC"
    )


@needs("gcc")
def test_an_edit_to_a_header_beside_a_linked_source():
    workspace()
    write(
        ".",
        {
            "elsewhere/s.c": PRINTS_VALUE.format('#include "value.h"'),
            "elsewhere/value.h": "#define VALUE 3",
        },
    )
    Path("s.c").symlink_to("elsewhere/s.c")
    assert verdicts_through_edits("value.h", "s.c") == FOLLOWS


@pytest.mark.parametrize(
    ("name", "source", "helper", "text"),
    [
        (
            "s.py",
            "from pack.deep import VALUE\nprint(VALUE)",
            "pack/deep.py",
            "VALUE = {}",
        ),
        pytest.param(
            "s.js",
            "console.log(require('./value'))",
            "value.js",
            "module.exports = {}",
            marks=needs("node"),
        ),
        pytest.param(
            "s.rs",
            'mod value; fn main() { println!("{}", value::V); }',
            "value.rs",
            "pub const V: i32 = {};",
            marks=needs("rustc"),
        ),
    ],
    ids=["python", "javascript", "rust"],
)
def test_an_edit_to_a_module(name, source, helper, text):
    workspace()
    assert verdicts_through_edits(helper, program(source, name), text=text) == FOLLOWS


@needs("gcc")
def test_one_source_in_three_folders_builds_once_and_keeps_its_own_path(own_cache):
    workspace()
    names = [f"{folder}/s.c" for folder in "abc"]
    write(".", dict.fromkeys(names, PRINTS_VALUE.format("#define VALUE 3")))
    assert [
        built(judge("check", "p", *some, env=TRACED)) for some in (names[:2], names)
    ] == [1, 0]
    write(".", dict.fromkeys(names, "broken"))
    outcome = judge("check", "p", *names, env=TRACED)
    assert built(outcome) == 1
    assert [
        outcome.by_solution[name]["message"].partition(":")[0] for name in names
    ] == names


def test_a_traceback_names_the_users_file():
    workspace()
    assert (
        f'File "{Path.cwd()}/solution.py", line 1'
        in check("raise KeyError").case["stderr"]
    )


THREE_CASES = (
    "groups:\n  - name: g\n    cases:\n      - {name: c, generate: pair, seeds: 3}\n"
)


def pausing(then):
    """A program that waits for the test, at its first run."""
    return (
        f"import os, time\nopen('{Path.cwd()}/started', 'w')\n"
        f"while not os.path.exists('{Path.cwd()}/go'): time.sleep(0.01)\n{then}"
    )


def judged_while_edited(path, text):
    """Saves a file during a run, and restores it afterwards."""
    original = Path(path).read_text()
    argv = [JUDGE, "check", "p", "solution.py", "--no-sandbox", "--jobs", "1"]
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as running:
        wait_until(Path("started").exists)
        Path(path).write_text(text)
        Path("go").touch()
        said = running.communicate(timeout=PATIENCE_S)[0]
    Path(path).write_text(original)
    return running.returncode, said


@pytest.mark.parametrize("edited", ["reference.py", "helper.py", "solution.py"])
def test_a_save_during_a_run_changes_nothing(own_cache, edited):
    workspace(
        "reference: reference.py",
        THREE_CASES,
        reference_py="import helper",
        helper_py=ADDER,
        solution_py=ADDER,
    )
    write(".", {"testdata/p/generators/pair.py": pausing("print(1, 2)")})
    assert judged_while_edited(edited, "print(0)")[0] == 0
    assert check(ADDER, "--no-sandbox").verdict == "AC"


@pytest.mark.parametrize("edited", ["reference.py", "testdata/p/two.in"])
def test_a_save_to_a_file_that_is_used_where_it_lies_is_never_cached(own_cache, edited):
    tests = THREE_CASES + "      - {name: d, file: two.in}\n"
    workspace(
        "reference: reference.py",
        tests,
        reference_py=f"__file__\n{ADDER}",
        solution_py=ADDER,
    )
    write(
        "testdata/p", {"generators/pair.py": pausing("print(1, 2)"), "two.in": "1 2\n"}
    )
    status, said = judged_while_edited(edited, "5\n")
    assert (status, f"{edited} changed while" in " ".join(said.split())) == (3, True)
    assert check("print(3)", "--no-sandbox").verdict == "AC"


@needs("gcc")
def test_a_header_that_is_saved_during_its_build_is_built_again(own_cache):
    workspace()
    here = Path.cwd()
    write(
        ".",
        {
            "library/value.h": "#define VALUE 4",
            "s.c": PRINTS_VALUE.format("#include <value.h>"),
        },
    )
    saving = f'#!/bin/sh\ngcc "$@" && grep -q 3 {here}/library/value.h || echo "#define VALUE 3" > {here}/library/value.h'
    language(f"{program(saving, 'cc')} -I{here}/library -o {{out}}/x {{sources}}")
    assert judge("check", "p", "s.c", "--no-sandbox").verdict == "AC"


@pytest.mark.parametrize(
    "opening",
    [
        "open('{here}/library/pair.txt')",
        "open(os.path.dirname(__file__) + '/../../../library/pair.txt')",
    ],
)
def test_an_edit_to_a_generators_data_file(opening):
    workspace("reference: reference.py", THREE_CASES, reference_py=ADDER)
    write(
        ".",
        {
            "testdata/p/generators/pair.py": f"import os\nprint({opening.format(here=Path.cwd())}.read())"
        },
    )
    assert (
        verdicts_through_edits("library/pair.txt", program("print(3)"), text="0 {}")
        == FOLLOWS
    )


# Each file holds one number. The answer is the sum of the jury's, and the output that of the solution's.
NUMBERED = {
    "testdata/p/generators/pair.py": "import _part\nprint({} + _part.N, 0)",
    "testdata/p/generators/_part.py": "N = {}",
    "reference.py": "import extra\nprint(sum(map(int, input().split())) + extra.N + {})",
    "extra.py": "N = {}",
    "mine/s.c": PRINTS_VALUE.format(
        '#include "a.h"\n#include <b.h>\n#define VALUE A + B + @'
    )
    .replace("{", "{{")
    .replace("}", "}}")
    .replace("@", "{}"),
    "mine/a.h": "#define A {}",
    "library/b.h": "#define B {}",
    "mine/s.py": "import part\nprint(part.N + {})",
    "mine/part.py": "N = {}",
}


@needs("gcc")
@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_a_warm_cache_and_an_empty_one_agree(own_cache, tmp_path, seed):
    workspace("reference: reference.py", THREE_CASES.replace("seeds: 3", "seeds: 1"))
    rng, numbers = random.Random(seed), dict.fromkeys(NUMBERED, 0)
    write(".", {name: text.format(0) for name, text in NUMBERED.items()})

    def verdicts(cache):
        env = {"CPATH": f"{Path.cwd()}/library", "JUDGE_CACHE": str(cache)}
        return [
            each["verdict"]
            for each in judge("check", "p", "mine/s.c", "mine/s.py", env=env).report[
                "results"
            ]
        ]

    for step in range(8):
        totals = [
            sum(list(numbers.values())[part])
            for part in (slice(4), slice(4, 7), slice(7, 9))
        ]
        expected = ["AC" if total == totals[0] else "WA" for total in totals[1:]]
        assert verdicts(own_cache) == verdicts(tmp_path / f"empty-{step}") == expected
        for name in rng.sample(list(NUMBERED), rng.randint(1, 3)):
            before, numbers[name] = os.stat(name), 1 - numbers[name]
            write(".", {name: NUMBERED[name].format(numbers[name])})
            os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_edit_to_a_library_of_the_accepted_solution_that_gives_the_answers():
    workspace(
        tests=ONE_CASE.replace(", answer: 3", ""),
        contestant__p__accepted__a_py="import value\nprint(value.V)",
    )
    env = {"PYTHONPATH": f"{Path.cwd()}/library"}
    assert (
        verdicts_through_edits(
            "library/value.py", program("print(3)"), env=env, text="V = {}"
        )
        == FOLLOWS
    )
