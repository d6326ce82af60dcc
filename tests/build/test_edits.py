"""A verdict follows the files as they are now, whatever the cache has seen."""

import os
import random
import shutil
import subprocess
from itertools import zip_longest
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
    short_and_long,
    wait_until,
    workspace,
    write,
)

PRINTS_VALUE = (
    'int printf(const char*, ...);\n{}\nint main() {{ printf("%d", VALUE); }}\n'
)
DEFINES_VALUE = "#define VALUE {}\n"
PRINTS_THREE = "#!/bin/sh\necho 3"


def prints_value(include):
    return PRINTS_VALUE.format(include)


def add_languages(builds):
    """Adds a language for each extension, with its build command."""
    with open("config.yaml", "a") as config:
        config.write("languages:\n")
        for extension, build in builds.items():
            entry = f"extensions: [{extension}], build: '{build}', run: '{{out}}/x'"
            config.write(f"  own{extension}: {{{entry}}}\n")


def assert_verdicts_follow_edits(edited, solutions, *options, env=None):
    """Sets the value in some files to 3, to 4, and to 3 again. Only 3 is the right answer.

    `edited` has a template for each file. A run with no edit before it builds nothing.
    """

    def judge_all(verdict):
        outcome = judge("check", "p", *solutions, *options, env=TRACED | (env or {}))
        results = outcome.report["results"]
        verdicts = [{case["verdict"] for case in result["cases"]} for result in results]
        assert verdicts == [{verdict}] * len(solutions), outcome.out
        return outcome

    def set_value(value):
        write(".", {name: text.format(value) for name, text in edited.items()})

    set_value(3)
    judge_all("AC")
    assert built(judge_all("AC")) == 0
    set_value(4)
    judge_all("WA")
    assert built(judge_all("WA")) == 0
    set_value(3)
    judge_all("AC")


def with_headers_of_their_own():
    """Writes some solutions, and returns them with the files to edit."""
    Path("mine/empty").mkdir(parents=True)
    sources = {
        "mine/plain.c": '#include "value.h"',
        "mine/dots.c": '#include "../mine/empty/../value.h"',
        "mine/macro.c": '#define NAME "value.h"\n#include NAME',
        "mine/absolute.c": f'#include "{Path.cwd()}/mine/value.h"',
        "mine/comment.c": '#include /* why */ "the value.h"',
        "elsewhere/target.c": '#include "value.h"',
    }
    write(".", {name: prints_value(include) for name, include in sources.items()})
    # A link's header is the one beside the link, and not the one beside its target.
    write(".", {"elsewhere/value.h": "#define VALUE 3"})
    Path("mine/link.c").symlink_to("../elsewhere/target.c")
    headers = dict.fromkeys(["mine/value.h", "mine/the value.h"], DEFINES_VALUE)
    return sorted(Path("mine").glob("*.c")), headers


def with_headers_on_the_search_path():
    """The same, for each compiler and each way to name a folder of headers."""
    include = f'-I "{Path.cwd()}/my library"'
    builds = {}
    sources = {}
    for compiler in filter(shutil.which, ("gcc", "clang")):
        compile_c = f"{compiler} -o {{out}}/x -x c {{sources}}"
        for way, options, header in (
            ("flag", include, "value.h"),
            ("listing", f"-MMD {include}", "value.h"),
            ("variable", "", "other.h"),
        ):
            extension = f".{compiler}_{way}"
            builds[extension] = f"{compile_c} {options}"
            sources[f"mine/s{extension}"] = prints_value(f"#include <deep/{header}>")
    add_languages(builds)
    write(".", sources)
    headers = ["my library/deep/value.h", "other library/deep/other.h"]
    return list(sources), dict.fromkeys(headers, DEFINES_VALUE)


def with_headers_in_another_folder():
    """The same, for headers that the sandbox hides unless it is told of them."""
    sources = {
        "far/relative.c": prints_value('#include "../library/value.h"'),
        "far/absolute.c": prints_value(f'#include "{Path.cwd()}/library/outer.h"'),
    }
    write(".", sources | {"library/outer.h": '#include "value.h"'})
    return list(sources), {"library/value.h": DEFINES_VALUE}


# By the tool that each needs: a source, its text, its module, and the text of that.
WITH_MODULES = {
    "python3": (
        "s.py",
        "from pack.deep import VALUE\nprint(VALUE)",
        "pack/deep.py",
        "VALUE = {}",
    ),
    "node": (
        "s.js",
        "console.log(require('./value'))",
        "value.js",
        "module.exports = {}",
    ),
    "rustc": (
        "s.rs",
        'mod value; fn main() { println!("{}", value::V); }',
        "value.rs",
        "pub const V: i32 = {};",
    ),
}


@needs("gcc")
def test_an_edit_to_a_header_or_a_module():
    workspace()
    own, own_headers = with_headers_of_their_own()
    searching, searched_headers = with_headers_on_the_search_path()
    reaching, far_headers = with_headers_in_another_folder()
    solutions = [*own, *searching, *reaching]
    edited = own_headers | searched_headers | far_headers
    for tool in filter(shutil.which, WITH_MODULES):
        name, text, module, module_text = WITH_MODULES[tool]
        solutions.append(program(text, name))
        edited[module] = module_text
    env = {"C_INCLUDE_PATH": f"{Path.cwd()}/other library"}
    assert_verdicts_follow_edits(edited, solutions, "--allow-read", "library", env=env)


@needs("gcc")
def test_an_edit_to_a_header_in_another_folder_without_the_sandbox():
    workspace()
    solutions, edited = with_headers_in_another_folder()
    assert_verdicts_follow_edits(edited, solutions, "--no-sandbox")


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


THREE_CASES = (
    "groups:\n  - name: g\n    cases:\n      - {name: c, generate: pair, seeds: 3}\n"
)
ONE_GENERATED_CASE = THREE_CASES.replace("seeds: 3", "seeds: 1")


def pausing(then):
    """A program that waits for the test, at its first run."""
    return (
        f"import os, time\nopen('{Path.cwd()}/started', 'w')\n"
        f"while not os.path.exists('{Path.cwd()}/go'): time.sleep(0.01)\n{then}"
    )


def judged_while_edited(edits):
    """Saves some files during a run, and restores them afterwards."""
    originals = {path: Path(path).read_bytes() for path in edits}
    argv = [JUDGE, "check", "p", "solution.py", "--no-sandbox", "--jobs", "1"]
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as running:
        wait_until(Path("started").exists)
        write(".", edits)
        Path("go").touch()
        said = running.communicate(timeout=PATIENCE_S)[0]
    write(".", originals)
    return running.returncode, said


def test_a_save_during_a_run_changes_nothing(own_cache):
    workspace(
        "reference: reference.py",
        THREE_CASES,
        reference_py="import helper",
        helper_py=ADDER,
        solution_py=ADDER,
    )
    write(".", {"testdata/p/generators/pair.py": pausing("print(1, 2)")})
    # Each prints another number, so that no two edits cancel out.
    edits = {
        "reference.py": "print(0)",
        "helper.py": "print(1)",
        "solution.py": "print(2)",
    }
    assert judged_while_edited(edits)[0] == 0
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
    status, said = judged_while_edited({edited: "5\n"})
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
    compiler = program(saving, "cc")
    add_languages({".c": f"{compiler} -I{here}/library -o {{out}}/x {{sources}}"})
    assert judge("check", "p", "s.c", "--no-sandbox").verdict == "AC"


def test_an_edit_to_a_generators_data_file():
    # Each generator has a file and a case of its own.
    paths = {
        "absolute": f"'{Path.cwd()}/library/absolute.txt'",
        "relative": "os.path.dirname(__file__) + '/../../../library/relative.txt'",
    }
    cases = ", ".join(f"{{name: {name}, generate: {name}}}" for name in paths)
    tests = f"groups: [{{name: g, cases: [{cases}]}}]"
    workspace("reference: reference.py", tests, reference_py=ADDER)
    for name, path in paths.items():
        program(
            f"import os\nprint(open({path}).read())", f"testdata/p/generators/{name}.py"
        )
    edited = {"library/absolute.txt": "0 {}", "library/relative.txt": "{} 0"}
    assert_verdicts_follow_edits(edited, [program(PRINTS_THREE, "s.sh")])


# Each file holds one number in place of @. The answer is the sum of the jury's, and an
# output is the sum of the solution's.
JURY_FILES = {
    "testdata/p/generators/pair.py": "import _part\nprint(@ + _part.N, 100)",
    "testdata/p/generators/_part.py": "N = @",
    "reference.py": "import extra\nprint(sum(map(int, input().split())) + extra.N + @)",
    "extra.py": "N = @",
}
C_FILES = {
    "mine/s.c": prints_value('#include "a.h"\n#include <b.h>\n#define VALUE A + B + @'),
    "mine/a.h": "#define A @",
    "library/b.h": "#define B @",
}
PYTHON_FILES = {"mine/s.py": "import part\nprint(part.N + @)", "mine/part.py": "N = @"}


@needs("gcc")
@short_and_long(random_steps=(1, 24))
def test_edits_that_keep_a_files_size_and_time_are_all_noticed(
    own_cache, tmp_path, random_steps
):
    workspace("reference: reference.py", ONE_GENERATED_CASE)
    templates = JURY_FILES | C_FILES | PYTHON_FILES
    numbers = dict.fromkeys(templates, 0)
    write(".", {name: text.replace("@", "0") for name, text in templates.items()})

    def flip(name):
        before = os.stat(name)
        numbers[name] = 1 - numbers[name]
        write(".", {name: templates[name].replace("@", str(numbers[name]))})
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))

    def total(names):
        return sum(numbers[name] for name in names)

    def assert_current(cache=own_cache):
        env = {"CPATH": f"{Path.cwd()}/library", "JUDGE_CACHE": str(cache)}
        outcome = judge("check", "p", "mine/s.c", "mine/s.py", env=env)
        messages = [
            result["cases"][0]["message"] for result in outcome.report["results"]
        ]
        answer = 100 + total(JURY_FILES)
        assert messages == [
            f"line 1: expected '{answer}', got '{total(own_files)}'"
            for own_files in (C_FILES, PYTHON_FILES)
        ]

    assert_current()
    # Each program has one of its files edited at a time, so no edit can mask another.
    for edits in zip_longest(JURY_FILES, C_FILES, PYTHON_FILES):
        for name in filter(None, edits):
            flip(name)
        assert_current()
    # Back to texts that the cache has seen.
    for name in templates:
        flip(name)
    assert_current()
    rng = random.Random(0)
    for step in range(random_steps):
        for name in rng.sample(list(templates), rng.randint(1, 3)):
            flip(name)
        assert_current()
        assert_current(tmp_path / f"empty-{step}")


def test_an_edit_to_a_library_of_the_accepted_solution_that_gives_the_answers():
    workspace(
        tests=ONE_CASE.replace(", answer: 3", ""),
        contestant__p__accepted__a_py="import value\nprint(value.V)",
    )
    env = {"PYTHONPATH": f"{Path.cwd()}/library"}
    edited = {"library/value.py": "V = {}"}
    assert_verdicts_follow_edits(edited, [program(PRINTS_THREE, "s.sh")], env=env)
