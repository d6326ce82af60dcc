"""Each kind of fault that contestants make is put into each language."""

import subprocess

import pytest

from harness.harden.faults.fault import FaultKind, diff_of
from harness.harden.faults.syntax import Dialect
from harness.harden.parsed_source import ParsedSource
from tests.support import needs

IN_PYTHON = """\
import sys
def depth(n):
    return 0 if n == 0 else 1 + depth(n // 2)
for _ in range(int(input())):
    n = int(input())  # n < 9
    grid = [[0] * 9 for _ in range(9)]
    total = 0
    for i in range(n):
        for j in range(n):
            if i < j and n != 7:
                total += grid[i][j] * n
    assert total >= 0
    print("total", total, file=sys.stderr)
    print(max(total, depth(n)))
    sys.stdout.flush()
"""
IN_C = """\
#include <stdio.h>
int grid[9][9];
int depth(int n) { return n == 0 ? 0 : 1 + depth(n / 2); }
int main(void) {
    int n;  // n < 9
    long long total;
    while (scanf("%d", &n) == 1) {
        total = 0;
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                if (i < j && n != 7)
                    total += grid[i][j] + i;
        fprintf(stderr, "%d", n + 1);
        printf("%lld\\n", total + depth(n));
        fflush(stdout);
    }
}
"""
IN_CPP = """\
#include <iostream>
int grid[9][9];
int depth(int n) { return n == 0 ? 0 : 1 + depth(n / 2); }
int main() {
    int n;  // n < 9
    while (std::cin >> n) {
        long long total = 0;
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                if (i < j && n != 7)
                    total += grid[i][j] + i;
        std::cerr << n + 1;
        std::cout << total + depth(n) << std::endl;
    }
}
"""
IN_JAVA = """\
public class Main {
    static int depth(int n) { return n == 0 ? 0 : 1 + depth(n / 2); }
    public static void main(String[] args) {
        java.util.Scanner in = new java.util.Scanner(System.in);
        while (in.hasNextInt()) {
            int n = in.nextInt();  // n < 9
            int[][] grid = new int[9][9];
            long total = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++)
                    if (i < j && n != 7)
                        total += grid[i][j] + i;
            System.err.println(n + 1);
            System.out.println(total + depth(n));
            System.out.flush();
        }
    }
}
"""
SOURCES = {
    Dialect.PYTHON: IN_PYTHON,
    Dialect.C: IN_C,
    Dialect.CPP: IN_CPP,
    Dialect.JAVA: IN_JAVA,
}
# What some diff shows; where the languages differ, in Python, C, C++ and Java.
EXPECTED = [
    (FaultKind.BOUND, ("range(n + 1)", "j <= n", "j <= n", "j <= n")),
    (FaultKind.COMPARISON, "i > j"),
    (FaultKind.TIE, "i <= j"),
    (FaultKind.STATEMENT, ("pass", ";", ";", ";")),
    (FaultKind.BRANCH, ("if False:", "if (0)", "if (false)", "if (false)")),
    (FaultKind.CONDITION, ("if i < j:", "if (i < j)", "if (i < j)", "if (i < j)")),
    (
        FaultKind.RESET,
        (
            'total = locals().get("total", 0)',
            ";",
            "static long long total",
            "kept(new int[9][9])",
        ),
    ),
    (FaultKind.SWAP, "grid[j][i]"),
    (FaultKind.NARROW, ("judge_bits(3, total)", "int total", "int total", "int total")),
    (FaultKind.ARRAY, ("[0] * (9 - 1)", "grid[8][9]", "grid[8][9]", "new int[8][9]")),
    (
        FaultKind.LOOP,
        ("judge_first(3, range(n))", *["/* stops after turn 3 */ for (int i"] * 3),
    ),
    (FaultKind.DEPTH, ("judge_depth(3, depth)", *["/* crashes past depth 3 */"] * 3)),
    (FaultKind.FLUSH, ("pass", ";", "<< '\\n'", ";")),
]


def faults_of(parsed):
    return [*parsed.faults(), *(bound.filled(3) for bound in parsed.bounds)]


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("dialect", Dialect)
def test_every_kind_is_made_and_what_cannot_matter_is_left_alone(dialect, ending):
    source = SOURCES[dialect].replace("\n", ending).encode()
    made = [
        (fault, diff_of(source, fault))
        for fault in faults_of(ParsedSource(source, dialect))
    ]
    for kind, texts in EXPECTED:
        text = texts if isinstance(texts, str) else texts[list(Dialect).index(dialect)]
        assert any(fault.kind is kind and text in diff.after for fault, diff in made), (
            kind,
            text,
        )
    for _, diff in made:
        assert (
            diff.before
            == SOURCES[dialect].split("\n")[diff.line - 1].strip()
            != diff.after
        )
        assert not any(word in diff.before for word in ("err", "assert"))


@pytest.mark.parametrize(
    ("statement", "mutated"),
    [
        ('if (scanf("%d", &n) != 1) return 1;', False),
        ('if (scanf("%d", &n) != 1 || n == 0) return 0;', True),
        ("return puts(s) < 0;", False),
        ("return n < 0;", True),
        ("return i < n ? ' ' : '\\n';", False),
        ("return i < n ? ' ' : '#';", True),
    ],
)
def test_idioms_that_decide_nothing_are_left_alone(statement, mutated):
    assert (
        bool(
            ParsedSource(b"int main() { %s }" % statement.encode(), Dialect.C).faults()
        )
        == mutated
    )


def test_the_entries_of_a_long_table_are_left_alone():
    def faults(entries):
        return ParsedSource(
            b"char table[] = {%s};" % (b"7, " * entries), Dialect.C
        ).faults()

    assert (len(faults(64)), len(faults(65))) == (128, 0)


@needs("gcc")
def test_a_fault_in_a_shared_build_does_what_it_does_alone(tmp_path):
    def built(name, source):
        subprocess.run(
            ["gcc", "-w", "-xc", "-o", tmp_path / name, "-"], input=source, check=True
        )
        return tmp_path / name

    def printed(program, number=0):
        env = {"JUDGE_MUTANT": str(number)}
        done = subprocess.run([program], input=b"8 7 5", capture_output=True, env=env)
        return done.returncode, done.stdout

    parsed = ParsedSource(IN_C.encode(), Dialect.C)
    kinds = (FaultKind.BRANCH, FaultKind.TIE, FaultKind.LOOP, FaultKind.DEPTH)
    faults = [
        [fault for fault in faults_of(parsed) if fault.kind is kind][-1]
        for kind in kinds
    ]
    schema = built("schema", parsed.schema_text(faults))
    right = printed(built("right", parsed.source))
    assert printed(schema) == right
    for number, fault in enumerate(faults, 1):
        assert (
            printed(schema, number)
            == printed(built("alone", parsed.mutant_text(fault)))
            != right
        )
