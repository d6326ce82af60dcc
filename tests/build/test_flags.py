"""--flags, --debug and ONLINE_JUDGE."""

import pytest

from tests.support import ADDER, check, judge, needs, workspace, write

TEMPLATES = {
    "s.c": '#include <stdio.h>\nint main() {\n#if defined ONLINE_JUDGE || defined LOCAL\nputs("3");\n#endif\n}',
    "s.java": (
        'class S { public static void main(String[] x) { if (System.getProperty("ONLINE_JUDGE") != null'
        ' || System.getProperty("LOCAL") != null) System.out.println(3); } }'
    ),
}
EARLIER_C = "{extensions: [.c], build: 'gcc -O2 -std=gnu11 -pthread -o {out}/program {sources} -lm', run: '{out}/program'}"
OVERRUN = "#include <stdlib.h>\nint main() {\n  volatile int *volatile p = malloc(4);\n  p[1] = 0;\n}"


def with_language(name, entry):
    workspace()
    with open("config.yaml", "a") as config:
        config.write(f"languages:\n  {name}: {entry}\n")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("s.c", marks=needs("gcc")),
        pytest.param("s.java", marks=needs("javac")),
    ],
)
def test_online_judge_is_defined_until_a_flag_undoes_it(name):
    workspace()
    choices = (
        ["--debug"],
        ["--flags", "-UONLINE_JUDGE"],
        ["--flags", "-UONLINE_JUDGE -DLOCAL"],
    )
    assert [
        check(TEMPLATES[name], *options, name=name).verdict for options in choices
    ] == ["AC", "WA", "AC"]


@needs("gcc")
@pytest.mark.parametrize(
    "flag",
    ["-I../library", "-I ../library", "-I{library}", "-include ../library/three.h"],
)
def test_flags_win_and_may_name_a_library(flag, tmp_path):
    workspace()
    library = write(tmp_path / "library", {"three.h": "#define THREE 3"})
    text = "#include <three.h>\n" * flag.startswith("-I") + (
        "#include <stdio.h>\n#if __STDC_VERSION__ != 199901 || defined __OPTIMIZE__\n#error\n#endif\n"
        'int main() { printf("%d", THREE); }'
    )
    options = ("--flags", f"-std=c99 -O0 {flag.format(library=library)}")
    assert check(text, *options, name="s.c").verdict == "AC"
    write(library, {"three.h": "#define THREE 4"})
    assert check(text, *options, name="s.c").verdict == "WA"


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
def test_an_entry_that_an_earlier_init_copied_is_the_current_one():
    with_language("c", EARLIER_C)
    assert check(TEMPLATES["s.c"], name="s.c").verdict == "AC"


@needs("gcc")
def test_a_changed_entry_is_kept_and_still_takes_flags_and_debug():
    with_language("c", EARLIER_C.replace("-O2", "-O3"))
    assert check(TEMPLATES["s.c"], name="s.c").verdict == "WA"
    assert check(TEMPLATES["s.c"], "--flags", "-DLOCAL", name="s.c").verdict == "AC"
    assert check(OVERRUN, "--debug", name="s.c").message.startswith(
        "heap-buffer-overflow at s.c:4"
    )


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
def test_java_asserts_only_under_debug_and_is_named_as_the_user_named_it():
    workspace()
    text = "public class Main { public static void main(String[] x) {\n  assert false;\n  x[0] = null; } }"
    assert check(text, name="s.java").message.startswith(
        "ArrayIndexOutOfBoundsException at s.java:3"
    )
    assert check(text, "--debug", name="s.java").message.startswith(
        "AssertionError at s.java:2"
    )


def test_a_python_crash_leads_with_the_users_innermost_line():
    workspace()
    message = check(
        "import json\ndef read():\n    return json.loads('x')\nread()"
    ).message
    assert message.startswith("JSONDecodeError at solution.py:3: Expecting value")
    assert message.endswith("exited with status 1")
