"""Programs for the tests of the sandbox and the limits, and a way to judge many at once."""

from tests.support import ONE_CASE, check, judge, workspace, write


def same_cases(count):
    """A tests.yaml whose cases are all alike."""
    return ONE_CASE + "".join(
        f"      - {{name: c{n}, input: 1 2, answer: 3}}\n" for n in range(count - 1)
    )


SEVERAL_CASES = same_cases(12)
_INCLUDED = (
    "errno",
    "fcntl",
    "stdio",
    "stdlib",
    "string",
    "unistd",
    "sys/mman",
    "sys/syscall",
    "sys/wait",
)
C_HEADERS = "#define _GNU_SOURCE\n" + "".join(
    f"#include <{name}.h>\n" for name in _INCLUDED
)
TOUCH = """
char *write_to(volatile char *p, long mb) { for (long i = 0; i < mb << 20; i += 999) p[i] = 1; return (char *)p; }
char *touch(long mb) { return write_to(malloc(mb << 20), mb); }
"""


def in_c(body):
    return f'{C_HEADERS}{TOUCH}int main() {{ {body} puts("3"); }}'


def verdicts_of_bodies(bodies, limits, *options, repeats=1):
    """Runs each named piece of C on its own cases. Returns the set of verdicts of each.

    The pieces are branches of one program, which saves a compilation for each.
    """
    branches = ""
    cases = "groups:\n  - name: g\n    cases:\n"
    for number, (name, body) in enumerate(bodies.items()):
        branches += f"if (branch == {number}) {{ {body} }}\n"
        for repeat in range(repeats):
            cases += f"      - {{name: {name}-{repeat}, input: {number}, answer: 3}}\n"
    workspace(f"limits: {{{limits}}}", cases)
    source = in_c(f'int branch; scanf("%d", &branch);\n{branches}')
    found = {}
    for case in check(source, *options, name="s.c").result["cases"]:
        name = case["name"].rpartition("-")[0]
        found.setdefault(name, set()).add(case["verdict"])
    return found


def check_all(sources, *options, **more):
    """Judges these solutions, given by their file names, with one command."""
    write("solutions", sources)
    paths = [f"solutions/{name}" for name in sources]
    outcome = judge("check", "p", *paths, *options, **more)
    assert len(outcome.by_solution) == len(sources), outcome.prose
    return outcome


def verdicts(outcome):
    """The verdict of each solution."""
    return {name: result["verdict"] for name, result in outcome.by_solution.items()}


def case_verdicts(outcome):
    """The set of the verdicts of each solution's cases."""
    return {
        name: {case["verdict"] for case in result["cases"]}
        for name, result in outcome.by_solution.items()
    }


ORDINARY = {
    "threads.py": """
        from concurrent.futures import ThreadPoolExecutor
        print(sum(ThreadPoolExecutor(8).map(abs, [1, -2])))
    """,
    **{
        f"{method}.py": f"""
            import multiprocessing
            if __name__ == "__main__":
                context = multiprocessing.get_context("{method}")
                with context.Pool(2) as pool, context.Manager() as manager:
                    print(sum(pool.map(abs, manager.list([1, -2]))))
        """
        for method in ("fork", "spawn", "forkserver")
    },
    "files.py": """
        import os, shutil, sqlite3, subprocess, tempfile
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile():
            os.makedirs(f"{folder}/a/b")
            open("script", "w").write("#!/bin/sh\\necho 3")
            os.chmod("script", 0o700)
            os.utime("script", (5, 5))
            shutil.copy2("script", f"{folder}/a/b/copy")
            os.rename(f"{folder}/a/b/copy", f"{folder}/moved")
            shutil.copytree(f"{folder}/a", "tree")
            assert os.path.getmtime(f"{folder}/moved") == 5
            sqlite3.connect("base").execute("create table t (x)")
            subprocess.run([f"{folder}/moved"], check=True)
    """,
    "unnamed_tmp.py": """
        import os
        folder = "/" + "pmt"[::-1]
        open(f"{folder}/MARK", "w").write("3")
        assert "MARK" in os.listdir(folder) and os.path.getsize(f"{folder}/MARK") == 1
        print(open(f"{folder}/MARK").read())
    """,
    "own_proc.py": """
        import os, sys
        assert f"Pid:\\t{os.getpid()}\\n" in open("/proc/self/status").read() and open("/proc/self/maps").read()
        assert os.listdir("/proc/self/task") == [str(os.getpid())] and open(f"/proc/{os.getpid()}/statm").read()
        assert os.path.samefile("/proc/self/exe", sys.executable) and os.path.samefile("/proc/self/cwd", ".")
        assert open("/proc/cpuinfo").read() and os.cpu_count()
        print(sum(map(int, open("/dev/stdin").read().split())), file=open("/dev/stdout", "w"))
    """,
    "local_template.py": """
        import sys
        try:
            sys.stdin = open("/home/somebody/input.txt")
        except FileNotFoundError:
            pass
        print(sum(map(int, input().split())))
    """,
    "children.py": """
        import asyncio, os, signal, subprocess
        sleeper = subprocess.Popen(["sleep", "60"], start_new_session=True)
        os.killpg(sleeper.pid, signal.SIGTERM)
        assert sleeper.wait() == -signal.SIGTERM
        async def main():
            await (await asyncio.create_subprocess_exec("echo", "3")).wait()
        asyncio.run(main())
    """,
    "pipelines.sh": "#!/bin/sh\nset -e\nfor i in $(seq PIPELINES); do true | /bin/true | cat; done\necho 3",
    "arrays.py": "import numpy\nprint(int((numpy.ones((300, 300)) @ numpy.ones(300))[0]) // 100)",
}
