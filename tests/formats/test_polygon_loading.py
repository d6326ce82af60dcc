"""What the loader makes of problem.xml, and what it refuses."""

import json
from pathlib import Path

import pytest

from harness.errors import UsageError
from harness.formats.packages import load_package
from harness.model.task_types import RunTwiceTask
from harness.model.test_set import GeneratedData
from harness.store.store import Store
from tests.support.polygon import edit, generated, group, package, solution, source


@pytest.fixture
def load(tmp_path):
    store = Store(str(tmp_path / "store"))
    return lambda root: load_package(str(root), store)


def test_limits_are_in_milliseconds_and_bytes(load):
    problem = load(package())
    assert (problem.title, problem.limits.time_s, problem.limits.memory_mb) == (
        "A plus B",
        2.5,
        128,
    )
    assert [problem.tests.is_sample(ref) for ref in problem.tests.refs()] == [
        True,
        False,
    ]
    assert not problem.scoring.scored
    assert problem.notes == ()


def test_a_call_is_split_at_blanks_outside_quotes_and_by_no_shell(load):
    problem = load(
        package(tests=generated("-s=&quot;a b&quot; it's \\d $x &quot;&quot; 1..5"))
    )
    assert problem.tests.cases["01"].input == GeneratedData(
        "gen", ("-s=a b", "it's", "\\d", "$x", "", "1..5"), True
    )


@pytest.mark.parametrize(
    ("kind", "language", "flags"),
    [
        ("cpp.g++", "cpp", ("-std=gnu++11",)),
        ("cpp.g++14", "cpp", ("-std=gnu++14",)),
        ("cpp.msys2-mingw64-9-g++17", "cpp", ("-std=gnu++17",)),
        ("cpp.gcc14-64-msys2-g++23", "cpp", ("-std=gnu++23",)),
        ("cpp.ms2017", "cpp", ("-std=gnu++17",)),
        ("c.gcc", "c", ()),
        ("csharp.mono", "csharp", ()),
        ("python.2", "python2", ()),
        ("python.pypy2", "python2", ()),
        ("java21", "java", ()),
        ("kotlin17", "kotlin", ()),
        ("pas.dpr", "pascal", ("-Mdelphi",)),
        ("scala", "", ()),
    ],
)
def test_source_types(load, kind, language, flags):
    problem = load(
        package({"solutions/x": "x"}, solutions=solution("x", "accepted", kind=kind))
    )
    built = problem.submissions[1].source
    assert (built.language, built.flags) == (language, flags)
    assert any("Visual C++" in note for note in problem.notes) == (kind == "cpp.ms2017")


def test_groups_come_after_those_that_they_depend_on(load):
    tests = "".join(generated("1 1", group=name, points=25) for name in "dcba")
    groups = (
        group("d", needs="bc")
        + group("b", needs="a")
        + group("c", needs=("a", "empty"))
        + group("a")
    )
    problem = load(package(tests=tests, groups=groups + group("empty")))
    assert [each.name for each in problem.tests.root.members] == ["a", "c", "b", "d"]


@pytest.mark.parametrize(
    ("judging", "runs", "rest", "twice"),
    [
        ('run-count="2"', "", "", False),
        ('run-count="2"', "<runs><run>1</run></runs>", "", False),
        ('run-count="2"', "<runs><run>1</run><run>2</run></runs>", "", True),
        ("", "", '<tags><tag value="run-twice"/></tags>', True),
    ],
)
def test_which_runs_meet_the_interactor(load, judging, runs, rest, twice):
    assets = f"<interactor>{source('files/check.py')}{runs}</interactor>"
    task_type = load(package(judging=judging, assets=assets, rest=rest)).task_type
    assert isinstance(task_type, RunTwiceTask)
    assert task_type.talks_twice == twice


def test_the_authors_stress_tests_are_drawn_on(load):
    listed = "".join(f'<stress path="stresses/00{n}"/>' for n in (1, 2))
    files = {"stresses/001": json.dumps({"scriptPattern": "gen 7 -n=[-5..100] "})}
    problem = load(
        package(
            files,
            tests='<test method="manual"/>',
            rest=f"<stresses><list>{listed}</list></stresses>",
        )
    )
    assert list(map(str, problem.tools.stress)) == [
        "gen 7 -n=-5..100",
        "gen 7 -n=-5..100 {seed}",
    ]
    assert problem.notes == (
        "the stress test stresses/002 is left out: it is missing, or has no scriptPattern",
    )


def test_polygons_manifest_is_read_when_another_judges_has_taken_its_name(load):
    root = package()
    (root / "problem.xml").rename(root / "problem.xml.polygon")
    (root / "problem.xml").write_text('<problem version="1.0" id="sum"/>')
    assert load(root).title == "A plus B"


def test_what_is_left_out_is_named(load):
    solutions = (
        solution("main.py", "failed")
        + solution("gone.py", "accepted")
        + solution("main.py", "novel")
    )
    root = edit(
        package(solutions=solutions),
        "</judging>",
        '<testset name="pretests"/><testset name="big"/></judging>',
    )
    problem = load(root)
    assert [each.name for each in problem.submissions] == [
        "accepted/main.py",
        "untagged/main.py",
    ]
    assert problem.notes == (
        "only the testset 'tests' is judged, and not big",
        "solutions/main.py is not run: its tag is 'failed'",
        "solutions/gone.py is not run: it is missing",
        "solutions/main.py is held to no verdict: the tag 'novel' is unknown",
    )


@pytest.mark.parametrize("as_sections", [True, False])
def test_the_statement_is_put_together_with_its_images(load, as_sections):
    parts = {
        "legend": "Add.\r\n\\includegraphics{plus}",
        "input": "$a$ and $b$",
        "notes": "",
        "tutorial": "Secret.",
    }
    files = {
        f"statement-sections/english/{name}.tex": text.encode()
        for name, text in parts.items()
    }
    files = (
        files
        if as_sections
        else {"statements/english/problem-properties.json": json.dumps(parts)}
    )
    images = {
        "statements/english/plus.png": b"image",
        "statements/english/spoiler.png": b"other",
    }
    statement = Path(load(package(files | images)).statement)
    assert statement.read_bytes() == (
        b"\\problemname{A plus B}\n\nAdd.\n\\includegraphics{plus}\n\n\\section*{Input}\n$a$ and $b$\n"
    )
    assert sorted(path.name for path in statement.parent.iterdir()) == [
        "plus.png",
        "problem.tex",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_on_windows(load, encoding):
    path = package() / "problem.xml"
    path.write_bytes(
        path.read_text()
        .replace("utf-8", encoding[:6].rstrip("-"))
        .replace("\n", "\r\n")
        .encode(encoding)
    )
    assert list(load(path.parent).tests.cases) == ["01", "02"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "<problem ",
            '<!DOCTYPE p [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><problem ',
            "declares entities",
        ),
        ("</problem>", "", "not XML that can be read"),
        ("judging", "other", "not of a Polygon package"),
        (
            "</assets>",
            "<scorer/></assets>",
            "has a <scorer>, which the judge does not support",
        ),
        ("<judging ", '<judging run-count="3"', "run-count is '3'"),
        ("<judging ", '<judging input-file="../x"', "plain name for input-file"),
        ("<judging ", '<judging run-count="2"', "runs twice with no interactor"),
        ('cmd="gen', 'from-file="../x" cmd="gen', "plain name for from-file"),
        (
            'olymp.sty"/>',
            'gen.py"><stages><stage name="run"/></stages><assets><asset name="solution"/></assets></file>',
            "for the stage 'run'",
        ),
        ('type="testlib"', 'type="ejudge"', "of the type 'ejudge'"),
        (
            ">2500<",
            ">2.5s<",
            "<time-limit>, in milliseconds: expected a plain number, found '2.5s'",
        ),
        (
            ">134217728<",
            ">256<",
            "<memory-limit>, in bytes: must be at least 1,048,576, not 256",
        ),
        ("<test-count>2", "<test-count>3", "<test-count> is 3, but <tests> lists 2"),
        ("tests/%02d<", "tests/%s<", "expected a pattern such as"),
        ("tests/%02d<", "../%02d<", "'../01' lies outside the package"),
        (
            "tests/%02d<",
            "tests/%03d<",
            "the input of test 1, 'tests/001', is not in the package",
        ),
        (
            "files/check.py",
            "files/gone.py",
            "the source of the checker, 'files/gone.py', is not in the package",
        ),
        ('cmd="gen', 'cmd="other', "test 02 calls 'other'"),
        ('tag="main"', 'tag="accepted"', "no main solution"),
        (
            "</solutions>",
            solution("main.py", "main") + "</solutions>",
            "2 solutions have the tag 'main'",
        ),
        ('sample="true"', 'points="nan"', "the points of test 1: expected"),
    ],
)
def test_refusals(load, old, new, said):
    with pytest.raises(UsageError, match=r"sum/problem\.xml: ") as caught:
        load(edit(package(), old, new))
    assert said in str(caught.value)


@pytest.mark.parametrize(
    ("groups", "said"),
    [
        (group("a", needs="b") + group("b", needs="a"), "go in a circle"),
        (group("a", needs="z"), "depends on 'z', which is no group"),
        (group("a", "best-test"), "points-policy 'best-test'"),
        (group("a", points=30), "has 30 points, but those of its tests add up to 50"),
        (group("a") + group("a"), "the same name"),
    ],
)
def test_refusals_of_groups(load, groups, said):
    with pytest.raises(UsageError, match=said):
        load(
            package(
                tests=generated("1 1", group="a", points=50)
                + generated("2 2", group="b"),
                groups=groups,
            )
        )
