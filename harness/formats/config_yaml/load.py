"""Loads a problem that a config.yaml describes, in either of its dialects."""

import os

from harness.formats.config_yaml import frontier, hydro
from harness.formats.packages import CONFIG_NAMES, Package
from harness.model.problem import Problem
from harness.store.store import Store


def load(package: Package, store: Store) -> Problem:
    """Hydro keeps the file among the tests, and Frontier-CS above them."""
    root = package.root
    if not os.path.isdir(f"{root}/testdata"):
        return hydro.load(package, store, folder="")
    for name in CONFIG_NAMES:
        if os.path.isfile(f"{root}/{name}"):
            return frontier.load(package, store, name)
    return hydro.load(package, store, folder="testdata")
