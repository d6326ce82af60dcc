"""What builds and jury programs may reach. Every target is a file or a listener that the test makes."""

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
    workspace,
    write,
)
from tests.support.sandbox import check_all, verdicts

pytestmark = needs_landlock

RIGHT = '#include <stdio.h>\nint main() { puts("3"); }\n'
ALL = ["files", "network", "signals", "live limits", "clean-up", "deadlock detection"]


def test_every_protection_is_at_work():
    workspace()
    assert check(ADDER).report["protections"]["active"] == ALL


@needs("gcc")
def test_a_build_is_denied_what_is_not_its_own_and_told_how_to_allow_it():
    workspace()
    targets = ["contestant/p/accepted/x.c", "testdata/p/x.h", "notes.txt"]
    write(".", dict.fromkeys(targets, RIGHT))
    Path("solutions").mkdir()
    Path("solutions/link.h").symlink_to("../contestant/p/accepted/x.c")
    sources = {
        "relative.c": '#include "../contestant/p/accepted/x.c"',
        "absolute.c": f'#include "{Path.cwd()}/contestant/p/accepted/x.c"',
        "linked.c": '#include "link.h"',
        "test_data.c": '#include "../testdata/p/x.h"',
        "outside.c": '#include "../notes.txt"',
    }
    allow_read = [f"--allow-read={target}" for target in targets]
    for options in (allow_read, ["--no-sandbox"]):
        assert verdicts(check_all(sources, *options)) == dict.fromkeys(sources, "AC")
        for name, result in check_all(sources).by_solution.items():
            assert result["verdict"] == "CE", name
            assert "--allow-read" in result["message"], name


@needs("gcc")
def test_no_spelling_takes_a_build_to_the_tests():
    workspace()
    source = f'#include <stdio.h>\nasm(".inc" "bin \\"{Path.cwd()}/testdata/p/tests.yaml\\"");\nint main() {{ puts("3"); }}'
    assert [
        check(source, *option, name="s.c").verdict for option in ([], ["--no-sandbox"])
    ] == ["CE", "AC"]


@needs("gcc")
def test_a_dead_include_opens_nothing_at_run_time():
    workspace()
    write(".", {"secret.h": ""})
    source = '#include <stdio.h>\n#if 0\n#include "{name}"\n#endif\nint main() {{ puts(fopen("{here}/{name}", "r") ? "3" : "0"); }}'
    sources = {
        "tests.c": source.format(here=Path.cwd(), name="testdata/p/tests.yaml"),
        "header.c": source.format(here=Path.cwd(), name="secret.h"),
    }
    write(".", sources)
    assert verdicts(judge("check", "p", *sources)) == dict.fromkeys(sources, "WA")
    unconfined = judge("check", "p", *sources, "--no-sandbox")
    assert verdicts(unconfined) == dict.fromkeys(sources, "AC")


def test_a_script_cannot_run_the_jurys_solution():
    workspace(contestant__p__accepted__x_py=ADDER)
    accepted = Path.cwd() / "contestant/p/accepted"
    sources = {
        "package.py": "import contestant.p.accepted.x",
        "search_path.py": f"import sys\nsys.path.append('{accepted}')\nimport x",
        "wrapper.sh": f"#!/bin/sh\nexec {sys.executable} {accepted}/x.py",
    }
    write(".", sources)
    denied = judge("check", "p", *sources)
    assert verdicts(denied) == dict.fromkeys(sources, "RE")
    assert all(
        "--allow-read" in result["message"] for result in denied.by_solution.values()
    )
    allowed = judge("check", "p", *sources, "--allow-read", "contestant")
    assert verdicts(allowed) == dict.fromkeys(sources, "AC")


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
def test_a_jury_program_has_no_network_and_writes_only_in_its_folders(role):
    tests = ONE_CASE.replace(", answer: 3", "") if "reference" in role else ONE_CASE

    def check_with(statements, *options):
        allowed = ["import socket, tempfile", "open('mine', 'w'), tempfile.mkstemp()"]
        workspace(role, tests, j_py="\n".join([*allowed, *statements, ROLES[role]]))
        return check(ADDER, *options)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        forbidden = [
            f"open('{Path.cwd()}/escaped', 'w')",
            f"socket.create_connection({listener.getsockname()})",
        ]
        assert check_with(forbidden, "--no-sandbox").status == 0
        Path("escaped").unlink()
        for statement in forbidden:
            denied = check_with([statement])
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
