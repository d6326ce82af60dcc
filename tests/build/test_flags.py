"""--flags, --debug and ONLINE_JUDGE."""

from pathlib import Path

import pytest

from harness.build.flags import apply_flags
from harness.build.languages import named
from tests.support import ADDER, check, judge, needs, workspace, write

NEEDS_MACRO = """
    int puts(const char*);
    int main() {
    #if defined ONLINE_JUDGE || defined LOCAL
        puts("3");
    #endif
    }
    """
OWN_C = "{extensions: [.c], build: 'gcc -O3 -std=gnu11 -pthread -o {out}/program {sources} -lm', run: '{out}/program'}"
OVERRUN = "#include <stdlib.h>\nint main() {\n  volatile int *volatile p = malloc(4);\n  p[1] = 0;\n}"


def with_language(name, entry):
    workspace()
    with open("config.yaml", "a") as config:
        config.write(f"languages:\n  {name}: {entry}\n")


@needs("gcc")
def test_online_judge_is_defined_until_a_flag_undoes_it():
    workspace()
    choices = (
        [],
        ["--debug"],
        ["--flags", "-UONLINE_JUDGE"],
        ["--flags", "-UONLINE_JUDGE -DLOCAL"],
    )
    verdicts = [check(NEEDS_MACRO, *options, name="s.c").verdict for options in choices]
    assert verdicts == ["AC", "AC", "WA", "AC"]


@pytest.mark.parametrize("name", ["c", "cpp", "java", "kotlin", "csharp", "pascal"])
def test_each_way_to_define_online_judge_is_undone_but_not_by_debug(
    name, bundled_languages
):
    def definitions(*flags, debug=False):
        configured = apply_flags(named(name, bundled_languages), flags, debug)
        commands = (*configured.language.build, *configured.language.run)
        arguments = (*commands, *configured.flags, *configured.properties)
        return sum("ONLINE_JUDGE" in argument for argument in arguments)

    assert definitions() == definitions(debug=True) == 1
    assert definitions("-UONLINE_JUDGE") == 0
    assert definitions("-DONLINE_JUDGE", "-UONLINE_JUDGE") == 0
    assert definitions("-UONLINE_JUDGE", "-DONLINE_JUDGE") == 1


@needs("gcc")
def test_flags_win_and_may_name_a_library(tmp_path):
    workspace()
    headers = {
        "joined/a.h": "#define A {}",
        "spaced/b.h": "#define B {}",
        "absolute/c.h": "#define C {}",
        "forced/d.h": "#define D {}",
    }
    write(tmp_path, {name: line.format(0) for name, line in headers.items()})
    text = """
        #include <a.h>
        #include <b.h>
        #include <c.h>
        #if __STDC_VERSION__ != 199901 || defined __OPTIMIZE__
        #error
        #endif
        int printf(const char*, ...);
        int main() { printf("%d", 3 + A + B + C + D); }
        """
    paths = f"-I../joined -I ../spaced -I{tmp_path}/absolute -include ../forced/d.h"
    options = ("--flags", f"-std=c99 -O0 {paths}")
    assert check(text, *options, name="s.c").verdict == "AC"
    for total, (name, line) in enumerate(headers.items(), start=4):
        write(tmp_path, {name: line.format(1)})
        assert check(text, *options, name="s.c").case["output"] == str(total), name


@pytest.mark.parametrize(
    ("given", "passed_on"),
    [
        ("-I../library", "-I{library}"),
        ("-I ../library", "-I {library}"),
        ("-I{library}", "-I{library}"),
        ("-include ../library/a.h", "-include {library}/a.h"),
        ("-include cassert", "-include cassert"),
    ],
)
def test_the_paths_in_flags_are_made_absolute(
    given, passed_on, tmp_path, bundled_languages
):
    library = write(tmp_path / "library", {"a.h": ""})
    flags = tuple(given.format(library=library).split())
    configured = apply_flags(named("c", bundled_languages), flags, debug=False)
    assert " ".join(configured.flags) == passed_on.format(library=library)


@needs("rustc")
def test_rust_takes_a_second_edition_and_checks_overflow():
    workspace()
    text = 'fn main() {\n  let async = std::env::args().count() as u8;\n  println!("{}", async + 255);\n}'
    outcome = check(text, "--debug", "--flags", "--edition 2015", name="s.rs")
    assert outcome.message.startswith("panic at s.rs:3: attempt to add with overflow")


def test_flags_without_a_compiler_are_refused():
    with_language("odd", "{extensions: [.odd], build: 'true', run: 'echo 3'}")
    write(
        ".",
        {
            "s.py": ADDER,
            "tool": "#!/bin/sh\necho 3",
            "folder/run": "echo 3",
            "s.odd": "x",
        },
    )
    for name, words in (
        ("s.py", "no compiler"),
        ("tool", "no compiler"),
        ("folder", "no compiler"),
        ("s.odd", "{flags}"),
    ):
        outcome = judge("check", "p", name, "--flags", "-DLOCAL")
        assert (outcome.status, words in outcome.prose) == (2, True)


@needs("gcc")
def test_a_changed_entry_is_kept_and_still_takes_flags_and_debug():
    with_language("c", OWN_C.replace("-O3", "-O3 -UONLINE_JUDGE"))
    assert check(NEEDS_MACRO, name="s.c").verdict == "WA"
    needs_flag = f"#ifdef LOCAL\n{OVERRUN}\n#endif"
    outcome = check(needs_flag, "--flags", "-DLOCAL", "--debug", name="s.c")
    assert outcome.message.startswith("heap-buffer-overflow at s.c:5")


FAULTS = """
#include <cassert>
#include <cstdio>
#include <vector>
int down(int n) { volatile char room[1 << 16]; room[0] = 1; return down(n + 1) + room[0]; }
int main() { int k, zero; std::scanf("%d %d", &k, &zero); std::vector<int> v(3);
  if (k == 6) v.data()[3] = 1;
  if (k == 7) v[5] = 1;
  assert(k != 8);
  if (k == 9) *(int*)(long)zero = 1;
  if (k == 10) std::printf("%d", k / zero);
  if (k == 11) v.at(5) = 1;
  if (k == 12) std::fprintf(stderr, "%d", k + 2147483647);
  if (k == 4) down(0);
  std::puts("3"); }
"""
CAUSES = {
    4: "stack-overflow",
    6: "heap-buffer-overflow",
    7: "out-of-range subscript",
    8: "failed assertion",
    9: "SIGSEGV",
    10: "SIGFPE",
    11: "uncaught std::out_of_range",
}


@needs("g++")
def test_debug_leads_with_the_cause_and_the_line():
    cases = "".join(
        f"      - {{name: k{k}, input: {k} 0, answer: 3}}\n" for k in (*CAUSES, 12)
    )
    workspace("limits: {memory: 32}", f"groups:\n  - name: g\n    cases:\n{cases}")
    *failed, passed = check(FAULTS, "--debug", name="s.cpp").result["cases"]
    for (line, cause), case in zip(CAUSES.items(), failed, strict=True):
        assert case["message"].startswith(f"{cause} at s.cpp:{line}")
        assert "Shadow byte" not in case["stderr"]
    assert "ERROR: AddressSanitizer: heap-buffer-overflow" in failed[1]["stderr"]
    assert passed["verdict"] == "AC"
    assert passed["warning"].startswith(
        "undefined behaviour at s.cpp:12: signed integer overflow"
    )


@needs("javac")
def test_java_has_properties_asserts_only_under_debug_and_keeps_its_files_name():
    workspace("limits: {time: 10}")
    text = """
        public class Main { public static void main(String[] x) {
            boolean online = System.getProperty("ONLINE_JUDGE") != null;
            if (!online && System.getProperty("LOCAL") == null) return;
            assert false : online;
            x[0] = null; } }
        """
    plain = check(text, name="s.java")
    assert plain.message.startswith("ArrayIndexOutOfBoundsException at s.java:5")
    online = check(text, "--debug", name="s.java")
    assert online.message.startswith("AssertionError at s.java:4: true")
    debugged = check(
        text, "--debug", "--flags", "-UONLINE_JUDGE -DLOCAL", name="s.java"
    )
    assert debugged.message.startswith("AssertionError at s.java:4: false")


def test_a_python_crash_leads_with_the_users_innermost_line():
    workspace()
    outcome = check("import json\ndef read():\n    return json.loads('x')\nread()")
    assert f'File "{Path.cwd()}/solution.py", line 3' in outcome.case["stderr"]
    message = outcome.message
    assert message.startswith("JSONDecodeError at solution.py:3: Expecting value")
    assert message.endswith("exited with status 1")
