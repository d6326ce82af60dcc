"""Under the supervisor, a verdict does not depend on when a sample was taken."""

import pytest

from tests.support import check, needs, needs_landlock, short_and_long, workspace
from tests.support.sandbox import (
    SEVERAL_CASES,
    case_verdicts,
    check_all,
    in_c,
    verdicts_of_bodies,
)

pytestmark = [needs_landlock, needs("gcc")]

IN_CHILD = "if (!fork()) {{ {} _exit(0); }}"
WAIT = "while (wait(0) > 0);"
BRIEF = {
    "eighty_children": (
        f"for (int i = 0; i < 80; i++) {IN_CHILD.format('')} {WAIT}",
        "RE",
    ),
    "eighty_in_turn": (
        f"for (int i = 0; i < 80; i++) {{ {IN_CHILD.format('')} {WAIT} }}",
        "AC",
    ),
    "parent_and_child": (f"{IN_CHILD.format('touch(20);')} touch(20); {WAIT}", "MLE"),
    "two_children": (2 * IN_CHILD.format("touch(20);") + WAIT, "MLE"),
    "two_children_in_turn": (2 * (IN_CHILD.format("touch(20);") + WAIT), "AC"),
    "child_then_parent": (f"{IN_CHILD.format('touch(20);')} {WAIT} touch(20);", "AC"),
    "children_that_share": (f"touch(20); {3 * IN_CHILD.format('')} {WAIT}", "AC"),
    "child_that_copies": (
        f"char *p = touch(20); {IN_CHILD.format('write_to(p, 20);')} {WAIT}",
        "MLE",
    ),
    "children_that_free": (2 * IN_CHILD.format("free(touch(20));") + WAIT, "MLE"),
    "shared_and_dropped": (
        "for (int i = 0; i < 4; i++) { char *p = mmap(0, 10 << 20, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0);"
        "memset(p, 1, 10 << 20); munmap(p + 4096, (10 << 20) - 4096); }",
        "MLE",
    ),
    "shared_in_turn": (
        "for (int i = 0; i < 4; i++) munmap(mmap(0, 10 << 20, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 10 << 20);",
        "AC",
    ),
    "nameless_file": ("ftruncate(fileno(tmpfile()), 300 << 20);", "OLE"),
    "removed_file": (
        'int fd = creat("f", 0600); ftruncate(fd, 300 << 20); close(fd); unlink("f");',
        "OLE",
    ),
    "shrunk_file": (
        'int fd = creat("f", 0600); ftruncate(fd, 300 << 20); ftruncate(fd, 0);',
        "OLE",
    ),
    "mapped_files": (
        "for (int i = 0; i < 3; i++) { FILE *f = tmpfile(); ftruncate(fileno(f), 100 << 20);"
        "mmap(0, 4096, 1, MAP_PRIVATE, fileno(f), 0); fclose(f); }",
        "OLE",
    ),
}


@pytest.mark.parametrize("jobs", [1, 4])
@short_and_long(repeats=(4, 12))
def test_a_brief_program_gets_the_same_verdict_on_every_case(jobs, repeats):
    bodies = {name: body for name, (body, _) in BRIEF.items()}
    found = verdicts_of_bodies(
        bodies, "time: 10, memory: 32", "--jobs", jobs, repeats=repeats
    )
    assert found == {name: {verdict} for name, (_, verdict) in BRIEF.items()}


def test_a_limit_below_the_launchers_own_memory_is_still_enforced():
    workspace("limits: {memory: 4}", SEVERAL_CASES)
    outcome = check_all({"small.c": in_c(""), "large.c": in_c("touch(5);")})
    assert case_verdicts(outcome) == {"small.c": {"AC"}, "large.c": {"MLE"}}


def test_the_supervisors_time_is_not_charged_to_a_solution():
    """Each of these calls costs the worker far more than the caller."""
    workspace()
    source = """
        import os, time
        os.mkdir("a")
        until = time.time() + 1.6
        while time.time() < until and time.process_time() < 0.12:
            os.stat("a/../" * 800)
        print(3)
    """
    assert check(source, "--time-limit", 0.2).verdict == "AC"
