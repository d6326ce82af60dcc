"""A task of TPS or CMS, and a folder of samples, go to Kattis as they stand."""

from tests.support import ADDER, cms, judge, tps, write
from tests.support.exports import VERSIONS, exported, kept_by_command, refusal
from tests.support.loading import check_all, fields


def test_a_tps_task_keeps_its_grader_and_its_partial_scores():
    folder = tps.task(labels=tps.LABELS)
    assert kept_by_command(folder) == {
        "right": ("AC", 100),
        "small": ("WA", 40),
        "nearly": ("AC", 55),
    }


def test_a_cms_task_keeps_its_subtasks():
    folder = cms.task(cms.MADE | {"sol/small.py": cms.ONLY_SMALL})
    assert kept_by_command(folder) == {"soluzione": ("AC", 100), "small": ("WA", 40)}


def test_a_folder_of_samples_is_a_pass_fail_package():
    write("loose", {"1.in": "1 2\n", "1.out": "3\n", "2.in": "20 2\n", "2.out": "22\n"})
    for version in VERSIONS:
        folder = exported("./loose", version)
        verdicts = fields(check_all((ADDER, cms.ONLY_SMALL), problem=folder), "verdict")
        assert (
            verdicts == ["AC", "WA"]
            and "type: pass-fail" in (folder / "problem.yaml").read_text()
        )
    assert "found 2 samples" in judge("export", "./loose", "again").prose
    write("loose", {"3.in": "1 1\n"})
    assert "case 3 has no answer" in refusal("./loose", "legacy")
