"""A program starts in the same state, whichever way its launcher came to be and whatever that ran before."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.errors import JudgeError
from harness.model.limits import Limits
from harness.model.programs import Program
from harness.process.monitor import cores, launcher_client
from harness.process.monitor.batch import run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn
from tests.support import ADDER, check, needs, needs_proc, workspace, write
from tests.support.awkward_programs import OTHER_SCRIPTS, PRINTS_THREE


@pytest.fixture
def worker(tmp_path):
    yield (made := Worker(str(tmp_path / "worker"), confined=False))
    made.end_all()
    made.cores.use_single_core(False)


def printed(worker, program, stdin=os.devnull, env=()):
    run, output = run_batch(worker, Spawn(program, Limits().for_jury(), env=env), stdin)
    assert run.clean, run.stderr
    return output.read().decode().split()


def script(text):
    (path := Path(f"{len(text)}.py").absolute()).write_text(text)
    return Program((sys.executable, str(path)), key=text, python_files=(str(path),))


def shell(command):
    return Program(("/bin/sh", "-c", command), key="")


def test_a_script_after_a_compiled_program_gets_a_fixed_hash_seed_and_none_of_our_modules(
    worker,
):
    assert printed(worker, shell("echo $PYTHONHASHSEED")) == ["0"]
    looks = script(
        "import sys\nprint(sys.flags.hash_randomization, 'harness.model' in sys.modules)"
    )
    assert printed(worker, looks) == ["0", "False"]


@pytest.mark.parametrize("name", [*PRINTS_THREE, *OTHER_SCRIPTS])
def test_a_warm_fork_starts_and_ends_as_a_real_interpreter_does(worker, name):
    path = str(
        write(Path.cwd(), {"script.py": (PRINTS_THREE | OTHER_SCRIPTS)[name]})
        / "script.py"
    )
    real = Program((sys.executable, path), key=name, env=("PYTHONPATH=/first:/second",))

    def ending(program):
        run, output = run_batch(worker, Spawn(program, Limits().for_jury()))
        return run.status, output.read().decode(), run.stderr.decode()

    assert ending(real._replace(python_files=(path,))) == ending(real)


def test_a_programs_variables_reach_no_later_one(worker, monkeypatch):
    monkeypatch.setenv("USERS_OWN", "kept")
    looks = script("import os\nprint(os.getenv('ADDED'), os.getenv('USERS_OWN'))")
    assert printed(worker, looks, env=(("ADDED", "1"), ("USERS_OWN", "changed"))) == [
        "1",
        "changed",
    ]
    assert (
        printed(worker, shell("echo ${ADDED-None} $USERS_OWN"))
        == printed(worker, looks)
        == ["None", "kept"]
    )


def test_a_scripts_streams_know_what_kind_of_file_they_are(worker):
    Path("input").write_text("first second")
    reads = script(
        "import sys\nsys.stdin.seek(6)\nprint(sys.stdin.read(), sys.stdout.seekable())"
    )
    assert printed(worker, reads, os.path.abspath("input")) == ["second", "False"]


@pytest.mark.parametrize(
    ("first", "found"), [("", "beside"), ("sys.path.insert(0, OTHER)", "other")]
)
def test_a_scripts_import_follows_its_search_path(worker, first, found):
    write(".", {"helper.py": "print('beside')", "other/helper.py": "print('other')"})
    main = script(
        f"import sys\nOTHER = {os.path.abspath('other')!r}\n{first}\nimport helper"
    )
    assert printed(
        worker,
        main._replace(python_files=(*main.python_files, os.path.abspath("helper.py"))),
    ) == [found]


def test_an_argument_is_never_cut_short_at_a_nul(worker):
    with pytest.raises(JudgeError, match="NUL"):
        printed(worker, shell("echo kept\0lost"))


@needs_proc
def test_a_large_worker_does_not_raise_the_floor_of_a_solutions_memory(worker):
    ballast = b"x" * (30 << 20)
    spawn = Spawn(shell("true"), Limits().for_solution(), role=Role.SOLUTION)
    run, _ = run_batch(worker, spawn)
    assert run.memory_mb < len(ballast) >> 20


def test_a_small_worker_keeps_one_launcher_for_the_warm_forks_of_a_search(
    worker, monkeypatch
):
    monkeypatch.setattr(launcher_client, "_may_fork_for_solutions", lambda: True)
    worker.launcher(Role.SOLUTION)
    launcher = worker.launcher(Role.SOLUTION, for_script=True)
    assert launcher.can_run_scripts
    assert worker.launcher(Role.SOLUTION, for_script=True) is launcher


def test_a_forked_launcher_lets_go_of_its_workers_descriptors(worker):
    read, write = os.pipe()
    os.set_blocking(read, False)
    printed(worker, shell("true"))
    os.close(write)
    assert os.read(read, 1) == b""
    os.close(read)


@needs_proc
@needs("gcc")
def test_a_compiled_checker_starts_with_no_signal_blocked_or_ignored():
    checker = """
        #include <signal.h>
        int main() {
            sigset_t blocked;
            sigprocmask(SIG_BLOCK, 0, &blocked);
            for (int each = 1; each < 32; each++)
                if (sigismember(&blocked, each) || signal(each, SIG_DFL) == SIG_IGN) return 43;
            return 42;
        }
    """
    workspace("checker: {program: c.c, convention: kattis}", **{"c.c": checker})
    assert check(ADDER).verdict == "AC"


@pytest.mark.skipif(len(cores.usable_cores()) < 2, reason="needs two cores")
def test_a_process_that_starts_away_from_a_core_is_then_free_to_move():
    all_cores = os.sched_getaffinity(0)
    avoided = min(all_cores)
    started = []

    def start():
        process = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        started.append(process)
        assert os.sched_getaffinity(process.pid) == all_cores - {avoided}
        return process.pid

    cores.start_away_from(avoided, start)
    with started[0] as process:
        assert os.sched_getaffinity(process.pid) == all_cores
    assert os.sched_getaffinity(0) == all_cores
