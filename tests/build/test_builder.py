"""The builder queues its jobs without waiting, and keeps one source's fault its own."""

import os
from contextlib import closing

import pytest

from harness.build.builder import Builder
from harness.build.read_policy import ReadPolicy
from harness.errors import JudgeError
from harness.model.programs import BuildFailure, Language, Program, Source
from harness.store.store import Store
from harness.workers.local import LocalExecutor
from tests.support import program, write

# A source is a shell script, and building it runs it.
SHELL = Language("shell", (".sh",), run=("true",), build=("sh", "{main}", "{flags}"))


@pytest.fixture
def executor(tmp_path):
    (tmp_path / "workers").mkdir()
    with closing(LocalExecutor(2, str(tmp_path / "workers"), confined=False)) as opened:
        yield opened


@pytest.fixture
def builder(executor, own_cache):
    with closing(Store.open(str(own_cache))) as store:
        yield Builder(store, executor, [SHELL], status=lambda line: None)


def request_for(name, text, flags=()):
    return Source(str(program(text, name)), flags=flags), ReadPolicy()


def finish(builder, executor, builds):
    while any(build.outcome is None for build in builds):
        builder.dispatch()
        executor.wait()
    return [type(build.outcome) for build in builds]


def test_a_slow_build_holds_back_no_later_one(builder, executor):
    os.mkfifo("gate")
    waits = request_for("slow.sh", f"read line < '{os.path.abspath('gate')}'")
    (slow,) = builder.request([waits])
    builder.dispatch()
    later = builder.build(
        [request_for("good.sh", "true"), request_for("bad.sh", "false")]
    )
    assert [type(outcome) for outcome in later] == [Program, BuildFailure]
    assert slow.outcome is None
    assert builder.request([waits]) == [slow]
    write(".", {"gate": "go\n"})
    assert finish(builder, executor, [slow]) == [Program]


def test_a_build_that_is_always_stale_fails_alone(builder, executor):
    header = program("", "changing.h")
    changes = request_for("changes.sh", 'echo more >> "$1"', flags=(str(header),))
    builds = builder.request([changes, request_for("good.sh", "true")])
    assert finish(builder, executor, builds) == [JudgeError, Program]
    with pytest.raises(JudgeError, match="keep changing"):
        builder.build([changes])


def test_a_cancelled_build_gets_no_outcome_and_can_be_requested_again(
    builder, executor
):
    request = request_for("good.sh", "true")
    (cancelled,) = builder.request([request])
    builder.dispatch()
    builder.cancel_all()
    executor.wait()
    assert finish(builder, executor, builder.request([request])) == [Program]
    assert cancelled.outcome is None
