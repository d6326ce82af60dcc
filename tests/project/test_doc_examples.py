"""The examples in the reference pages work as they are written."""

import pytest

from tests.project.test_docs import test_a_walk_through as walk_through


@pytest.mark.parametrize("page", ["jury-programs.md", "samples.md", "task-shapes.md"])
def test_the_examples_of_a_page(page):
    walk_through(page)
