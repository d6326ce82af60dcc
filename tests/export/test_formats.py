"""A task of TPS or CMS, and a folder of samples, go to Kattis as they stand."""

from pathlib import Path

from tests.support import ADDER, cms, judge, tps, write
from tests.support.exports import VERSIONS, kept, refusal
from tests.support.loading import check_all, fields


def test_a_tps_task_keeps_its_grader_and_its_partial_scores():
    data = "@subtask samples\nmanual first.in\n@subtask small\n@include samples\n"
    data += "@subtask large\n@include small\npair 100 200\n"
    folder = tps.task(labels=tps.LABELS, files={"gen/data": data})
    assert kept(folder) == {
        "right": ("AC", 100),
        "small": ("WA", 40),
        "nearly": ("AC", 55),
    }


def test_a_cms_task_keeps_its_subtasks():
    calls = "#ST: 0\n#COPY: testo/example.txt\n#ST: 40\n2 3\n#ST: 60\n6 7\n100 200\n"
    folder = cms.task(cms.MADE | {"gen/GEN": calls, "sol/small.py": cms.ONLY_SMALL})
    assert kept(folder) == {"soluzione": ("AC", 100), "small": ("WA", 40)}


def test_a_folder_of_samples_is_a_pass_fail_package():
    write("loose", {"1.in": "1 2\n", "1.out": "3\n", "2.in": "20 2\n", "2.out": "22\n"})
    for version in VERSIONS:
        folder = Path(f"out{version[:4]}").absolute()
        outcome = judge("export", "./loose", folder, "--format", version)
        assert (outcome.status, "found 2 samples" in outcome.prose) == (0, True)
        verdicts = fields(check_all((ADDER, cms.ONLY_SMALL), problem=folder), "verdict")
        assert (
            verdicts == ["AC", "WA"]
            and "type: pass-fail" in (folder / "problem.yaml").read_text()
        )
    write("loose", {"3.in": "1 1\n"})
    assert "case 3 has no answer" in refusal("./loose", "legacy")
