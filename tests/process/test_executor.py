"""The local executor never holds a job back behind another owner's."""

import os
from contextlib import closing
from typing import NamedTuple

import pytest

from harness.errors import UsageError
from harness.workers.local import LocalExecutor


class Echo(NamedTuple):
    value: object

    def run(self, worker):
        if isinstance(self.value, Exception):
            raise self.value
        return self.value


class ReadFifo(NamedTuple):
    """Lasts until the test writes to the FIFO."""

    path: str

    def run(self, worker):
        with open(self.path) as fifo:
            return fifo.read()


@pytest.fixture
def executor(tmp_path):
    (tmp_path / "pool").mkdir()
    with closing(LocalExecutor(2, str(tmp_path / "pool"), confined=False)) as made:
        yield made


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


def test_map_does_not_wait_for_a_job_of_another_owner(executor, fifo):
    assert executor.map(map(Echo, range(4))) == [0, 1, 2, 3]
    results = []
    executor.submit(ReadFifo(str(fifo)), results.append, owner="slow")
    assert executor.map(map(Echo, range(20))) == list(range(20))
    assert results == []
    fifo.write_text("late")
    executor.wait()
    assert results == ["late"]


def test_jobs_without_room_are_queued_and_errors_reach_the_callback(executor):
    results = []
    for value in (1, UsageError("bad"), 3, 4):
        executor.submit(Echo(value), results.append)
    assert not executor.has_room()
    while len(results) < 4:
        executor.wait()
    assert sorted(map(str, results)) == ["1", "3", "4", "bad"]
    assert executor.has_room()


def test_wait_also_ends_at_a_readable_descriptor_or_a_timeout(executor, fifo):
    results = []
    executor.submit(ReadFifo(str(fifo)), results.append)
    executor.wait(timeout=0)
    with open(os.devnull) as always_readable:
        executor.wait([always_readable.fileno()])
    assert results == []
