"""The bundled problems' own jury programs work in an exported package."""

import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import interactive, judge, needs_proc, write
from tests.support.exports import built_from_links, kept

# An accepted contestant, a wrong one, and a case that catches it.
EXCERPTS = {
    "colorgraph": ("dominating_flows.py", "minimum_degree.py", "two-triangles-red"),
    "fix_the_matrix": ("nearest_line.py", "log_too_short.py", "exactly-100"),
    "tile_game": ("breadth_first.py", "depth_cap.py", "seventeen"),
}


def keep_only(problem, contestants, case_name):
    """Leaves a sample, another sample for 30 points, and the named case for 70."""
    for path in Path(f"contestant/{problem}").glob("*/*"):
        if path.name not in contestants:
            path.unlink()
    path = Path(f"testdata/{problem}/tests.yaml")
    tests = yaml.safe_load(path.read_text())
    samples = tests["groups"][0]
    first, second = samples["cases"][:2]
    tests["groups"] = [
        samples | {"cases": [first]},
        samples | {"name": "easy", "points": 30, "cases": [second]},
        *(
            group | {"points": 70, "cases": [case]}
            for group in tests["groups"]
            for case in group["cases"]
            if case["name"] == case_name
        ),
    ]
    path.write_text(yaml.safe_dump(tests))


@pytest.mark.parametrize("problem", EXCERPTS)
def test_contestants_keep_their_verdicts_and_scores(bundle, problem):
    right, wrong, case_name = EXCERPTS[problem]
    keep_only(problem, (right, wrong), case_name)
    earned = kept(problem)
    assert earned[Path(right).stem] == ("AC", 100)
    verdict, score = earned[Path(wrong).stem]
    assert verdict != "AC" and score == 30

    case = next(Path("outlega/data").glob("**/1-*.in"))
    validator = built_from_links(Path("outlega/input_validators/validator"))
    assert subprocess.run(validator, input=case.read_bytes()).returncode == 42
    for program in Path("outlega/output_validators").glob("*"):
        call = [*built_from_links(program), case, case.with_suffix(".ans"), "./"]
        assert subprocess.run(call, input=b"?", capture_output=True).returncode == 43


@needs_proc
def test_an_exported_kit_interactor_still_starts_as_a_warm_fork():
    """A new Python for each case would make such a package five times as slow."""
    interactive(
        """
        from harness.kit import Jury
        jury = Jury()
        is_fork = b"launcher" in open("/proc/self/cmdline", "rb").read()
        jury.accept(f"fork: {is_fork}")
        """
    )
    write(".", {"contestant/p/accepted/quiet.py": ""})
    assert judge("export", "p", "package").status == 0
    assert judge("run", "./package").case["message"] == "fork: True"
