import os

import pytest


@pytest.fixture(autouse=True)
def without_pyenv(monkeypatch):
    """An adapter's build names several Pythons. Were they pyenv's, each command would read all of its scripts."""
    folders = os.environ["PATH"].split(":")
    kept = [folder for folder in folders if not folder.endswith("pyenv/shims")]
    monkeypatch.setenv("PATH", ":".join(kept))
