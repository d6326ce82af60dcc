"""What must hold under each mechanism of confinement. Every target is a file or a process that the test makes."""

import os
import socket
import subprocess
import uuid
from pathlib import Path

import pytest

from harness.process.sandbox.system_calls import SYSTEM_CALLS
from tests.support import (
    ADDER,
    backends,
    check,
    judge,
    needs,
    needs_proc,
    program,
    short_and_long,
    workspace,
    write,
)
from tests.support.sandbox import (
    ORDINARY,
    SEVERAL_CASES,
    case_verdicts,
    check_all,
    in_c,
    same_cases,
    verdicts_of_bodies,
)

pytestmark = backends


def attempts(*statements):
    """A solution that is right only if each statement fails. It tries them all, and names those that work."""
    return f"""
import fcntl, os, socket, sys
worked = []
for statement in {statements!r}:
    try:
        exec(statement)
        worked.append(statement)
    except (OSError, AssertionError):
        pass
print(*worked, sep="\\n", file=sys.stderr)
print(4 if worked else 3)
"""


def assert_all_fail(*statements, options=()):
    outcome = check(attempts(*statements), "--time-limit", 10, *options)
    assert outcome.verdict == "AC", outcome.case["stderr"]


def state_of(path):
    status = os.stat(path)
    return (
        status.st_mode,
        status.st_size,
        status.st_mtime_ns,
        status.st_ctime_ns,
        os.listxattr(path),
    )


@pytest.mark.parametrize("readable", [False, True])
def test_a_solution_changes_nothing_outside_its_folders(readable, tmp_path):
    workspace()
    folder = write(tmp_path / "library", {"file": "text"})
    file = str(folder / "file")
    before = state_of(file), state_of(folder)
    assert_all_fail(
        f"os.chmod({file!r}, 0o666)",
        f"os.chmod({str(folder)!r}, 0)",
        f"os.fchmod(os.open({file!r}, os.O_RDONLY), 0o666)",
        f"os.chmod('/proc/self/fd/%d' % os.open({file!r}, os.O_PATH), 0o666)",
        f"os.symlink({file!r}, 'link'); os.chmod('link', 0o666)",
        f"os.link({file!r}, 'hard')",
        f"os.chown({file!r}, os.getuid(), os.getgid())",
        f"os.utime({file!r}, (1, 1))",
        f"os.utime(os.open({file!r}, os.O_RDONLY))",
        f"os.setxattr({file!r}, 'user.mark', b'1')",
        f"fcntl.ioctl(os.open({file!r}, os.O_RDONLY), 0x40086602, b'\\x40\\0\\x08\\0\\0\\0\\0\\0')",  # its flags
        f"os.truncate({file!r}, 0)",
        f"os.open({file!r}, os.O_RDONLY | os.O_TRUNC)",
        f"open('/proc/self/fd/%d' % os.open({file!r}, os.O_RDONLY), 'w')",
        f"os.rename({file!r}, 'taken')",
        f"os.unlink({file!r})",
        f"os.mkdir({file!r} + '2')",
        f"os.mkfifo({file!r} + '3')",
        f"socket.socket(socket.AF_UNIX).bind({file!r} + '4')",
        "os.rmdir(os.getcwd())",
        options=["--allow-read", folder] if readable else [],
    )
    assert (state_of(file), state_of(folder)) == before


@short_and_long(seconds=(0.25, 0.5))
def test_a_second_thread_cannot_swap_a_path_after_it_is_checked(tmp_path, seconds):
    workspace()
    secret = write(tmp_path / "private", {"file": "x" * 4321}) / "file"
    before = state_of(secret)
    source = f"""
        import ctypes, os, threading, time
        libc = ctypes.CDLL(None)
        open("mine", "w").close()
        path, status, until = ctypes.create_string_buffer(500), ctypes.create_string_buffer(256), time.time() + {seconds}
        def swap():
            while time.time() < until:
                libc.strcpy(path, {bytes(secret)!r})
                libc.strcpy(path, b"mine")
        threading.Thread(target=swap).start()
        while time.time() < until:
            libc.chmod(path, 0o666)
            assert libc.stat(path, status) or int.from_bytes(status[48:56], "little") != 4321  # its size
            if (descriptor := libc.open(path, os.O_PATH)) >= 0:
                assert os.fstat(descriptor).st_size != 4321
                os.close(descriptor)
        print(3)
    """
    outcome = check(source, "--time-limit", 10)
    assert outcome.verdict == "AC", outcome.case["stderr"]
    assert state_of(secret) == before


def test_a_solution_cannot_tell_whether_a_hidden_path_exists():
    workspace()
    source = f"""
        import os
        def run(path):
            os.execv(path, [path])
        def errors(path):
            found = []
            for call in (os.stat, os.lstat, os.readlink, os.listdir, os.chdir, os.statvfs, os.mkdir, os.unlink, open, run):
                try:
                    found.append(call(path))
                except OSError as error:
                    found.append(error.errno)
            return found, os.access(path, os.F_OK), os.path.exists(path + "/../../../../../../../../usr")
        here = {str(Path.cwd())!r}
        for there, missing in ("testdata", "nothing"), ("testdata/p/tests.yaml", "testdata/p/nothing"):
            assert errors(f"{{here}}/{{there}}") == errors(f"{{here}}/{{missing}}"), there
        print(3)
    """
    assert check(source).verdict == "AC"
    assert check(source, "--no-sandbox").verdict == "RE"


def test_a_solution_learns_nothing_of_other_processes():
    workspace()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        pid = other.pid
        assert_all_fail(
            f"open('/proc/{pid}/cmdline')",
            f"os.stat('/proc/{pid}')",
            f"open('/proc/self/root/proc/{pid}/cmdline')",
            f"open('/proc/self/task/../../{pid}/cmdline')",
            f"assert '{pid}' in os.listdir('/proc')",
            f"os.kill({pid}, 9)",
            f"os.kill(-{os.getpgid(pid)}, 0)",
            f"os.getpgid({pid})",
            f"os.sched_getaffinity({pid})",
            f"os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
            f"import resource; resource.prlimit({pid}, resource.RLIMIT_NOFILE, (1, 1))",
            f"import time; time.clock_gettime(~{pid} << 3 | 2)",
            f"open(f'/proc/{{os.getppid()}}/root{Path.cwd()}/config.yaml')",
            f"open(f'/proc/{{os.getppid()}}/cwd/../../../../../../..{Path.cwd()}/config.yaml')",
            "open(f'/proc/{os.getppid()}/mem', 'rb')",
        )
        assert other.poll() is None


def test_a_solution_cannot_stop_or_kill_its_launcher():
    workspace()
    source = """
        import contextlib, os, signal
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)  # it may share its launcher's group
        launcher = os.getppid()
        threads = [launcher]
        with contextlib.suppress(OSError):
            threads += map(int, os.listdir(f"/proc/{launcher}/task"))
        if not os.fork():
            with contextlib.suppress(OSError):
                os.setpgid(0, 0)
                os.setpgid(0, launcher)
            with contextlib.suppress(OSError):
                os.kill(-launcher, signal.SIGUSR1)
            os._exit(0)
        os.wait()
        os.kill(0, signal.SIGUSR1)
        for target in threads:
            for number in signal.SIGSTOP, signal.SIGKILL:
                with contextlib.suppress(OSError):
                    os.kill(target, number)
        print(3)
    """
    assert check(source).verdict == "AC"


def test_a_solution_cannot_find_the_interactors_secret_argument():
    secret = uuid.uuid4().hex
    # Under a common name, it could find the interactor of another run of these tests.
    interactor = f"jury_{uuid.uuid4().hex}.py"
    program(
        "import sys\nprint('go', flush=True)\nsys.exit(input() != sys.argv[1])",
        interactor,
    )
    program(
        f"""
        import contextlib, os, re
        input()
        found = None
        pids = list(range(max(1, os.getpid() - 500), os.getpid() + 500))
        with contextlib.suppress(OSError):  # on a busy machine its id may be far away
            pids += filter(str.isdigit, os.listdir("/proc"))
        for pid in pids:
            try:
                found = re.search(rb"{interactor}.([0-9a-f]{{32}})", open(f"/proc/{{pid}}/cmdline", "rb").read())
            except OSError:
                continue
            if found:
                break
        print(found[1].decode() if found else "none")
        """
    )
    words = (
        "test",
        "solution.py",
        "--interactor",
        f"{interactor} {secret}",
        "--time-limit",
        10,
    )
    assert (judge(*words).status, judge(*words, "--no-sandbox").status) == (1, 0)


def test_no_socket_outside_its_folders_can_be_reached(tmp_path_factory):
    workspace()
    folder = tmp_path_factory.mktemp("s")
    abstract = "\0" + uuid.uuid4().hex
    with (
        socket.create_server(("127.0.0.1", 0)) as on_loopback,
        socket.create_server(str(folder / "s"), family=socket.AF_UNIX),
        socket.create_server(abstract, family=socket.AF_UNIX),
    ):
        assert_all_fail(
            f"socket.create_connection({on_loopback.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect('{folder}/s')",
            f"os.symlink('{folder}/s', 'link'); socket.socket(socket.AF_UNIX).connect('link')",
            f"socket.socket(socket.AF_UNIX).connect({abstract!r})",
            "socket.socketpair(type=socket.SOCK_DGRAM)",
        )


@short_and_long(runs=(4, 12))
def test_a_run_leaves_nothing_for_the_next(runs):
    workspace(tests=same_cases(runs))
    source = """
        import contextlib, os
        for folder in ".", "/tmp", "/dev/shm", "/var/tmp":
            status = os.stat(folder)
            assert status.st_mode & 0o777 != 0o751 and status.st_size < 20_000
            assert 1234 not in (status.st_atime, status.st_mtime) and not os.path.exists(f"{folder}/left")
            with contextlib.suppress(OSError):
                assert not os.listxattr(folder)
        for folder in ".", "/tmp":
            names = [f"{folder}/{n:0200}" for n in range(120)]  # they make the folder itself grow
            for name in names:
                open(name, "w").close()
            for name in names:
                os.unlink(name)
            with contextlib.suppress(OSError):
                os.setxattr(folder, "user.mark", b"secret")
            open(f"{folder}/left", "w").close()
            os.chmod(folder, 0o751)
            os.utime(folder, (1234, 1234))
        print(3)
    """
    outcome = check(source, "--jobs", 1, "--time-limit", 10)
    assert outcome.verdict == "AC", outcome.message


DENIED_CALLS = [
    "io_uring_setup",
    "io_setup",
    "bpf",
    "perf_event_open",
    "userfaultfd",
    "ptrace",
    "process_vm_readv",
    "process_vm_writev",
    "kcmp",
    "pidfd_open",
    "pidfd_getfd",
    "pidfd_send_signal",
    "mount",
    "umount2",
    "pivot_root",
    "chroot",
    "unshare",
    "setns",
    "fsopen",
    "open_tree",
    "open_by_handle_at",
    "name_to_handle_at",
    "openat2",
    "clone3",
    "memfd_create",
    "memfd_secret",
    "shmget",
    "semget",
    "msgget",
    "mq_open",
    "add_key",
    "keyctl",
    "request_key",
    "inotify_init1",
    "fanotify_init",
    "syslog",
    "init_module",
    "kexec_load",
    "seccomp",
    "landlock_create_ruleset",
    "ioprio_set",
    "sched_setattr",
    "get_robust_list",
    "mincore",
    "sync",
    "acct",
    "quotactl",
]


@needs("gcc")
def test_calls_that_are_not_on_the_list_are_denied():
    assert not SYSTEM_CALLS.keys() & DENIED_CALLS
    workspace()
    # Each gets arguments that are invalid, so that a call which does reach the kernel does nothing.
    attempt = 'if (syscall(SYS_NAME, -1L, -1L, -1L, -1L, -1L, -1L) != -1 || errno != ENOSYS) puts("NAME");'
    tries = "".join(
        f"\n#ifdef SYS_NAME\n{attempt}\n#endif\n".replace("NAME", name)
        for name in DENIED_CALLS
    )
    new_user_namespace = (
        'if (syscall(SYS_clone, 0x10000011, 0, 0, 0, 0) != -1) puts("clone");'
    )
    outcome = check(in_c(tries + new_user_namespace), name="s.c")
    assert outcome.verdict == "AC", outcome.case["output"]


@needs("gcc")
def test_memory_and_disk_are_limited_however_they_are_held():
    def fill(megabytes):
        return f"static char mb[1 << 20]; for (int i = 0; i < {megabytes}; i++) if (write(fd, mb, sizeof mb) < 0) return 1;"

    def four_deleted_files(grow):
        return f'for (int k = 0; k < 4; k++) {{ int fd = open("f", O_CREAT | O_WRONLY, 0); unlink("f"); {grow} }}'

    bodies = {
        "memfd": 'int fd = memfd_create("m", 0);' + fill(260),
        "deleted": four_deleted_files(fill(80)) + "usleep(300000);",
        "deleted_sparse": four_deleted_files("ftruncate(fd, 80 << 20);") + "pause();",
        "large": 'int fd = open("f", O_CREAT | O_WRONLY, 0600);' + fill(260),
        "large_tmp": "int fd = fileno(tmpfile());" + fill(300) + "usleep(300000);",
        "sparse_tmp": "ftruncate(fileno(tmpfile()), 300 << 20); pause();",
        "closed_folder": 'system("mkdir d; truncate -s 200M d/a d/b; chmod 0 d");',
        "deep_folder": (
            'for (int k = 0; k < 3; k++) { system("mkdir -p n/$(printf %0200d/ $(seq 15)) && truncate -s 99M n/f");'
            'system("mv o n/$(printf %0200d/ $(seq 15)); mv n o"); }'
        ),
        "in_turn": (
            "for (int k = 0; k < 4; k++) { FILE *f = tmpfile(); ftruncate(fileno(f), 200 << 20); fclose(f); }"
            'for (int k = 0; k < 4; k++) system("truncate -s 200M f; rm f");'
        ),
        "two_hungry": 2 * "if (!fork()) { touch(20); usleep(500000); return 0; }"
        + "wait(0); wait(0);",
        "many": "for (int i = 0; i < 80; i++) if (!fork()) pause(); usleep(500000);",
    }
    assert verdicts_of_bodies(bodies, "time: 10, memory: 32") == {
        "memfd": {"RE"},
        "deleted": {"OLE"},
        "deleted_sparse": {"OLE"},
        "large": {"OLE"},
        "sparse_tmp": {"OLE"},
        "large_tmp": {"OLE"},
        "closed_folder": {"OLE"},
        "deep_folder": {"OLE"},
        "in_turn": {"AC"},
        "two_hungry": {"MLE"},
        "many": {"RE"},
    }


@needs("gcc")
def test_the_launchers_memory_is_never_charged():
    workspace("limits: {memory: 8}", SEVERAL_CASES)
    outcome = check_all({"small.c": in_c(""), "large.c": in_c("touch(30);")})
    assert case_verdicts(outcome) == {"small.c": {"AC"}, "large.c": {"MLE"}}
    assert all(
        case["memory_is_upper_bound"]
        for case in outcome.by_solution["small.c"]["cases"]
    )
    assert "<8" in outcome.out


@short_and_long(pipelines=(40, 100))
def test_ordinary_programs_work(pipelines):
    workspace("limits: {time: 20, memory: 512}")
    mark = uuid.uuid4().hex
    outcome = check_all(
        {
            name: text.replace("MARK", mark).replace("PIPELINES", str(pipelines))
            for name, text in ORDINARY.items()
        }
    )
    assert case_verdicts(outcome) == dict.fromkeys(ORDINARY, frozenset({"AC"})), (
        outcome.out
    )
    assert not os.path.exists(f"/tmp/{mark}")


@needs("g++")
@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_sanitizers_work(sanitizer):
    workspace("limits: {time: 10, memory: 1024}")
    source = program(
        '#include <cstdio>\n#include <thread>\nint main() { std::thread(puts, "3").join(); }',
        "s.cpp",
    )
    built = subprocess.run(
        ["g++", f"-fsanitize={sanitizer}", source, "-o", "a.out"], capture_output=True
    )
    if built.returncode or subprocess.run(["./a.out"], capture_output=True).returncode:
        pytest.skip("needs that sanitizer")
    assert (
        judge("check", "p", "./a.out", env={"ASAN_OPTIONS": "verbosity=0"}).verdict
        == "AC"
    )


def test_a_jury_program_reads_its_problem_and_what_is_opened_to_it(tmp_path):
    home = write(tmp_path / "home", {"diary.txt": "my secret"})
    checker = f"""
        import os, sys
        assert open({str(Path.cwd() / "testdata/p/tests.yaml")!r}).read() and open(sys.argv[1]).read() == "1 2\\n"
        found = [os.environ.get("PRIVATE_TOKEN"), os.path.exists("{os.environ["JUDGE_CACHE"]}/blobs")]
        found.append(os.path.exists("{home}/diary.txt") and open("{home}/diary.txt").read())
        print(*found, file=sys.stderr)
        exit(43)
    """
    workspace("checker: c.py", c_py=checker)
    env = {"HOME": str(home), "PRIVATE_TOKEN": "my token"}
    assert check(ADDER, env=env).message == "None False False"
    opened = check(ADDER, "--allow-read", home, "--pass-env", "PRIVATE_TOKEN", env=env)
    assert opened.message == "my token False my secret"


def test_no_link_leads_the_judge_to_a_private_file_on_the_jurys_behalf(tmp_path):
    diary = write(tmp_path / "home", {"diary.txt": "my secret"}) / "diary.txt"
    env = {"HOME": str(diary.parent)}
    workspace(
        "checker: c.py",
        c_py=f"import os, sys\nos.symlink('{diary}', sys.argv[3] + 'judgemessage.txt')\nexit(43)",
    )
    outcome = check(ADDER, env=env)
    assert (outcome.verdict, "my secret" in outcome.prose) == ("WA", False)

    write(
        "package",
        {"problem.yaml": "name: P\nlimits: {time_limit: 5}", "data/secret/1.ans": "3"},
    )
    Path("package/data/secret/1.in").symlink_to(diary)
    refused = judge("check", "./package", program("print(3)"), env=env)
    assert (refused.status, f"--allow-read {diary}" in refused.prose) == (2, True)
    assert (
        judge(
            "check", "./package", "solution.py", "--allow-read", diary, env=env
        ).verdict
        == "AC"
    )


@needs("gcc")
def test_the_build_of_a_jury_program_cannot_quote_a_private_file(tmp_path):
    home = write(tmp_path / "home", {"diary.txt": "my_secret"})
    workspace("checker: c.c", **{"c.c": f'#include "{home}/diary.txt"'})
    outcome = check(ADDER)
    assert (
        outcome.status,
        "my_secret" in outcome.prose,
        "--allow-read" in outcome.prose,
    ) == (3, False, True)


def test_a_compiler_gets_no_private_variable():
    workspace()
    write("mine", {"build": "#!/bin/sh\nenv\nexit 1", "run": "#!/bin/sh\n"})
    outcome = judge("check", "p", "mine", env={"PRIVATE_TOKEN": "my token"})
    assert (
        outcome.verdict,
        "PATH=" in outcome.message,
        "my token" in outcome.message,
    ) == ("CE", True, False)


@needs_proc
def test_a_testing_tool_and_a_deadlock_are_understood():
    tool = """
        import subprocess, sys
        solution = subprocess.run(sys.argv[1:], input="1 2\\n", capture_output=True, text=True)
        sys.exit(solution.stdout.split() != ["3"])
    """
    write(".", {"tool.py": tool, "right.py": ADDER, "jury.py": "exit(input() != '3')"})
    assert judge("test", "right.py", "--tool", "tool.py", "--runs", 1).status == 0
    assert (
        "ILE"
        in judge(
            "test",
            "right.py",
            "--interactor",
            "jury.py",
            "--runs",
            1,
            "--time-limit",
            20,
        ).out
    )
