"""The examples in the docs work as they are written, and links lead somewhere."""

import re

import pytest

from tests.support import ROOT
from tests.support.docs import walk_through

PAGES = sorted(ROOT.glob("docs/**/*.md"))
LINK = re.compile(r"\]\((?!https://)([^)#]*)#?([^)]*)\)")


@pytest.mark.parametrize(
    "page",
    [
        "test-a-solution.md",
        "jury-programs.md",
        "samples.md",
        "task-types.md",
    ],
)
def test_a_walk_through(page):
    """Those that need the bundled cases are in test_problems.py."""
    walk_through(page, verify_repeat=2)


@pytest.mark.parametrize("page", ["verify.md", "write-an-interactive-problem.md"])
def test_a_walk_through_from_a_new_problem(page):
    """Its first audit is of the template as it comes, which must earn no warning."""
    steps = walk_through(page, verify_repeat=2)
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
