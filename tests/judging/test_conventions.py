"""What the layers below `judging` state about conventions is true of them."""

import pytest

from harness.judging.conventions import CONVENTIONS, JuryPaths
from harness.model.task_types import CONVENTION_NAMES, INTERACTOR_WRITES_OUTPUT_FILE


@pytest.mark.parametrize("name", CONVENTION_NAMES)
def test_the_model_knows_which_interactors_are_given_an_output_file(name):
    paths = JuryPaths("input", "answer", "feedback", "output")
    is_given_one = paths.output in CONVENTIONS[name].interactor_args(paths)
    assert INTERACTOR_WRITES_OUTPUT_FILE[name] == is_given_one
