"""The languages beyond C and Python, and how a source's language is chosen."""

import os
import shutil

import pytest

from harness.build import languages
from harness.errors import UsageError
from tests.support import (
    ADDER,
    check,
    interactive,
    judge,
    needs,
    needs_landlock,
    program,
    workspace,
    write,
)
from tests.support.batch import batch, verdicts

# Each doubles a number by deep recursion, and flushes only if that number is 1. It crashes in line 2 if it is 0.
# Given 3, those in Go and Ruby leave the flush to a timer.
DOUBLERS = {
    "s.py": (
        "pypy3",
        "sys.stdout.flush()",
        """
        #!/usr/bin/env pypy3
        import sys; n = int(sys.stdin.readline()); 1 // n; sys.setrecursionlimit(10**6); import __pypy__
        def depth(k): return depth(k - 1) + 1 if k else 0
        print(2 * n + depth(50000) - 50000, flush=n == 1); sys.stdin.readline()
        """,
    ),
    "a_test.go": (  # Go would take this name for that of a test
        "go",
        "bufio.Writer",
        """
        package main; import ("bufio"; "fmt"; "os"; "time")
        func main() { var n int; fmt.Scan(&n); w := bufio.NewWriter(os.Stdout); fmt.Fprintln(w, 2*n*n/n+depth(1e6)-1e6)
            if n == 3 { time.AfterFunc(time.Second/3, func() { w.Flush() }) }
            if n == 1 { w.Flush() }; timed := n == 3; fmt.Scanln(); fmt.Scan(&n); if !timed { w.Flush() } }
        func depth(k int) int { if k == 0 { return 0 }; return depth(k-1) + 1 }
        """,
    ),
    "s.kt": (
        "kotlinc",
        "in Kotlin",
        """
        fun main() { val n = readLine()!!.toInt(); val w = java.io.PrintWriter(System.out)
            w.println(2 * n * n / n + depth(500000) - 500000); if (n == 1) w.flush(); readLine(); w.flush() }
        fun depth(k: Int): Int = if (k == 0) 0 else depth(k - 1) + 1
        """,
    ),
    "s.cs": (
        "mcs",
        "in C#",
        """
        using System; class P { static void Main() { var w = new System.IO.StreamWriter(Console.OpenStandardOutput());
            int n = int.Parse(Console.ReadLine()); w.WriteLine(2 * n * n / n + Depth(1000000) - 1000000);
            if (n == 1) w.Flush(); Console.ReadLine(); w.Flush(); }
            static int Depth(int k) { return k == 0 ? 0 : Depth(k - 1) + 1; } }
        """,
    ),
    "s.rb": (
        "ruby",
        "$stdout.flush",
        """
        def depth(k) k == 0 ? 0 : depth(k - 1) + 1 end
        n = gets.to_i; puts 2 * n * n / n + depth(300000) - 300000; $stdout.flush if n == 1
        Thread.new { sleep 0.3; $stdout.flush } if n == 3; gets
        """,
    ),
    "s.hs": (
        "ghc",
        "hFlush stdout",
        """
        import System.IO; import Control.Monad
        main = do { n <- readLn; when (n == 0) (error "zero"); print (2 * n + depth 1000000 - 1000000)
                  ; when (n == 1) (hFlush stdout); isEOF }
        depth :: Int -> Int
        depth k = if k == 0 then 0 else depth (k - 1) + 1
        """,
    ),
    "s.pas": (
        "fpc",
        "Flush(Output)",
        """
        function d(k: longint): longint; begin if k = 0 then d := 0 else d := d(k - 1) + 1 end; var n: longint;
        begin readln(n); writeln(2 * n * n div n + d(1000000) - 1000000); if n = 1 then flush(output); readln end.
        """,
    ),
}
ASKER = """
from harness.kit import Jury
import sys
jury, n = Jury(), int(open(sys.argv[1]).read())
jury.send(n)
if jury.output.token("the double") != str(2 * n):
    jury.reject("not the double")
jury.send("bye")
jury.accept()
"""
THREE_CASES = "groups:\n  - name: g\n    cases:\n" + "".join(
    f"      - {{name: n{n}, input: {n}}}\n" for n in (1, 2, 0)
)
KNOW_LINES_ONLY_UNDER_DEBUG = (".cs", ".pas")


@pytest.mark.parametrize("debug", [False, True])
def test_each_language_talks_recurses_deeply_and_is_told_of_its_flush_and_its_crash(
    debug,
):
    sources = {
        name: text
        for name, (tool, _, text) in DOUBLERS.items()
        if shutil.which(tool) and name.endswith(KNOW_LINES_ONLY_UNDER_DEBUG) == debug
    }
    if not sources:
        pytest.skip("needs one of the further languages")
    interactive(ASKER, tests=THREE_CASES)
    write(".", sources)
    options = ["--debug"] if debug else []
    results = judge("check", "p", *sources, *options).by_solution
    for name in sources:
        _, advice, _ = DOUBLERS[name]
        cases = results[name]["cases"]
        assert [case["verdict"] for case in cases] == ["AC", "ILE", "RE"], name
        _, held_back, crashed = cases
        assert advice in held_back["message"]
        assert f" at {name}:2" in crashed["message"]


def test_a_timer_of_the_programs_own_is_no_deadlock():
    names = [name for name in ("a_test.go", "s.rb") if shutil.which(DOUBLERS[name][0])]
    if not names:
        pytest.skip("needs go or ruby")
    interactive(ASKER, "time: 10", "groups: [{name: g, cases: [{name: c, input: 3}]}]")
    write(".", {name: DOUBLERS[name][2] for name in names})
    results = judge("check", "p", *names).by_solution
    assert [results[name]["verdict"] for name in names] == ["AC"] * len(names)


def test_a_compile_error_names_the_users_file():
    workspace()
    names = [name for name, (tool, _, _) in DOUBLERS.items() if shutil.which(tool)]
    names = [name for name in names if name != "s.kt"]  # its compiler is very slow
    if not names:
        pytest.skip("needs one of the further languages")
    write(".", dict.fromkeys(names, "telltale ) ("))
    write(".", {"s.py": "#!/usr/bin/pypy3\ntelltale ) ("})
    results = judge("check", "p", *names).by_solution
    for name in names:
        assert results[name]["verdict"] == "CE"
        assert results[name]["message"].startswith((name, f'File "{name}"'))


@needs("g++")
def test_language_chooses_for_a_file_of_any_name():
    workspace()
    names = ["sol.txt", "sol", "sol.py"]
    text = '#include "three.h"\nextern "C" int puts(const char*); int main() { puts(THREE); }'
    write(".", {"three.h": '#define THREE "3"'} | dict.fromkeys(names, text))
    assert judge("check", "p", *names, "--language", "C++").status == 0
    write(".", dict.fromkeys(names, "oops"))
    for language in ("cpp", ".cc"):
        results = judge("check", "p", *names, "--language", language).by_solution
        for name in names:
            assert results[name]["message"].startswith(f"{name}:1:")


@pytest.mark.parametrize("name", ["cpp", "C++", ".cc", "g++", "CPP", "GNU C++17"])
def test_the_names_of_a_language(name, bundled_languages):
    assert languages.named(name, bundled_languages).name == "cpp"


@needs("g++")
def test_a_name_with_a_standard_gets_that_standard():
    source = 'extern "C" int printf(const char*, ...); int main() { printf("%ld", __cplusplus); }'
    problem = {"tests": [{"input": "", "answer": "201703"}]}
    batch(
        {
            "id": name,
            "problem": problem,
            "solution": {"language": name, "source": source},
        }
        for name in ("c++17", "c++14")
    )
    assert verdicts() == {"c++17": "AC", "c++14": "WA"}


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("pyhton", "did you mean 'python"),
        ("c++18", "no language 'c++18'"),
        ("zzz", "haskell, pascal"),
    ],
)
def test_a_wrong_name_of_a_language_gets_advice(name, advice, bundled_languages):
    with pytest.raises(UsageError) as raised:
        languages.named(name, bundled_languages)
    assert advice in str(raised.value)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("s.py", ["--language", "pyhton"], "did you mean 'python"),
        ("s.py", ["--language", "zzz"], "haskell, pascal"),
        ("s.lua", [], "--language NAME, or give the command that runs it after --"),
        ("s", [], "-- COMMAND"),
    ],
)
def test_an_unknown_language_says_what_to_do(name, options, words):
    workspace()
    outcome = check(ADDER, *options, name=name)
    assert outcome.status == 2
    assert words in outcome.prose


def test_without_pypy_a_jury_program_falls_back_and_a_solution_does_not():
    workspace("reference: r.py", "groups: [{name: g, cases: [{name: c, input: 1 2}]}]")
    program(f"#!/usr/bin/env pypy3\n{ADDER}", "r.py")
    nothing = {"PATH": os.getcwd()}
    assert check(ADDER, env=nothing).verdict == "AC"
    program(f"#!/usr/bin/env pypy3\n{ADDER}", "mine.py")
    assert "--language python3" in judge("check", "p", "mine.py", env=nothing).prose
    assert (
        judge("check", "p", "mine.py", "--language", "python", env=nothing).verdict
        == "AC"
    )


def with_cached_language(script):
    workspace()
    write(".", {"compile": f"#!/bin/sh\n{script}\n"})
    with open("config.yaml", "a") as config:
        entry = f"extensions: [.odd], build: '{os.getcwd()}/compile {{cache}} {{flags}}', run: 'cat {{out}}/answer'"
        config.write(f"languages:\n  odd: {{{entry}}}\n")


def test_builds_share_a_cache_unless_their_flags_differ_and_it_is_pruned(own_cache):
    with_cached_language(
        'echo x >> "$1/count"; expr 1 + $(wc -l < "$1/count") > answer'
    )
    assert [check(text, name="s.odd").verdict for text in "ab"] == ["WA", "AC"]
    assert check("c", "--flags", "-x", name="s.odd").case["output"] == "2"
    assert "compilers' own caches" in judge("cache").out
    judge("cache", "--clear")
    assert not os.listdir(own_cache / "shared")


def test_a_damaged_cache_is_no_compile_error(own_cache):
    with_cached_language(
        '[ -e "$1/junk" ] && echo "$1/junk is damaged" && exit 1; echo 3 > answer'
    )
    check("a", name="s.odd")
    (next((own_cache / "shared").iterdir()) / "junk").touch()
    assert check("b", name="s.odd").verdict == "AC"


@needs_landlock
def test_a_build_script_cannot_write_a_compilers_cache(own_cache):
    with_cached_language("echo 3 > answer")
    check("a", name="s.odd")
    (shared,) = (own_cache / "shared").iterdir()
    write(
        "folder",
        {"build": f"#!/bin/sh\ntouch {shared}/mark\ntrue", "run": "#!/bin/sh\necho 3"},
    )
    assert judge("check", "p", "folder").verdict == "AC"
    assert not os.listdir(shared)


@needs_landlock
@pytest.mark.parametrize("by_variable", [True, False])
def test_a_personal_library_is_named_and_then_works(by_variable, tmp_path):
    workspace()
    modules = {"mine.py": "from more import THREE", "more.py": "THREE = 3"}
    library = write(tmp_path / "library", modules)
    env = {"HOME": str(tmp_path)}
    openings = [
        f"sys.path.append('{library}')",
        "sys.path.append('../library')",
        "sys.path.append(\n    os.path.expanduser('~/library')\n)",
        "sys.path.append(os.path.expanduser('~/library'))",
        "sys.path.append(os.path.join(os.path.dirname(__file__), '..', 'library'))",
    ]
    if by_variable:
        env = {"PYTHONPATH": "../library"}
        openings = [""]
    solutions = {
        f"s{index}.py": f"import os, sys\n{opening}\nimport mine\nprint(mine.THREE)"
        for index, opening in enumerate(openings)
    }
    write(".", solutions)
    results = judge("check", "p", *solutions, env=env).by_solution
    for name in solutions:
        assert f"--allow-read {library}" in results[name]["message"]
    allowed = judge("check", "p", *solutions, "--allow-read", "../library", env=env)
    assert allowed.status == 0, allowed.out


@needs_landlock
def test_a_relative_path_does_not_open_the_jurys_code():
    workspace(contestant__p__accepted__best_py="print(3)")
    assert (
        check(
            "import sys\nsys.path.append('contestant/p/accepted')\nimport best"
        ).verdict
        == "RE"
    )
