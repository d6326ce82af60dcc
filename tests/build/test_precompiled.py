"""Builds are made quicker, and give what they would have given anyway."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.build.builder import BUILDS_WORTH_PRECOMPILING
from harness.build.plan import make_plan
from harness.build.precompiled import shortcut_for
from harness.build.read_policy import ReadPolicy
from harness.model.programs import Language, Source
from tests.support import (
    PATIENCE_S,
    TRACED,
    judge,
    needs,
    program,
    short_and_long,
    wait_until,
    workspace,
    write,
)

ADDS = "using namespace std;\nint main() { long a, b; cin >> a >> b; cout << a + b << endl; }\n"
ALL = "#include <bits/stdc++.h>\n"
JAVA = """public class A { public static void main(String[] words) {
    var in = new java.util.Scanner(System.in); System.out.println(in.nextInt() + in.nextInt()); } }
"""


def shortcut(text, *flags, for_jury=False):
    build = ("g++", "-o", "{out}/program", "{sources}", "{flags}")
    language = Language(
        name="cpp", extensions=(".cpp",), run=("{out}/program",), build=build
    )
    return shortcut_for(
        make_plan(
            Source(str(program(text, "a.cpp")), flags=flags), [language], ReadPolicy()
        ),
        for_jury,
    )


@needs("g++")
@pytest.mark.parametrize(
    ("before", "flags", "precompiled"),
    [
        ("", (), True),
        ("// me\r\n/* a\n * b */\n\n", ("-DLOCAL", "-lm"), True),
        ("#define _GLIBCXX_DEBUG\n", (), False),
        ('#pragma GCC optimize("O3")\n', (), False),
        ("#if 0\n", (), False),
        ("// goes on \\\n", (), False),
        ("/* a */ int x; /* b */\n", (), False),
        ("", ("-include", "cassert"), False),
    ],
)
def test_the_header_is_precompiled_only_where_nothing_comes_before_it(
    before, flags, precompiled
):
    assert bool(shortcut(before + ALL + ADDS, *flags).artifact) == precompiled


@needs("g++")
def test_each_set_of_flags_has_its_own_header():
    recipes = {
        shortcut(ALL, *flags).artifact.plan.recipe
        for flags in ([], ["-DLOCAL"], ["-std=c++17"], ["-lm"])
    }
    assert len(recipes) == 3


@needs("g++")
def test_only_a_jury_program_with_testlib_is_built_as_a_whole():
    assert shortcut('#include "testlib.h"\n', for_jury=True).flags == (
        "-fwhole-program",
    )
    assert (
        shortcut('#include "testlib.h"\n').flags
        == shortcut(ADDS, for_jury=True).flags
        == ()
    )


def check(text, name):
    return judge("check", "p", program(text, name), env=TRACED)


# The IOI's header differs from the usual one only in a function that a program need not call.
IOI_HEADER = """
#include <cstdio>
void help() { puts("<input-file> <answer-file> <output-file>"); }
void leave(int argc, double score) { argc > 4 ? puts("See file to check exit message") : printf("%g\\n", score); }
"""
IOI_CHECKER = """
#include "../lib/testlib.h"
int main(int argc, char** argv) { leave(argc, fgetc(fopen(argv[3], "r")) == '2' ? 0.25 : 0); }
"""


@needs("g++")
def test_the_iois_header_is_known_though_the_build_drops_its_mark():
    files = {"lib/testlib.h": IOI_HEADER, "jury/c.cpp": IOI_CHECKER}
    workspace("checker: {program: jury/c.cpp, convention: testlib}", **files)
    outcome = check("print(2)", "a.py")
    assert ("-fwhole-program" in outcome.err, outcome.result["score"]) == (True, 25)


def aid_in(cache, name):
    """Waits for a finished entry that has a file of this name, and returns the file."""

    def find():
        paths = (seal.parent / name for seal in cache.glob("entries/*/.seal"))
        return next(filter(Path.exists, paths), None)

    return wait_until(find, PATIENCE_S)


# It prints 3 if its line, its counter and its late macro are as they should be.
SENSITIVE = """#define int long long
signed main() { std::cout << __LINE__ + __COUNTER__ + sizeof(int) - 8; }
"""


# The header is several times as quick to compile under the old standard.
@needs("g++")
@short_and_long(flags=(["-std=gnu++98"], []))
def test_a_precompiled_header_changes_no_result(own_cache, flags):
    def check_all(*names):
        options = [f"--flags={flag}" for flag in flags]
        outcome = judge("check", "p", *names, *options, env=TRACED)
        return outcome.by_solution, outcome.err

    workspace()
    program(ALL + "int y1;\n" + ADDS.replace("a + b", "a + c"), "faulty.cpp")
    program(ALL + SENSITIVE + ALL, "twice.cpp")
    without, trace = check_all("faulty.cpp", "twice.cpp")
    assert (without["faulty.cpp"]["verdict"], "/src/include" in trace) == ("CE", False)
    header = aid_in(own_cache, "src/include/bits/stdc++.h.gch")

    program(ALL + SENSITIVE + ALL + "// edited", "twice.cpp")
    # Such a message names the headers by which the compiler came to a template.
    program(
        ALL + ADDS + "void f(list<int> l) { sort(l.begin(), l.end()); }", "deep.cpp"
    )
    results, trace = check_all("faulty.cpp", "twice.cpp", "deep.cpp")
    assert str(header.parents[1]) in trace
    assert results["faulty.cpp"]["message"] == without["faulty.cpp"]["message"]
    assert results["twice.cpp"]["verdict"] == "AC"
    plain, quick = (
        path.read_bytes() for path in own_cache.glob("entries/*/out/program")
    )
    assert plain == quick
    deep = results["deep.cpp"]
    assert (deep["verdict"], str(own_cache) in deep["message"]) == ("CE", False)

    # GCC passes over a header that it cannot use without a word. -H marks a used one.
    usual = ["-O2", "-std=gnu++20", "-DONLINE_JUDGE", "-pthread"]
    command = ["g++", "-I", header.parents[1], *usual, *flags]
    command += ["-fsyntax-only", "-H", "twice.cpp"]
    listing = subprocess.run(command, capture_output=True, text=True).stderr
    assert listing.startswith(f"! {header}")
    judge("cache", "--clear")
    assert not header.exists()


# It stands for the real header, which takes seconds to compile.
SMALL_HEADER = 'extern "C" int printf(const char*, ...);\nextern "C" double y1(double);'
AFTER_THE_HEADER = {
    "right.cpp": ('int main() { printf("3"); }', "AC"),
    "line_numbers.cpp": ('int main() { printf("%d%d", __LINE__, __COUNTER__); }', "WA"),
    "late_macro.cpp": (
        '#define int long long\nsigned main() { printf("%zu", sizeof(int) - 5); }',
        "AC",
    ),
    "broken.cpp": ("int main() { return missing; }", "CE"),
    "clash.cpp": ('int y1;\nint main() { printf("3"); }', "CE"),
}


@needs("g++")
@short_and_long(headers=({"bits/stdc++.h": SMALL_HEADER}, {}))
def test_enough_builds_wait_for_the_header_and_give_what_plain_ones_give(
    tmp_path, headers
):
    assert len(AFTER_THE_HEADER) >= BUILDS_WORTH_PRECOMPILING
    workspace()
    search_path = write(tmp_path / "headers", {"other.h": ""} | headers)
    for name, (body, _) in AFTER_THE_HEADER.items():
        program(ALL + body, name)

    def check_all(cache, **env):
        env |= TRACED | {"CPATH": str(search_path), "JUDGE_CACHE": str(cache)}
        outcome = judge("check", "p", *AFTER_THE_HEADER, "--jobs", 1, env=env)
        results = outcome.report["results"]
        found = [(result["verdict"], result["message"]) for result in results]
        return found, "/src/include'" in outcome.err

    plain, plain_used = check_all(tmp_path / "plain", JUDGE_DISABLE="build-shortcuts")
    quick, quick_used = check_all(tmp_path / "quick")
    assert (plain_used, quick_used) == (False, True)
    assert quick == plain
    assert [verdict for verdict, _ in quick] == [
        verdict for _, verdict in AFTER_THE_HEADER.values()
    ]


@needs("javac")
def test_javac_gets_an_archive_of_its_classes_and_a_damaged_one_is_not_used(own_cache):
    workspace("limits: {time: 10}")
    assert check(JAVA, "A.java").verdict == "AC"
    archive = aid_in(own_cache, "out/javac.jsa")
    again = check(JAVA + "// edited", "A.java")
    assert (again.verdict, str(archive) in again.err) == ("AC", True)
    archive.chmod(0o644)
    archive.write_bytes(b"junk")
    damaged = check(JAVA + "// edited again", "A.java")
    assert (damaged.verdict, bool(re.search("SharedArchiveFile", damaged.err))) == (
        "AC",
        False,
    )
    wait_until(
        lambda: Path(archive).exists() and archive.stat().st_size > 4, PATIENCE_S
    )
