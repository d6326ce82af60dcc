"""What a loader refuses reaches the user as one message, with status 2."""

from tests.support import cms, kattis, tps, workspace
from tests.support.loading import refusal_by_command


def test_a_cms_task():
    (message,) = refusal_by_command(cms.task({"gen/GEN": "1 2\n"})).splitlines()
    assert "gen/GEN:1: there is no gen/generator.*" in message


def test_a_tps_task():
    (message,) = refusal_by_command(tps.task({"time_limit": "1s"})).splitlines()
    assert "problem.json: time_limit: expected a plain number" in message


def test_a_kattis_package():
    folder = kattis.package("type: scoring", **{"data/testdata.yaml": "range: 5 1"})
    (message,) = refusal_by_command(folder).splitlines()
    assert "testdata.yaml:1: range: expected" in message


def test_a_zip():
    (message,) = refusal_by_command(kattis.zipped({"../escaped": "x"})).splitlines()
    assert "refused" in message


def test_a_workspace():
    workspace("limts: {}")
    (message,) = refusal_by_command().splitlines()
    assert "config.yaml:2" in message
    assert "did you mean 'limits'" in message
