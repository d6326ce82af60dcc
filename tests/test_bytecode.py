"""A Python jury program's code is kept between commands, and changes no result."""

import marshal

from support import ADDER, check, workspace

CHECKER = "import sys, helper\nassert helper.ACCEPTS, 'asserted'\nsys.exit(42)\n"


def verdict_with(helper, **more):
    workspace("checker: jury/checker.py", **{"jury/checker.py": CHECKER, "jury/helper.py": helper})
    return check(ADDER, **more)


def test_the_kept_code_follows_edits(own_cache):
    assert [verdict_with(f"ACCEPTS = {value}").status for value in (1, 0, 1)] == [0, 3, 0]
    assert len(list(own_cache.glob("entries/*/code"))) == 2


def test_damaged_code_is_made_again(own_cache):
    verdict_with("ACCEPTS = 1")
    (kept,) = own_cache.glob("entries/*/code")
    kept.write_bytes(marshal.dumps(dict.fromkeys(marshal.loads(kept.read_bytes()), compile("1 / 0", "", "exec"))))
    assert verdict_with("ACCEPTS = 1").status == 0


def test_the_judges_own_python_settings_do_not_reach_it():
    outcome = verdict_with("ACCEPTS = 1 is 2", env={"PYTHONOPTIMIZE": "1"})
    assert (outcome.status, "asserted" in outcome.out, "SyntaxWarning" in outcome.err) == (3, True, False)


def test_a_syntax_error_is_reported_as_the_jurys():
    outcome = verdict_with("ACCEPTS = (")
    assert (outcome.status, "SyntaxError" in outcome.out) == (3, True)
