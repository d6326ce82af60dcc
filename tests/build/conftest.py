from contextlib import closing

import pytest

from harness.formats.workspace.config import bundle_folder, open_workspace
from harness.store.store import Store


@pytest.fixture(scope="session")
def bundled_languages(shared_cache):
    with closing(Store.open(str(shared_cache))) as store:
        return open_workspace(bundle_folder(), store).languages
