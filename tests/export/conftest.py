import os

import pytest

from tests.support import exports, long
from tests.support.bundled import bundled_cache

__all__ = ["bundled_cache"]


@pytest.fixture(params=[exports.kept, long(exports.kept_by_command)])
def kept(request):
    """One test of each format and task type calls `kept_by_command` in its place."""
    return request.param


@pytest.fixture(autouse=True)
def without_pyenv(monkeypatch):
    """An adapter's build names several Pythons. Were they pyenv's, each command would read all of its scripts."""
    folders = os.environ["PATH"].split(":")
    kept = [folder for folder in folders if not folder.endswith("pyenv/shims")]
    monkeypatch.setenv("PATH", ":".join(kept))
