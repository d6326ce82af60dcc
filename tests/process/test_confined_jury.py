"""What builds and jury programs may reach. Every target is a file or a listener that the test makes."""

import os
import socket
import sys
from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    ONE_CASE,
    TRACED,
    check,
    interactive,
    judge,
    needs,
    needs_landlock,
    program,
    workspace,
    write,
)

pytestmark = needs_landlock

RIGHT = '#include <stdio.h>\nint main() { puts("3"); }\n'
ALL = ["files", "network", "signals", "live limits", "clean-up", "deadlock detection"]


def test_every_protection_is_at_work():
    workspace()
    assert check(ADDER).report["protections"]["active"] == ALL


@needs("gcc")
@pytest.mark.parametrize(
    "name",
    [
        "../contestant/p/accepted/x.c",
        "{here}/contestant/p/accepted/x.c",
        "link.h",
        "../testdata/p/x.h",
        "../notes.txt",
    ],
)
def test_a_build_is_denied_what_is_not_its_own_and_told_how_to_allow_it(name):
    workspace()
    write(
        ".",
        {
            "contestant/p/accepted/x.c": RIGHT,
            "testdata/p/x.h": RIGHT,
            "notes.txt": RIGHT,
        },
    )
    source = program(f'#include "{name.format(here=Path.cwd())}"', "class/s.c")
    Path("class/link.h").symlink_to("../contestant/p/accepted/x.c")
    target = os.path.relpath((source.parent / name.format(here=Path.cwd())).resolve())
    for option in (["--allow-read", target], ["--no-sandbox"]):
        assert judge("check", "p", source, *option).verdict == "AC"
        denied = judge("check", "p", source)
        assert denied.verdict == "CE"
        assert "--allow-read" in denied.message


@needs("gcc")
def test_no_spelling_takes_a_build_to_the_tests():
    workspace()
    source = f'#include <stdio.h>\nasm(".inc" "bin \\"{Path.cwd()}/testdata/p/tests.yaml\\"");\nint main() {{ puts("3"); }}'
    assert [
        check(source, *option, name="s.c").verdict for option in ([], ["--no-sandbox"])
    ] == ["CE", "AC"]


@needs("gcc")
@pytest.mark.parametrize("name", ["testdata/p/tests.yaml", "secret.h"])
def test_a_dead_include_opens_nothing_at_run_time(name):
    workspace()
    write(".", {"secret.h": ""})
    dead = f'#include <stdio.h>\n#if 0\n#include "{name}"\n#endif\n'
    source = (
        dead + f'int main() {{ puts(fopen("{Path.cwd()}/{name}", "r") ? "3" : "0"); }}'
    )
    assert [
        check(source, *option, name="s.c").verdict for option in ([], ["--no-sandbox"])
    ] == ["WA", "AC"]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("s.py", "import contestant.p.accepted.x"),
        (
            "s.py",
            "import sys\nsys.path.append('{here}/contestant/p/accepted')\nimport x",
        ),
        ("s.sh", "#!/bin/sh\nexec {python} {here}/contestant/p/accepted/x.py"),
    ],
)
def test_a_script_cannot_run_the_jurys_solution(name, source):
    workspace(contestant__p__accepted__x_py=ADDER)
    source = source.format(here=Path.cwd(), python=sys.executable)
    denied = check(source, name=name)
    assert (denied.verdict, "--allow-read" in denied.message) == ("RE", True)
    assert check(source, "--allow-read", "contestant", name=name).verdict == "AC"


@needs("gcc")
def test_the_jurys_own_solutions_may_share_code():
    workspace()
    write("contestant/p/accepted", {"x.c": RIGHT, "y.c": '#include "../accepted/x.c"'})
    assert judge("run").status == 0


def test_a_build_script_writes_only_in_its_own_folder():
    workspace()
    scripts = {
        "build": f"#!/bin/sh\nset -e\necho 3 > made\ntouch {Path.cwd()}/escaped",
        "run": '#!/bin/sh\ncat "${0%/*}/made"',
    }
    write("mine", scripts)
    denied = judge("check", "p", "mine")
    assert (
        denied.verdict,
        "--no-sandbox" in denied.message,
        Path("escaped").exists(),
    ) == ("CE", True, False)
    assert judge("check", "p", "mine", "--no-sandbox").verdict == "AC"
    assert (Path("escaped").exists(), Path("mine/made").exists()) == (True, False)


ROLES = {
    "checker: j.py": "exit(42)",
    "interactor: j.py": "print(1, 2, flush=True)\ninput()\nexit(42)",
    "validator: j.py": "exit(42)",
    "reference: j.py": "print(3)",
}


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize(
    "misdeed", ["open('{here}/escaped', 'w')", "socket.create_connection({address})"]
)
def test_a_jury_program_has_no_network_and_writes_only_in_its_folders(role, misdeed):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        action = misdeed.format(here=Path.cwd(), address=listener.getsockname())
        text = f"import socket, tempfile\nopen('mine', 'w'), tempfile.mkstemp()\n{action}\n{ROLES[role]}"
        workspace(
            role,
            ONE_CASE.replace(", answer: 3", "") if "reference" in role else ONE_CASE,
            j_py=text,
        )
        assert check(ADDER, "--no-sandbox").status == 0
        Path("escaped").unlink(missing_ok=True)
        denied = check(ADDER)
    assert (denied.status, Path("escaped").exists()) == (3, False)
    assert "PermissionError" in denied.prose
    assert "--no-sandbox lifts that" in denied.prose


def test_play_confines_the_interactor_too():
    interactive(f"open('{Path.cwd()}/escaped', 'w')\nexit(42)")
    assert (judge("play", "p").status, Path("escaped").exists()) == (3, False)
    assert judge("play", "p", "--no-sandbox").status == 0


def test_the_trace_shows_each_spawn_sandbox_and_build(own_cache):
    workspace()
    trace = check(ADDER, env=TRACED).err
    assert [
        word
        for word in (
            "build: ",
            "solution.py",
            "spawn: ",
            "sandbox: reads",
            "case: only",
        )
        if word not in trace
    ] == []
