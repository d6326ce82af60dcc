"""The commands, as data."""

from typing import NamedTuple


class Command(NamedTuple):
    """A command's handler, and the keys of its arguments in `arguments.ARGUMENTS`."""

    module: str
    handler: str
    summary: str
    arguments: tuple[str, ...]
    examples: tuple[str, ...]
    judges_at_once: bool = False  # so its workers start before its module is imported


_SANDBOX = ("--no-sandbox", "--allow-read", "--pass-env")
_RUNNING = ("--config", "--jobs", "--time-limit", "--memory-limit", *_SANDBOX, "--pty")
_BUILDING = ("--debug", "--flags", "--language")
_LOOSE_JURY = (
    "--checker",
    "--tolerance",
    "--files",
    "--brute",
    "--interactor",
    "--convention",
)
_LOOSE = (*_LOOSE_JURY, "--validator", "--tool", "--tool-accepts")
_GDB = ("--tests", "--input one", "--runs", *_LOOSE_JURY)
_JUDGING = (
    *("--group", "--case", "--seed", "--fail-fast", *_RUNNING),
    *("--json", "--junit", "--html", "--transcripts", "--verbose", "--show", "--keep"),
)

COMMANDS = {
    "run": Command(
        "judging",
        "run",
        "judge every contestant, and hold each to its expectation",
        ("problems", "--solution", "--tool-accepts", *_JUDGING, "--cluster"),
        ("run", "run colorgraph --html report.html", "run path/to/package.zip"),
        judges_at_once=True,
    ),
    "check": Command(
        "judging",
        "check",
        "score your own solutions, and explain the first failure",
        (
            "problem",
            "solutions",
            "--input one",
            "--watch",
            *_BUILDING,
            *_JUDGING,
            *_LOOSE,
            "--runs",
            "--cluster",
        ),
        (
            "check colorgraph ./a.out",
            "check fix-the-matrix mine.cpp --group samples",
            "check tile -- pypy3 mine.py",
        ),
        judges_at_once=True,
    ),
    "test": Command(
        "judging",
        "check",
        "judge a solution on the samples beside it, with no set-up",
        (
            "solutions",
            "--tests",
            *_LOOSE,
            "--runs",
            "--input one",
            "--watch",
            *_BUILDING,
            *_JUDGING,
        ),
        (
            "test sol.cpp",
            "test sol.cpp --debug --watch",
            "test sol.py --interactor 'local_testing_tool.py 0'",
            "test sol.py --tool testing_tool.py",
        ),
        judges_at_once=True,
    ),
    "list": Command(
        "workspace",
        "list_",
        "list the problems, or one problem's groups and cases",
        ("problem optional", "--group", "--case", "--config"),
        ("list", "list colorgraph --group cut"),
    ),
    "show": Command(
        "workspace",
        "show",
        "print a case's input, answer and origin, or the problem's statement",
        (
            "problem",
            "wanted",
            "--out cases",
            "--group",
            "--seed",
            "--config",
            "--jobs",
            *_SANDBOX,
        ),
        (
            "show colorgraph",
            "show colorgraph two-triangles-red",
            "show colorgraph --out cases",
        ),
    ),
    "init": Command(
        "workspace",
        "init",
        "copy the bundled workspace out for editing",
        ("folder",),
        ("init mine",),
    ),
    "new": Command(
        "workspace",
        "new",
        "add a small working problem to build on",
        ("name", "--interactive", "--config"),
        ("new knapsack", "new guess --interactive"),
    ),
    "add": Command(
        "authoring",
        "add",
        "validate a case and add it to tests.yaml",
        (
            "problem",
            "--name",
            "--input",
            "--generate",
            "--word-for-word",
            "--why",
            "--group into",
            "--force",
            "--dry-run",
            *_RUNNING,
        ),
        (
            "add colorgraph --name bowtie --input bowtie.txt --why 'a cut vertex'",
            "add colorgraph --name thin --generate 'planted_cut n=40 bridges=1'",
            "add mine --name sorted --generate 'gen -n 5 -sorted' --word-for-word",
        ),
    ),
    "stress": Command(
        "stress",
        "stress",
        "hunt for an input that a solution fails, and shrink it",
        (
            *(
                "problem optional",
                "solutions",
                "--gen",
                *_LOOSE,
                "--tests",
                "--seconds",
                "--shrink-seconds",
                "--seed hunt",
            ),
            *(
                "--worst",
                "--out",
                "--save",
                "--why",
                "--group into",
                "--force",
                *_BUILDING,
                *_RUNNING,
            ),
        ),
        (
            "stress sol.py --gen gen.py --brute brute.py",
            "stress colorgraph mine.py",
            "stress colorgraph ./a.out --seconds 120 --save found",
            "stress tile_game mine.py --worst time",
        ),
    ),
    "harden": Command(
        "harden",
        "harden",
        "measure a test set with mutants of its solutions, and find the cases that it lacks",
        (
            *(
                "problem",
                "solutions wrong",
                "--solution mutated",
                "--seconds harden",
                "--seed hunt",
                "--save found",
            ),
            *(
                "--group",
                "--case",
                "--out found",
                "--json",
                "--html",
                "--verbose",
                *_RUNNING,
            ),
        ),
        ("harden tile_game", "harden colorgraph sneaky.py --seconds 300 --save"),
    ),
    "grade": Command(
        "grade",
        "grade",
        "judge everyone's solutions, and print the standings",
        (
            *(
                "class",
                "problems",
                "--csv",
                "--xlsx",
                "--html",
                "--json",
                "--feedback",
                "--zip-encoding",
                "--seed",
            ),
            *(*_RUNNING, "--cluster"),
        ),
        (
            "grade class --csv marks.csv",
            "grade submissions.zip tile_game --feedback pages",
        ),
    ),
    "batch": Command(
        "batch",
        "batch",
        "judge a stream of jobs, and write a line for each",
        (
            "jobs_file",
            "--out results",
            "--retry",
            "--fail-fast",
            "--seed",
            *_RUNNING,
            "--cluster",
        ),
        (
            "batch jobs.jsonl --out results.jsonl",
            "batch jobs.jsonl --out results.jsonl --cluster local",
        ),
    ),
    "verify": Command(
        "authoring",
        "verify",
        "audit a problem: its cases, generators, jury programs and contestants",
        ("problems", "--seed", "--verbose", *_RUNNING),
        ("verify", "verify colorgraph --verbose"),
    ),
    "replay": Command(
        "debugging",
        "replay",
        "show a recorded dialogue, or run a solution against it",
        (
            "transcript",
            "solutions",
            "--last",
            "--interactor-side",
            *_BUILDING,
            *_RUNNING,
        ),
        (
            "replay lost.interaction",
            "replay lost.interaction ./a.out",
            "replay lost.interaction --interactor-side in.txt",
        ),
    ),
    "play": Command(
        "debugging",
        "play",
        "be the contestant yourself, against the real interactor",
        ("problem", "--group", "--case", "--seed", "--config", *_SANDBOX),
        ("play fix_the_matrix", "play fix_the_matrix --case 'ambiguous*'"),
    ),
    "export": Command(
        "authoring",
        "export",
        "write a problem as a self-contained Kattis package",
        (
            "problem",
            "folder",
            "--format",
            "--force export",
            "--seed",
            "--config",
            "--jobs",
            *_SANDBOX,
        ),
        (
            "export fix_the_matrix out/fixthematrix",
            "export polygon.zip out/mine --format 2025-09",
        ),
    ),
    "gdb": Command(
        "debugging",
        "gdb",
        "run a solution under gdb, on a case's input or against the real interactor",
        (
            "problem optional",
            "solutions",
            "--group",
            "--case",
            "--seed",
            *_BUILDING,
            "--config",
            *_SANDBOX,
            *_GDB,
        ),
        (
            "gdb fix_the_matrix mine.cpp --case rows-only",
            "gdb mine.cpp --interactor judge.py",
        ),
    ),
    "receive": Command(
        "receive",
        "receive",
        "take samples and limits from the Competitive Companion browser extension",
        ("folder optional", "--port", "--once"),
        ("receive", "receive contest --once"),
    ),
    "cache": Command(
        "workspace",
        "cache",
        "show what the cache holds, or clear it",
        ("--clear",),
        ("cache", "cache --clear"),
    ),
    "completion": Command(
        "workspace",
        "completion",
        "print the code that sets up tab completion",
        ("shell",),
        ("completion bash >> ~/.bashrc", "completion fish | source"),
    ),
}
