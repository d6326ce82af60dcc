"""Which submissions are accepted ones, and which of them makes the answers for new inputs."""

from pathlib import Path

import pytest

from tests.support import ADDER
from tests.support.kattis import EXACT, NEW, package
from tests.support.loading import loaded


@pytest.mark.parametrize(
    ("settings", "rules", "accepted"),
    [
        ("", "", ["accepted/a.py", "accepted/b.py"]),
        (NEW, "", ["accepted/a.py", "accepted/b.py"]),
        (
            NEW,
            "other: {permitted: [AC]}",
            ["accepted/a.py", "accepted/b.py", "other/c.py"],
        ),
        (
            NEW,
            "accepted: {permitted: [AC, WA]}\nother: {permitted: [AC]}",
            ["other/c.py"],
        ),
        (NEW, "other: {secret: {permitted: [AC]}}", ["accepted/a.py", "accepted/b.py"]),
    ],
)
def test_the_first_that_must_pass_every_case_is_the_reference(
    settings, rules, accepted
):
    names = ("accepted/a.py", "accepted/b.py", "other/c.py", "partially_accepted/d.py")
    files = {f"submissions/{name}": ADDER for name in names}
    package(settings, **files, **{"submissions/submissions.yaml": rules})
    problem = loaded()
    assert [submission.name for submission in problem.accepted_submissions] == accepted
    assert problem.tools.reference is None
    reference = problem.with_reference().tools.reference
    assert Path(reference.path) == Path("p/submissions", accepted[0]).absolute()


@pytest.mark.parametrize("task_type", ["interactive", "multi-pass"])
def test_there_is_none_where_what_a_solution_prints_is_no_answer(task_type):
    files = {"submissions/accepted/a.py": ADDER, "output_validator/v.py": EXACT}
    package(f"{NEW}type: {task_type}", **files)
    assert loaded().reference is None
