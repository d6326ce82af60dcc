"""Each refusal is asked of the loader, and at more length of the command.

test_refusals.py takes one of each loader through the command in `make test`.
"""

import pytest

from tests.support import loading, long

BY_COMMAND = long(loading.refusal_by_command)


@pytest.fixture(params=[loading.refusal, BY_COMMAND])
def refusal(request):
    return request.param


@pytest.fixture(params=[loading.workspace_refusal, BY_COMMAND])
def workspace_refusal(request):
    return request.param
