"""Programs that could tell a fast path from the plain one, or that it could get wrong."""

ODD_CASE = 17


def doubling_cases(numbers):
    """A tests.yaml with a case for each number."""
    return "groups:\n  - name: main\n    points: 100\n    cases:\n" + "".join(
        f"      - {{name: c{n}, input: {n}, answer: {2 * n}}}\n" for n in numbers
    )


CASES = doubling_cases(range(30))
_INCLUDED = (
    "dirent",
    "sched",
    "signal",
    "stdio",
    "stdlib",
    "string",
    "unistd",
    "sys/stat",
)
HEADERS = "#define _GNU_SOURCE\n" + "".join(
    f"#include <{name}.h>\n" for name in _INCLUDED
)


def doubler(on_odd_case="", on_every_case=""):
    """A C solution that doubles its input, and first does something else."""
    first = f"{on_every_case} if (n == {ODD_CASE}) {{ {on_odd_case} }}"
    return f'{HEADERS}int main() {{ int n; scanf("%d", &n); {first} printf("%d\\n", 2 * n); }}'


# What a solution does on the odd case, and the verdict that this earns there.
FAULTS = {
    "wrong": ("n++;", "WA"),
    "silent": ("return 0;", "WA"),
    "crash": ("abort();", "RE"),
    "late_crash": ('printf("%d\\n", 2 * n); return 3;', "RE"),
    "says_sigint": ('puts("SIGINT"); return 0;', "WA"),
    "kills_itself": ("raise(SIGKILL);", "RE"),
    "endless": ("for (;;);", "TLE"),
    "hungry": (
        "volatile char *p = malloc(32 << 20); for (int i = 0; i < 32 << 20; i += 999) p[i] = 1;",
        "MLE",
    ),
    "slow": ("usleep(100000);", "AC"),
    "long_winded": ('printf("%200000s", ""); fprintf(stderr, "%200000s", "");', "AC"),
    "orphan": ("if (!fork()) pause();", "AC"),
}

# Each sums up, in `seen`, something that must not depend on how a run was scheduled.
LOOKS = {
    "cores": "cpu_set_t set; sched_getaffinity(0, sizeof set, &set); seen = CPU_COUNT(&set);",
    "descriptors": "struct stat s; for (int fd = 0; fd < 200; fd++) seen += !fstat(fd, &s);",
    "signals": "sigset_t set; sigprocmask(0, 0, &set); for (int i = 1; i < 32; i++) seen += sigismember(&set, i);",
    "variables": 'for (char **each = environ; *each; each++) seen += !!strncmp(*each, "JUDGE_DISABLE", 13);',
    "folder": 'struct stat s; stat(".", &s); seen = s.st_mode; for (DIR *d = opendir("."); readdir(d);) seen++;',
}
# It passes, and tells on standard error what it has seen.
LOOKER = doubler(
    on_every_case="".join(
        f'{{ int seen = 0; {look} fprintf(stderr, "{name} %d ", seen); }}'
        for name, look in LOOKS.items()
    )
)

# Sends the input, and wants it doubled and then nothing more.
INTERACTOR = """
from harness.kit import Jury
jury = Jury()
n = jury.input.integer(0, 99)
jury.send(n)
if jury.output.token("the double") != str(2 * n):
    jury.reject(f"not twice {n}")
jury.accept()
"""

# Each prints 3 under a real interpreter.
PRINTS_THREE = {
    "fast_io": """
        import io, os, sys
        class Output(io.IOBase):
            def __init__(self):
                self.buffer = io.BytesIO()
            def write(self, text):
                self.buffer.write(text.encode())
            def flush(self):
                os.write(1, self.buffer.getvalue())
                self.buffer = io.BytesIO()
        sys.stdout = Output()
        print(3)
    """,
    "plain_object_as_stdout": """
        import sys
        class Output:
            pieces = []
            write = pieces.append
            def flush(self):
                sys.__stdout__.write("".join(self.pieces))
                self.pieces.clear()
        sys.stdout = Output()
        print(3)
        sys.exit()
    """,
    "finalizer": """
        class Answer:
            def __del__(self):
                print(THREE)
        THREE = 3
        answer = Answer()
    """,
    "finalizer_of_a_local": """
        class Answer:
            def __del__(self):
                print(3)
        def main():
            answer = Answer()
            exit()
        main()
    """,
    "open_generator": """
        def steps():
            try:
                yield
            finally:
                print(3)
        running = steps()
        next(running)
    """,
    "file_kept_in_builtins": "import builtins\nbuiltins.out = open(1, 'w')\nout.write('3')",
    "rewrapped_stdout": "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.detach())\nprint(3)",
    "weak_finalizer": "import weakref\nkept = set()\nweakref.finalize(kept, print, 3)",
    "finalizer_in_a_cycle": """
        import sys
        class Buffer(list):
            def __del__(self):
                sys.stdout.write(self[0])
        def keep(text):
            buffer.extend([text, buffer])
        buffer = Buffer()
        keep("3")
    """,
    "builtins": "print(__builtins__.sum([1, 2]))",
    "at_exit": "import atexit\natexit.register(print, 3)",
    "thread": "import threading\nthreading.Timer(0.01, print, [3]).start()",
    "unclosed_file": "out = open(1, 'w')\nout.write('3')",
    "c_stdio": "import ctypes\nctypes.CDLL(None).puts(b'3')",
    "tight_recursion": """
        import sys
        sys.setrecursionlimit(5005)
        def down(n):
            return down(n - 1) if n else 3
        print(down(5000))
    """,
}

# These end, or look around, in other ways.
OTHER_SCRIPTS = {
    "main_module": "print(sorted(globals()), __package__, __spec__, __cached__, type(__loader__).__name__)",
    "flags": "import sys\nprint(sys.flags, sys.path, sys.argv, sys.orig_argv, sys.getrecursionlimit())",
    "streams": """
        import sys
        for stream in sys.stdin, sys.stdout, sys.stderr:
            print(stream, stream.errors, stream.line_buffering, stream.write_through, stream.seekable())
    """,
    "deepest_call": """
        def down(depth):
            try:
                return down(depth + 1)
            except RecursionError:
                return depth
        print(down(0))
    """,
    "collector": "import gc\nprint(gc.get_threshold(), gc.isenabled())",
    "environment": "import os\nprint(sorted(os.environ.items()))",
    "uncaught_error": "print('so far')\n1 / 0",
    "syntax_error": "def",
    "syntax_warning": "print(1 is 1)",
    "exit_with_text": "exit('no')",
    "exit_with_large_status": "exit(300)",
    "interrupt": "print('so far')\nraise KeyboardInterrupt",
    "own_hook": "import sys\nsys.excepthook = lambda *_: sys.exit(43)\n1 / 0",
    "lost_output": "import os\nprint('lost')\nos.closerange(1, 3)",
    "hard_exit": "import os\nprint('lost')\nos._exit(0)",
    "main_thread": "import threading\nprint(threading.current_thread() is threading.main_thread())",
}
