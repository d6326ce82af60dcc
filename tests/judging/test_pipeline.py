"""A pipeline takes requests as they arrive, and gives results as they finish."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from harness.judging.backend import JudgingRequest
from harness.judging.collector import StopRule
from harness.judging.options import Options
from harness.judging.pipeline import Pipeline
from harness.judging.session import Session
from harness.model.problem import Submission
from harness.model.programs import Source
from tests.support import program, workspace

TWO_CASES = """
groups:
  - name: main
    cases: [{name: a, input: 1 2, answer: 3}, {name: b, input: 2 1, answer: 3}]
"""
# It counts its runs, and ends only when the test lets it.
HELD = "#!/bin/sh\necho >> {0}/runs\nuntil [ -e {0}/go ]; do sleep 0.01; done\necho 3"


class Judge:
    def __init__(self, session, pipeline):
        self.pipeline = pipeline
        self.problem = session.loader.load("p")

    def submit(self, name, text):
        submission = Submission(name, Source(str(program(text, name))))
        request = JudgingRequest(
            self.problem, self.problem.tests, submission, StopRule()
        )
        return self.pipeline.submit(request)

    def start_held(self):
        """Polling gives it one worker, and leaves the others for newcomers."""
        held = self.submit("held", HELD.format(Path.cwd()))
        while not os.path.exists("runs"):
            assert self.pipeline.wait(timeout=0) == []
        return held

    def next_verdict(self):
        finished = []
        while not finished:
            finished = self.pipeline.wait()
        (judging,) = finished
        (result,) = self.pipeline.outcome_of(judging).submission_results
        return result.submission.name, result.verdict


@pytest.fixture
def judge(isolated):
    workspace("limits: {time: 100}", TWO_CASES)
    with (
        Session(Options(jobs=2, sandbox=False)) as session,
        closing(Pipeline(session, long_lived=True)) as pipeline,
    ):
        yield Judge(session, pipeline)


def test_a_later_request_overtakes_one_that_is_running(judge):
    judge.start_held()
    judge.submit("late", "#!/bin/sh\necho 4")
    assert judge.next_verdict() == ("late", "WA")
    Path("go").touch()
    assert judge.next_verdict() == ("held", "AC")
    assert not judge.pipeline.busy


def test_a_cancelled_request_runs_no_more_cases_and_gives_no_result(judge):
    judge.pipeline.cancel(judge.start_held())
    assert not judge.pipeline.busy
    Path("go").touch()
    judge.submit("next", "#!/bin/sh\necho 3")
    assert judge.next_verdict() == ("next", "AC")
    assert Path("runs").read_text() == "\n"


def test_a_readable_descriptor_ends_the_wait(judge):
    judge.start_held()
    reading, writing = os.pipe()
    os.close(writing)
    assert judge.pipeline.wait(readable=[reading]) == []
    os.close(reading)
