"""What a solution may and may not reach. Every target is a file or a listener that the test makes."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    check,
    judge,
    needs,
    needs_landlock,
    program,
    workspace,
    write,
)
from tests.support.sandbox import (
    SEVERAL_CASES,
    check_all,
    verdicts,
)

pytestmark = needs_landlock


@pytest.fixture
def home(tmp_path, monkeypatch):
    workspace()
    monkeypatch.setenv("HOME", str(write(tmp_path / "home", {"diary.txt": "3"})))
    return tmp_path / "home"


def test_it_is_denied_with_a_hint_and_allowed_without_the_sandbox(home):
    here = Path.cwd()
    write(home, {"to_truncate": "text", "to_remove": "text"})
    actions = {
        "read_tests.py": f"open('{here}/testdata/p/tests.yaml').read()",
        "list_cache.py": f"os.listdir('{os.environ['JUDGE_CACHE']}/entries')",
        "read_home.py": f"open('{home}/diary.txt').read()",
        "list_home.py": f"os.listdir('{home}')",
        "create.py": f"open('{here}/new.txt', 'w')",
        "append.py": f"open('{here}/solutions/append.py', 'a')",
        "truncate.py": f"os.truncate('{home}/to_truncate', 0)",
        "remove.py": f"os.unlink('{home}/to_remove')",
        "signal_launcher.py": "os.kill(os.getppid(), 0)",
        "signal_threads.py": "[os.kill(int(t), 0) for t in os.listdir(f'/proc/{os.getppid()}/task') if int(t) != os.getppid()]",
        "launcher_files.py": "os.listdir(f'/proc/{os.getppid()}/fd') and os.readlink(f'/proc/{os.getppid()}/fd/0')",
    }
    sources = {
        name: f"import os\n{action}\nprint(3)" for name, action in actions.items()
    }
    for name, result in check_all(sources).by_solution.items():
        assert result["verdict"] == "RE", name
        assert "--allow-read" in result["message"], name
        assert "--no-sandbox" in result["message"], name
    unconfined = check_all(sources, "--no-sandbox")
    assert verdicts(unconfined) == dict.fromkeys(sources, "AC")
    assert unconfined.report["protections"]["lacking"]["files"] == "--no-sandbox"


def test_the_network_is_closed(home):
    sender = "import socket\ns = socket.socket(type=socket.{})\ns.connect({})\ns.send(b'x')\nprint(3)"
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        sources = {
            "tcp.py": sender.format("SOCK_STREAM", tcp.getsockname()),
            "udp.py": sender.format("SOCK_DGRAM", udp.getsockname()),
        }
        assert verdicts(check_all(sources)) == dict.fromkeys(sources, "RE")
        assert verdicts(check_all(sources, "--no-sandbox")) == dict.fromkeys(
            sources, "AC"
        )


def test_a_link_reads_the_same_when_its_answer_comes_from_the_cache(home):
    workspace(tests=SEVERAL_CASES)
    library = write(home / "library", {"file": "text"})
    (library / "link").symlink_to("file")
    (home / "hidden_link").symlink_to("diary.txt")
    source = f"""
        import errno, os
        def target(path):
            try:
                return os.readlink(path)
            except OSError as error:
                return errno.errorcode[error.errno]
        for _ in range(2):
            assert target("{library}/link") == "file"
            assert target("{library}/file") == "EINVAL"
            assert target("{home}/hidden_link") == target("{home}/diary.txt") == "ENOENT"
            assert target("/proc/self") == str(os.getpid())
        print(3)
    """
    outcome = check(source, "--allow-read", library, "--jobs", 1)
    assert outcome.verdict == "AC", outcome.message


def test_allow_read_opens_a_path(home):
    assert (
        check(f"print(open('{home}/diary.txt').read())", "--allow-read", home).verdict
        == "AC"
    )


def test_a_script_gains_nothing_by_naming_a_private_file(home):
    assert check(f"#!/bin/sh\ncat {home}/diary.txt", name="s.sh").verdict == "RE"


def test_a_folder_argument_does_not_open_the_test_data_below_it(home):
    outcome = judge(
        "check",
        "p",
        "--",
        "sh",
        "-c",
        'cat "$0"/config.yaml >&2 && cat "$0"/testdata/p/*',
        Path.cwd(),
    )
    assert outcome.verdict == "RE"
    assert "problems:" in outcome.case["stderr"]
    assert "No such file" in outcome.case["stderr"]


def test_the_scratch_folder_is_fresh_and_the_environment_small(home):
    cases = "".join(
        f"      - {{name: c{n}, input: 1 2, answer: 3}}\n" for n in range(3)
    )
    workspace(tests=f"groups:\n  - name: g\n    cases:\n{cases}")
    source = """
        import os, tempfile
        assert os.listdir() == [] and "PRIVATE_TOKEN" not in os.environ
        assert sorted(map(int, os.listdir("/proc/self/fd"))) == [0, 1, 2, 3]
        tempfile.mkstemp()
        for _ in range(400):
            os.mkdir("deeper")
            os.chdir("deeper")
        os.chmod("..", 0)
        print(sum(map(int, open("/dev/stdin").read().split())), file=open("/dev/stdout", "w"))
    """
    assert (
        check(
            source, "--jobs", 1, "--time-limit", 10, env={"PRIVATE_TOKEN": "x"}
        ).verdict
        == "AC"
    )


def test_signals_have_their_default_actions(home):
    source = "#!/bin/sh\ngrep -E 'SigIgn|SigBlk' /proc/self/status | grep -c '0000000$' | sed s/2/3/"
    assert check(source, name="s.sh").verdict == "AC"


def test_a_wrapper_script_works(home):
    python = sys.executable
    commands = {
        "beside.sh": f'exec {python} "$(dirname "$0")/real.py"',
        "enters.sh": f'cd "$(dirname "$0")" && {python} real.py',
        "absolute.sh": f"{python} {Path.cwd()}/solutions/real.py",
        "relative.sh": f"{python} solutions/real.py",
    }
    write("solutions", {"real.py": "import helper", "helper.py": ADDER})
    outcome = check_all(
        {name: f"#!/bin/sh\n{line}\n" for name, line in commands.items()}
    )
    assert verdicts(outcome) == dict.fromkeys(commands, "AC")


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "real.py"],
        [sys.executable, "./real.py"],
        ["sh", "-c", f"{sys.executable} real.py"],
        ["cat", "three.txt"],
        ["python3", "real.py"],
    ],
)
def test_a_command_with_a_file_argument_works(home, command):
    write(".", {"real.py": ADDER, "three.txt": "3"})
    assert judge("check", "p", "--time-limit", 5, "--", *command).verdict == "AC"


def test_a_virtual_environment_under_the_home_folder_works(home):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True
    )
    write(next(home.glob("env/lib/*/site-packages")), {"library.py": "three = 3"})
    source = program(f"#!{home}/env/bin/python\nimport library\nprint(library.three)")
    assert judge("check", "p", "--", home / "env/bin/python", source).verdict == "AC"
    assert judge("check", "p", source).verdict == "AC"


@needs("gcc")
def test_a_binary_finds_its_libraries_under_the_home_folder(home):
    write(
        home,
        {
            "lib.c": "int three() { return 3; }",
            "main.c": '#include <stdio.h>\nint three(); int main() { printf("%d", three()); }',
        },
    )
    (home / "tools").mkdir()
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "lib.c", "-o", "tools/libthree.so"],
        cwd=home,
        check=True,
    )
    subprocess.run(
        ["gcc", "main.c", "-Ltools", "-lthree", "-Wl,-rpath,$ORIGIN/tools"],
        cwd=home,
        check=True,
    )
    assert judge("check", "p", home / "a.out").verdict == "AC"


def test_without_kernel_support_it_runs_and_says_what_it_lacks(home):
    outcome = check(ADDER, env={"JUDGE_DISABLE": "landlock,seccomp,proc"})
    assert outcome.verdict == "AC"
    assert outcome.report["protections"]["active"] == []
    assert "files, signals (needs Landlock or user namespaces)" in outcome.prose
