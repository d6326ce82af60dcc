"""The examples in the docs work as they are written, and links lead somewhere."""

import re

import pytest

from tests.support import ROOT, long
from tests.support.docs import walk_through

PAGES = sorted(ROOT.glob("docs/**/*.md"))
LINK = re.compile(r"\]\((?!https://)([^)#]*)#?([^)]*)\)")
# In place of the hundred or so runs of a `verify` that has no options.
TWO_RUNS = (r"^judge verify \w+$", r"\g<0> --repeat 2")


@pytest.mark.parametrize(
    ("page", "rewrite"),
    [
        ("test-a-solution.md", None),
        ("samples.md", None),
        ("jury-programs.md", TWO_RUNS),
        ("task-types.md", TWO_RUNS),
        long("jury-programs.md", None),
        long("task-types.md", None),
    ],
)
def test_a_walk_through(page, rewrite):
    """Those that need the bundled cases are in test_problems.py."""
    walk_through(page, rewrite)


@pytest.mark.parametrize(
    ("page", "rewrite"),
    [
        ("verify.md", None),
        ("write-an-interactive-problem.md", TWO_RUNS),
        long("write-an-interactive-problem.md", None),
    ],
)
def test_a_walk_through_from_a_new_problem(page, rewrite):
    """Its first audit is of the template as it comes, which must earn no warning."""
    steps = walk_through(page, rewrite)
    audits = [printed for command, printed in steps if "judge verify" in command]
    assert "warning" not in audits[0]


def test_the_failure_in_the_readme(bundle):
    walk_through("README.md")


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_links_lead_to_pages_and_headings():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES]:
        for target, anchor in LINK.findall(re.sub("`[^`\n]*`", "", page.read_text())):
            anchors = anchors_of(page.parent / target if target else page)
            assert not anchor or anchor in anchors, (page, target, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    linked = {ROOT / target for target, _ in LINK.findall(readme)}
    assert set(PAGES) <= linked
