"""Programs as people write them get the verdict that they would get anywhere."""

import resource
import sys
import uuid
from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    ONE_CASE,
    check,
    interactive,
    judge,
    long,
    needs,
    needs_landlock,
    program,
    workspace,
    write,
)
from tests.support.sandbox import (
    check_all,
    verdicts,
)

JAVA = "class {} {{ public static void main(String[] a) throws Exception {{ {} }} }}\n"
NO_ANSWER = ONE_CASE.replace(", answer: 3", "")


@needs("javac")
def test_java_as_it_is_saved():
    workspace()
    prints = "System.out.println(3);"
    main = JAVA.format("Main", prints)
    sources = {
        "Main.java": JAVA.format("Helper", "") + main,
        "any_name.java": JAVA.format("Helper", "Object o = Main.class;") + main,
        "other_main.java": "class H { void main(int x) {} }\n"
        + JAVA.format("Z", prints),
        "Marked.java": JAVA.format("Marked", prints).encode("utf-8-sig"),
        "Wide.java": JAVA.format("Wide", prints).encode("utf-16"),
    }
    assert verdicts(check_all(sources)) == dict.fromkeys(sources, "AC")


@pytest.mark.parametrize("text", ["print(3)\n# café\n", "print(3)\nname = 'café'\n"])
def test_python_in_latin_1_does_not_compile_unless_it_says_so(text):
    workspace()
    outcome = check_all(
        {
            "silent.py": text.encode("latin-1"),
            "declared.py": f"# coding: latin-1\n{text}".encode("latin-1"),
            "wide.py": text.encode("utf-16"),
        }
    )
    assert verdicts(outcome) == {
        "silent.py": "CE",
        "declared.py": "AC",
        "wide.py": "AC",
    }
    assert (
        "silent.py:2: the byte \\xe9 is not UTF-8"
        in outcome.by_solution["silent.py"]["message"]
    )


HUNGRY_THREAD = JAVA.format(
    "Main", "new Thread(() -> System.out.println(new long[1 << 28].length)).start();"
)


@pytest.mark.parametrize("make", [workspace, interactive])
@pytest.mark.parametrize(
    ("name", "source"),
    [
        pytest.param("Main.java", HUNGRY_THREAD, marks=needs("javac")),
        (
            "s.py",
            "import threading\nthreading.Thread(target=lambda: bytearray(1 << 60)).start()",
        ),
    ],
    ids=["java", "python"],
)
def test_a_thread_that_runs_out_of_memory(make, name, source):
    make()
    assert check(source, name=name).verdict == "MLE"


C = '#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main() {{ int x; {} printf("%d", x); }}'
TEMPORARIES = {
    "tmpfile.c": C.format(
        'FILE *f = tmpfile(); fputs("3", f); rewind(f); fscanf(f, "%d", &x);'
    ),
    "mkstemp.c": C.format(
        'char p[] = "/tmp/MARKXXXXXX"; write(mkstemp(p), "3", 1); fscanf(fopen(p, "r"), "%d", &x); x += unlink(p);'
    ),
    "Main.java": JAVA.format(
        "Main",
        'java.io.File.createTempFile("MARK", "").deleteOnExit();'
        'var p = java.nio.file.Files.createTempDirectory("MARK").resolve("f");'
        'java.nio.file.Files.writeString(p, "3"); System.out.println(java.nio.file.Files.readString(p));',
    ),
    "named.py": """
        import os
        assert not os.path.exists("/tmp/MARK")
        os.mkdir("/tmp/MARK")
        open("/tmp/MARK/a", "w").write("3")
        os.rename("/tmp/MARK/a", "/tmp/MARK/b")
        assert os.listdir("/tmp/MARK") == ["b"] and os.path.getsize("/tmp/MARK/b") == 1
        print(open("/tmp/MARK/b").read())
    """,
    **{
        f"{method}.py": f"""
            import multiprocessing
            if __name__ == "__main__":
                with multiprocessing.get_context("{method}").Pool(2) as pool:
                    print(sum(pool.map(abs, [1, -2])))
        """
        for method in ("fork", "spawn", "forkserver")
    },
}
TOOLS = {".c": "gcc", ".java": "javac", ".py": "sh"}


@needs_landlock
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=needs(TOOLS[Path(name).suffix])) for name in TEMPORARIES],
)
def test_temporary_files_work_and_are_private(name):
    mark = uuid.uuid4().hex
    source = program(TEMPORARIES[name].replace("MARK", mark), name)
    workspace(
        f"reference: {name}, limits: {{time: 10}}",
        NO_ANSWER + "      - {name: again, input: 2 1, answer: 3}\n",
    )
    assert judge("check", "p", source, "--jobs", 1).verdict == "AC"
    assert list(Path("/tmp").glob(f"{mark}*")) == []


@needs_landlock
def test_a_link_in_the_private_tmp_leads_nowhere_new():
    workspace()
    source = f"""
        import os
        os.symlink("{Path.cwd()}", "/tmp/way-out")
        open("/tmp/way-out/escaped", "w")
    """
    assert "PermissionError" in check(source).case["stderr"]
    assert not Path("escaped").exists()


DEEP = """
#include <stdio.h>
int down(int n) { volatile char room[1000]; room[0] = 0; return n ? down(n - 1) + room[0] : 3; }
int main() { printf("%d", down(DEPTH)); }
"""


@needs("gcc")
def test_a_stack_that_cannot_be_raised_is_named():
    workspace()
    source = program(DEEP.replace("DEPTH", "57000"), "s.c")
    assert judge("check", "p", source).verdict == "AC"
    outcome = judge(
        "check",
        "p",
        source,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (8 << 20,) * 2),
    )
    assert (
        outcome.verdict,
        "stack could not be raised above 8 MB" in outcome.message,
    ) == ("RE", True)


def recursive_python(depth):
    if sys.version_info >= (3, 12):  # these cap the depth
        depth = 200
    return f"import gc, sys\ngc.disable()\nsys.setrecursionlimit(10**7)\nf = lambda n: max(map(f, [n - 1])) if n else 3\nprint(f({depth}))"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        pytest.param("s.c", DEEP.replace("DEPTH", "400000"), marks=needs("gcc")),
        ("s.py", recursive_python(300_000)),
        long("s.py", recursive_python(600_000)),
    ],
    ids=["c", "python", "python-deeper"],
)
def test_a_deep_recursion_works_as_the_reference_too(name, source):
    workspace("limits: {memory: 1024, time: 10}", NO_ANSWER)
    write("contestant/p/accepted", {name: source})
    assert judge("run").status == 0


def test_kit_programs_work_under_any_python_command():
    validator = (
        "from harness.kit import Validator\nv = Validator()\nv.line()\nv.accept()"
    )
    workspace("validator: v.py", v_py=validator)
    with open("config.yaml", "a") as config:
        config.write(
            "languages:\n  python3: {extensions: [.py], run: '{python} -S {main}'}\n"
        )
    assert check(ADDER).verdict == "AC"


@pytest.mark.parametrize(
    "files",
    [
        dict.fromkeys(("a.py", "b.py", "c.py"), ADDER),
        {"a.py": ADDER, "b.py": "if __name__ == '__main__': print(3)"},
        {"a.py": ADDER, "b.c": "int main() {}", "c.js": ""},
        dict.fromkeys(("a.cpp", "b.cpp"), "int main() {}"),
    ],
)
def test_a_folder_of_unrelated_programs_is_refused(files):
    workspace()
    outcome = judge("check", "p", write(Path("class").absolute(), files))
    assert outcome.status == 2
    assert f"{len(files)} separate programs ({', '.join(files)})" in outcome.err


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "def main(): print(3)", "z.py": "import a\na.main()"},
        {"gen.c": "int main() {}", "main.py": ADDER},
    ],
)
def test_a_folder_with_one_entry_point_is_one_program(files):
    workspace()
    assert judge("check", "p", write(Path("mine").absolute(), files)).verdict == "AC"
