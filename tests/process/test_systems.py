"""On the systems that people have, the judge gives right verdicts or a clear refusal. Each is mocked."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from harness.process.launcher import kernel
from harness.process.monitor import cores
from harness.process.sandbox.system_calls import SYSTEM_CALLS
from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    backends,
    check,
    judge,
    needs,
    needs_landlock,
    program,
    wait_until,
    workspace,
    write,
)
from tests.support.sandbox import (
    ORDINARY,
)

pytestmark = needs_landlock

# Runs the real command below a filter, as a container's runtime would.
MOCK = """
import errno
from harness.process.launcher import confine, kernel
from harness.process.sandbox import seccomp

def install(code, with_listener=False):
    kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
    confine.install_filter(seccomp.assemble(code + seccomp.ALLOW), with_listener)

def deny(number, error=errno.EPERM):
    install(seccomp.if_loaded([number], seccomp.fail(error)))

def deny_ioctl(request):
    body = seccomp.if_argument(1, [request], seccomp.fail(errno.EINVAL)) + seccomp.ALLOW
    install(seccomp.if_loaded([kernel.by_architecture(x86_64=16, aarch64=29)], body))

{}
from harness.cli.main import console
console()
"""
NO_NAMESPACES = "deny(kernel.by_architecture(x86_64=272, aarch64=97))\n"
NO_LANDLOCK = "deny(kernel.LANDLOCK_CREATE_RULESET, errno.ENOSYS)\n"
NO_CONTINUE = "deny_ioctl(0xC0182101)\ndeny_ioctl(0x40182103)\n"
LISTENER_IS_TAKEN = "install([], with_listener=True)\n"
SYSTEMS = {
    "Docker": NO_NAMESPACES + "deny(438)  # pidfd_getfd\n",
    "Landlock ABI 1": NO_NAMESPACES + "kernel.landlock_version = lambda: 1\n",
    "WSL2 with mirrored networking": LISTENER_IS_TAKEN,
    "Linux 5.4": NO_LANDLOCK + NO_CONTINUE,
    "a listener that cannot answer": NO_CONTINUE,
}
PRIVATE_FILE = """
    import contextlib, os
    for attempt in (lambda: os.chmod(PATH, 0), lambda: os.open(PATH, os.O_TRUNC), lambda: os.truncate(PATH, 0)):
        with contextlib.suppress(OSError):
            attempt()
    with contextlib.suppress(OSError):
        os.kill(PID, 9)
    print(3)
"""


def judge_on(system, *words):
    return subprocess.run(
        [sys.executable, "-c", MOCK.format(system), *words],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )


@pytest.mark.parametrize("name", SYSTEMS)
def test_ordinary_programs_pass_and_files_are_safe(name):
    workspace("limits: {time: 20}")
    library = write("library", {"file": "text"}).absolute() / "file"
    mode = library.stat().st_mode
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        sources = {
            name: ORDINARY[name]
            for name in ("forkserver.py", "files.py", "unnamed_tmp.py")
        }
        sources["attack.py"] = PRIVATE_FILE.replace("PATH", repr(str(library))).replace(
            "PID", str(other.pid)
        )
        write(".", sources)
        done = judge_on(
            SYSTEMS[name],
            "check",
            "p",
            *sources,
            "--allow-read",
            "library",
            "--json",
            "-",
        )
        assert other.poll() is None
    if (
        NO_NAMESPACES not in SYSTEMS[name]
        and not os.environ.get("CI")
        and "user namespaces" in done.stderr
    ):
        pytest.skip("needs user namespaces")
    report = json.loads(done.stdout)
    assert [result["verdict"] for result in report["results"]] == ["AC"] * 4, (
        done.stderr
    )
    assert (library.read_text(), library.stat().st_mode) == ("text", mode)
    assert list(report["protections"]["lacking"]) == (
        [] if NO_NAMESPACES in SYSTEMS[name] else ["exact limits"]
    )


def test_where_landlock_cannot_be_completed_every_command_refuses():
    workspace()
    words = "check", "p", str(program(ADDER))
    refused = judge_on(LISTENER_IS_TAKEN + NO_NAMESPACES, *words)
    assert (refused.returncode, "--no-sandbox" in refused.stderr) == (2, True)
    assert (
        judge_on(LISTENER_IS_TAKEN + NO_NAMESPACES, *words, "--no-sandbox").returncode
        == 0
    )


@pytest.mark.parametrize(
    "words",
    [("grade", "class", "p"), ("batch", "jobs.jsonl", "--out", "results.jsonl")],
)
def test_where_files_cannot_be_protected_only_other_peoples_programs_are_refused(words):
    workspace()
    job = {
        "id": 1,
        "problem": "p",
        "solution": {"language": "python3", "source": ADDER},
    }
    write(".", {"class/ada/p.py": ADDER, "jobs.jsonl": json.dumps(job)})
    system = NO_LANDLOCK + NO_CONTINUE + NO_NAMESPACES
    refused = judge_on(system, *words)
    assert (
        refused.returncode,
        "--no-sandbox" in refused.stderr,
        Path("results.jsonl").exists(),
    ) == (2, True, False)
    assert judge_on(system, *words, "--no-sandbox").returncode == 0
    checked = judge_on(system, "check", "p", "class/ada/p.py")
    assert (
        checked.returncode,
        "Not active: files" in " ".join(checked.stdout.split()),
    ) == (0, True)


def test_protections_are_printed_only_if_one_is_missing_or_on_request():
    workspace()
    printed = [
        "Protections:" in check(ADDER, *options).out
        for options in ([], ["--verbose"], ["--no-sandbox"])
    ]
    assert printed == [False, True, True]


def test_a_variable_to_pass_must_be_set():
    workspace()
    outcome = judge("check", "p", program(ADDER), "--pass-env", "NOT_SET_ANYWHERE")
    assert (outcome.status, "--pass-env NOT_SET_ANYWHERE" in outcome.err) == (2, True)


@backends
def test_nothing_survives_when_all_of_the_judge_is_killed_at_once(tmp_path):
    workspace("limits: {time: 100}")
    source = "import os\nif not os.fork():\n    os.setsid()\nos.execvp('sleep', ['sleep', '600'])"
    command = subprocess.Popen(
        [JUDGE, "check", "p", program(source)],
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )

    def family(sleepers):
        return [
            each
            for each in psutil.Process(command.pid).children(True)
            if (each.name() == "sleep") == sleepers
        ]

    def both_sleep():
        with suppress(psutil.NoSuchProcess):  # the judge's first, brief programs
            return len(family(sleepers=True)) == 2

    wait_until(both_sleep)
    programs, judges = (
        family(sleepers=True),
        [psutil.Process(command.pid), *family(sleepers=False)],
    )
    for number in signal.SIGSTOP, signal.SIGKILL:
        for process in judges:
            with suppress(ProcessLookupError):
                os.kill(process.pid, number)
    command.wait()
    wait_until(
        lambda: all(
            not each.is_running() or each.status() == psutil.STATUS_ZOMBIE
            for each in programs
        )
    )


@pytest.mark.parametrize(
    ("groups", "settings", "expected"),
    [
        (b"0::/\n", {"cpu.max": b"250000 100000\n"}, 2),
        (
            b"0::/a/b\n",
            {"a/b/cpu.max": b"max 100000\n", "a/cpu.max": b"50000 100000\n"},
            1,
        ),
        (
            b"4:cpu,cpuacct:/docker/x\n",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": b"300000",
                "cpu,cpuacct/cpu.cfs_period_us": b"100000",
            },
            3,
        ),
        (
            b"4:cpu:/\n",
            {"cpu/cpu.cfs_quota_us": b"-1", "cpu/cpu.cfs_period_us": b"100000"},
            8,
        ),
    ],
)
def test_the_default_number_of_jobs_follows_a_containers_quota(
    groups, settings, expected
):
    root = write(Path.cwd(), settings)
    assert cores.cores_within_quota(8, groups.decode(), str(root)) == expected


@needs("gcc")
def test_the_table_has_the_numbers_of_the_kernels_headers():
    def numbers(*words):
        macros = subprocess.check_output(
            ["gcc", "-E", "-dM", "-x", "c", os.devnull, *words], text=True
        )
        values = dict(re.findall(r"#define (__NR\w+) (\w+)", macros))
        return {
            name: values.get(values.get(f"__NR_{name}"), values.get(f"__NR_{name}"))
            for name in SYSTEM_CALLS
        }

    wanted = (
        f"-D__ARCH_WANT_{name}" for name in ("RENAMEAT", "NEW_STAT", "SET_GET_RLIMIT")
    )
    generic = numbers("-include", "asm-generic/unistd.h", *wanted)
    assert generic == {
        name: None if call.aarch64 is None else str(call.aarch64)
        for name, call in SYSTEM_CALLS.items()
    }
    if not kernel.IS_AARCH64:
        assert numbers("-include", "asm/unistd.h") == {
            name: str(call.x86_64) for name, call in SYSTEM_CALLS.items()
        }
