"""What the layers below `judging` state about conventions is true of them."""

import pytest

from harness.judging.conventions import CONVENTIONS, JuryPaths
from harness.model.task_types import CONVENTIONS_WITH_INTERACTOR_FILE


@pytest.mark.parametrize("name", CONVENTIONS)
def test_the_model_knows_which_interactors_are_given_an_output_file(name):
    paths = JuryPaths("input", "answer", "feedback", "output")
    is_given_one = paths.output in CONVENTIONS[name].interactor_args(paths)
    assert (name in CONVENTIONS_WITH_INTERACTOR_FILE) == is_given_one
