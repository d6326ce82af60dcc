"""Reaching a scheduler, and what is said when that fails."""

import socket
import subprocess
import sys

import pytest

from tests.support import ADDER, judge, needs, needs_landlock, program, workspace, write
from tests.support.clusters import Cluster, PlainStarter


def check(address, **more):
    workspace()
    return judge("check", "p", program(ADDER), "--cluster", address, **more)


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("tcp://127.0.0.1:{}", "no Dask scheduler answers there"),
        ("tpc://127.0.0.1:{}", "unknown address scheme 'tpc'"),
        ("127.0.0.1:{}/", "its port is no number"),
        ("tls://127.0.0.1:{}", "Dask's configuration names no certificate"),
    ],
)
def test_an_address_that_leads_to_no_scheduler(judge_command, address, said):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        outcome = check(address.format(port))
    assert outcome.status == 2
    assert said in outcome.err
    if "answers" in said:  # it waited, and said so
        assert outcome.err.count("connecting to the cluster") >= 3
    assert "Timed out" not in outcome.err and "Traceback" not in outcome.err


@pytest.mark.parametrize(
    ("installed", "said"),
    [
        ({"harness/__init__.py": ""}, "it cannot import adversarial-judge"),
        (
            {
                "distributed-2099.1.dist-info/METADATA": "Name: distributed\nVersion: 2099.1\n"
            },
            "it has Dask 2099.1, and",
        ),
    ],
)
def test_a_scheduler_with_another_installation(
    judge_command, starter, tmp_path, installed, said
):
    env = {"PYTHONPATH": str(write(tmp_path / "site", installed))}
    with Cluster(tmp_path / "here", starter=starter, env=env) as cluster:
        outcome = check(cluster.address)
    assert outcome.status == 2
    assert said in outcome.err


@needs("openssl")
@needs_landlock
def test_tls_lets_in_only_those_with_the_key(tmp_path):
    """Here the scheduler, the worker and the command are all started as users do."""

    def keyed(name):
        (folder := tmp_path / name).mkdir()
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=judge -keyout key.pem -out cert.pem"
        subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
        settings = f"""
            distributed:
              comm:
                require-encryption: true
                tls:
                  ca-file: {tmp_path}/ours/cert.pem
                  scheduler: &pair {{cert: {folder}/cert.pem, key: {folder}/key.pem}}
                  worker: *pair
                  client: *pair
        """
        return {"DASK_CONFIG": str(write(folder, {"judge.yaml": settings}))}

    ours = keyed("ours")
    with Cluster(
        tmp_path / "here", "--protocol", "tls", starter=PlainStarter, env=ours
    ) as cluster:
        cluster.add("only")
        assert cluster.address.startswith("tls://")
        assert check(cluster.address, env=ours).verdict == "AC"
        stranger = check(cluster.address, env=keyed("theirs"))
    assert stranger.status == 2 and "certificate" in stranger.err


def test_without_dask():
    workspace()
    code = "import sys; sys.modules['dask'] = None; from harness.cli.main import console; console()"
    words = [sys.executable, "-c", code, "check", "p", program(ADDER)]
    assert subprocess.run(words, capture_output=True).returncode == 0
    done = subprocess.run(
        [*words, "--cluster", "local"], capture_output=True, text=True
    )
    assert done.returncode == 2 and "adversarial-judge[cluster]" in done.stderr
