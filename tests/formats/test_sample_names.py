"""Which files are samples, whose they are, and what the next one is called."""

import os
import zipfile
from pathlib import Path

import pytest

from harness.errors import UsageError
from harness.formats.loose.samples import (
    find_samples,
    next_sample,
    samples_in,
)
from harness.formats.loose.settings import FolderSettings
from harness.store.store import Store
from tests.support import ADDER, judge, write

ELF = b"\x7fELF\2\1\1\0\0\0"


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "store"))


def lay(names):
    """Each file holds its own name, so no two are the same."""
    write(".", {name: name for name in names.split()})


def pairs(found):
    return [
        " ".join(os.path.relpath(path) for path in sample[1:] if path)
        for sample in found.samples
    ]


STYLES = [
    ("1.in 1.out", "1", "2.in 2.out"),
    ("1.in 1.ans", "1", "2.in 2.ans"),
    ("9.in 9.sol", "9", "10.in 10.sol"),
    ("1.IN 1.Out", "1", "2.IN 2.Out"),
    ("Case1.in case1.out", "Case1", "Case2.in case2.out"),
    ("1.in.txt 1.out.txt", "1", "2.in.txt 2.out.txt"),
    (
        "test/sample-1.in test/sample-1.out",
        "sample-1",
        "test/sample-2.in test/sample-2.out",
    ),
    ("input1.txt output1.txt", "1", "input2.txt output2.txt"),
    ("input1.txt expected_output1.txt", "1", "input2.txt expected_output2.txt"),
    ("input1.in output1.out", "1", "input2.in output2.out"),
    ("in1 out1", "1", "in2 out2"),
    ("in1.txt ans1.txt", "1", "in2.txt ans2.txt"),
    ("testI1.txt testO1.txt", "1", "testI2.txt testO2.txt"),
    ("I.1 O.1", "1", "I.2 O.2"),
    ("tests/01 tests/01.a", "01", "tests/02 tests/02.a"),
    ("example.01 example.01.a", "example.01", "example.02 example.02.a"),
    ("tests/001.dat tests/001.ans", "001", "tests/002.dat tests/002.ans"),
    ("input/input0.txt output/output0.txt", "0", "input/input1.txt output/output1.txt"),
    ("in/s1.txt out/s1.txt", "s1", "in/s2.txt out/s2.txt"),
    ("Tests/in/01.in Tests/out/01.in", "01", "Tests/in/02.in Tests/out/02.in"),
    ("in_1.txt out_1.txt", "1", "in_2.txt out_2.txt"),
    ("x.in.1 x.out.1", "x.1", "x.in.2 x.out.2"),
    ("x.dummy.in.1a x.dummy.out.1a", "x.dummy.1a", "x.dummy.in.2a x.dummy.out.2a"),
    ("x.in1 x.ou1", "x.1", "x.in2 x.ou2"),
    ("in/in01 out/in01", "01", "in/in02 out/in02"),
    ("x.in1 x.out1", "x.1", "x.in2 x.out2"),
    (
        "sample_ts1_input.txt sample_ts1_output.txt",
        "sample_ts1",
        "sample_ts2_input.txt sample_ts2_output.txt",
    ),
    (
        "SampleInput1.txt SampleOutput1.txt",
        "Sample1",
        "SampleInput2.txt SampleOutput2.txt",
    ),
    (
        "inside-out.1.in inside-out.1.out",
        "inside-out.1",
        "inside-out.2.in inside-out.2.out",
    ),
    ("data/sample/1.in data/sample/1.ans", "1", "data/sample/2.in data/sample/2.ans"),
    ("input.txt output.txt", "input", "1.in 1.out"),
    ("inputf.in outputf.in", "inputf", "1.in 1.out"),
    ("tests/edge.in tests/edge.out", "edge", "tests/1.in tests/1.out"),
    ("1.in", "1", "2.in 2.out"),
    ("in/1.txt", "1", "in/2.txt out/2.txt"),
    ("tests/01", "01", "tests/02 tests/02.a"),
]


@pytest.mark.parametrize(("names", "name", "following"), STYLES)
def test_a_style_is_read_and_continued(names, name, following):
    lay(f"sol.cpp {names}")
    found = find_samples("sol.cpp", None)
    assert (pairs(found), found.samples[0].name, found.notes) == ([names], name, ())
    assert " ".join(map(os.path.relpath, next_sample(found, "sol.cpp"))) == following
    lay(following)
    assert sorted(pairs(find_samples("sol.cpp", None))) == sorted([names, following])


def test_order_is_natural_and_the_summary_says_what_was_found():
    lay("test/10.in test/10.out test/2.in test/2.out test/3.in test/7.out")
    found = find_samples("", None)
    assert [sample.name for sample in found.samples] == ["2", "3", "10"]
    assert found.summary == "3 samples in test/, as 2.in and 2.out; 1 with no answer"
    assert found.notes == ("left out test/7.out: no input goes with it",)


def test_other_files_are_not_samples():
    lay(
        "sol.cpp in.py input.cpp README README.md CMakeLists.txt Makefile.in config.h.in notes.txt sign-in.txt"
    )
    lay("1.in~ 1.in.bak in/README.txt in/gen.py tests/test_sol.py")
    write(".", {"a.out": ELF, "sol": ELF, "1": ELF})
    assert find_samples("sol.cpp", None) is None
    lay("a.in")
    found = find_samples("sol.cpp", None)
    assert (pairs(found), found.notes) == (["a.in"], ())


def test_wide_text_is_not_taken_for_a_binary():
    write(".", {"1.in": "1 2\n".encode("utf-16"), "2.in": b"\0\1"})
    found = find_samples("", None)
    assert (pairs(found), found.notes) == (["1.in"], ("left out 2.in: it is not text",))


def test_a_role_word_inside_a_name_does_not_confuse_two_samples():
    lay("big.in big.ans big-input.in big-input.ans big-output.in big-output.ans")
    assert pairs(find_samples("", None)) == [
        f"{stem}.in {stem}.ans" for stem in ("big", "big-input", "big-output")
    ]


def test_in_and_out_pair_by_the_whole_name_first():
    lay("in/max.txt in/max_ans.txt out/max.txt out/max_ans.txt")
    assert pairs(find_samples("", None)) == [
        "in/max.txt out/max.txt",
        "in/max_ans.txt out/max_ans.txt",
    ]


def test_what_might_be_a_sample_is_named_when_it_is_left_out():
    lay("tests/1.in tests/2.txt tests/old/1.in tests/notes/a.md")
    found = find_samples("", None)
    assert pairs(found) == ["tests/1.in"]
    assert [note.partition(":")[0] for note in found.notes] == [
        "left out tests/2.txt",
        "left out tests/old/",
    ]


@pytest.mark.parametrize(
    ("names", "clash"),
    [
        ("1.in 1.out 1.ans", "1.ans and 1.out could both be the answer to 1.in"),
        (
            "in1.txt input1.txt out1.txt",
            "out1.txt could be the answer to in1.txt or to input1.txt",
        ),
        ("a.cpp b.cpp a1.in b1.in", r"several problems \(a, b\)"),
        ("tests/A/1.in tests/B/1.in", r"several folders \(A/, B/\)"),
        (
            "sol-tests/1.in sol_samples/1.in",
            r"several folders \(sol-tests/, sol_samples/\)",
        ),
    ],
)
def test_a_clash_is_named(names, clash):
    lay(names)
    with pytest.raises(UsageError, match=clash):
        find_samples("sol.cpp", None)


def test_a_compilers_default_name_does_not_mean_problem_a():
    lay("a.cpp b.cpp a1.in b1.in")
    with pytest.raises(UsageError, match="several problems"):
        find_samples("a.out", None)


def test_the_command_judges_only_the_solutions_own_samples_however_they_were_saved():
    write(".", {"a.py": ADDER, "b.py": "", "a.out": ELF, "b1.in": "1 2", "b1.out": "0"})
    write(
        ".", {"A1.IN": b"\xef\xbb\xbf1 2\r\n", "a1.ans.txt": "3\r\n".encode("utf-16")}
    )
    outcome = judge("test", "a.py")
    assert outcome.status == 0, outcome.prose
    assert "1 sample in this folder, as A1.IN and a1.ans.txt" in outcome.prose
    assert "left out b1.in: named after another problem" in outcome.prose


def test_two_answers_that_agree_are_no_clash():
    write(".", {"1.in": "1", "1.out": "2", "1.ans": "2"})
    assert pairs(find_samples("", None)) == ["1.in 1.ans"]


@pytest.mark.parametrize(
    ("names", "solution", "own", "following"),
    [
        ("a.cpp b.cpp a1.in b1.in b1.out b1.ans", "a.cpp", ["a1.in"], "a2.in"),
        ("B/a.cpp B/b1.in", "B/a.cpp", ["B/b1.in"], "B/b2.in"),
        (
            "B/sol.cpp tests/A/1.in tests/B/1.in",
            "B/sol.cpp",
            ["tests/B/1.in"],
            "tests/B/2.in",
        ),
        ("a.cpp t1.in t2.in", "a.cpp", ["t1.in", "t2.in"], "t3.in"),
        ("a.cpp a-notes/x.md a-sum/1.in", "a.cpp", ["a-sum/1.in"], "a-sum/2.in"),
        ("a.cpp in/a01 in/b01", "a.cpp", ["in/a01", "in/b01"], "in/b02"),
        (
            "x.py tests/big/1.in tests/g1_n/1.in",
            "x.py",
            ["tests/big/1.in", "tests/g1_n/1.in"],
            "tests/g1_n/2.in",
        ),
        ("a.cpp a1.in b1.in", "a.cpp", ["a1.in"], "a2.in"),
        ("a.cpp b.cpp A1.in B1.in", "b_slow.py", ["B1.in"], "B2.in"),
        ("a.cpp b.cpp a.in b.in", "b.cpp", ["b.in"], "b-1.in"),
        ("a.cpp b.cpp a1.in", "b.cpp", [], "b-1.in"),
        ("c1.cpp c2.cpp c1.in c2.in", "c1.cpp", ["c1.in"], "c1-1.in"),
        ("sum.py summit.py sum1.in summit1.in", "sum.py", ["sum1.in"], "sum2.in"),
        ("a.cpp A/1.in B/1.in", "a.cpp", ["A/1.in"], "A/2.in"),
        ("b.cpp tests/a/1.in tests/b/1.in", "b.cpp", ["tests/b/1.in"], "tests/b/2.in"),
        ("b.cpp tests/a/1.in", "b.cpp", [], "1.in"),
        (
            "A/sol.cpp A/test/1.in B/test/1.in 1.in",
            "A/sol.cpp",
            ["A/test/1.in"],
            "A/test/2.in",
        ),
        ("src/main.rs tests/1.in", "src/main.rs", ["tests/1.in"], "tests/2.in"),
        ("a.cpp brute.py a1.in", "brute.py", ["a1.in"], "a2.in"),
        ("sol.py a.in b.in", "sol.py", ["a.in", "b.in"], "1.in"),
        ("1.cpp 1.in 2.in", "1.cpp", ["1.in", "2.in"], "3.in"),
        ("sol.py input.txt output.txt test/1.in", "sol.py", ["test/1.in"], "test/2.in"),
        ("sol.py 1.in 1.out 2.ans", "sol.py", ["1.in 1.out"], "3.in"),
        (
            "sol.py samples/1.in tests/1.in",
            "sol.py",
            ["samples/1.in", "tests/1.in"],
            "tests/2.in",
        ),
    ],
)
def test_a_solution_gets_its_own_samples(names, solution, own, following):
    lay(names)
    found = find_samples(solution, None)
    assert (pairs(found) if found else []) == own
    new = [os.path.relpath(path) for path in next_sample(found, solution)]
    assert new[0] == following
    lay(" ".join(new))
    again = find_samples(solution, None)
    assert sorted(pairs(again)) == sorted([*own, " ".join(new)])
    assert len({sample.name for sample in again.samples}) == len(own) + 1


def zipped(names):
    with zipfile.ZipFile("tests.zip", "w") as archive:
        for name in names.split():
            archive.writestr(name, name)
    return "tests.zip"


def test_a_zip_is_read_through_its_wrapper_and_never_added_to(store):
    found = samples_in(
        zipped("x/st1/1.in x/st1/1.out x/st2/1.in x/st2/1.out __MACOSX/x/1.in"), store
    )
    assert [sample.name for sample in found.samples] == ["st1/1", "st2/1"]
    assert found.summary == "2 samples in tests.zip, as 1.in and 1.out"
    assert next_sample(found, "sol.py") == (
        os.path.abspath("1.in"),
        os.path.abspath("1.out"),
    )


def test_the_solution_chooses_among_a_zips_problems(store):
    contest = zipped("kolo/kolo.in.1 kolo/kolo.out.1 zid/zid.in.1 zid/zid.out.1")
    assert [
        sample.name for sample in samples_in(contest, store, "zid.cpp").samples
    ] == ["zid.1"]
    with pytest.raises(
        UsageError,
        match=r"^tests.zip/ holds samples in several folders \(kolo/, zid/\)",
    ):
        samples_in(contest, store)


def test_code_jams_test_sets_are_one_problem(store):
    sets = ("sample_test_set_1/sample_ts1", "test_set_1/ts1", "test_set_2/ts2")
    found = samples_in(
        zipped(" ".join(f"{each}_input.txt {each}_output.txt" for each in sets)), store
    )
    assert [(sample.name, bool(sample.answer)) for sample in found.samples] == [
        (each, True) for each in sets
    ]


def test_too_many_samples_are_refused(store, monkeypatch):
    monkeypatch.setattr("harness.formats.loose.folder.MAX_CASES", 2)
    with pytest.raises(
        UsageError, match=r"tests.zip holds more than the limit of 2 samples"
    ):
        samples_in(zipped("1/1.in 2/1.in 3/1.in"), store)


def test_a_place_with_no_samples_says_what_it_has(store):
    lay("t/1.out")
    os.symlink("..", "t/tests")
    with pytest.raises(
        UsageError,
        match=r"no samples in t/; left out t/1.out: no input goes with it; name them",
    ):
        samples_in("t", store)
    with pytest.raises(UsageError, match="neither a folder nor a zip"):
        samples_in("t/1.out", store)


def test_settings_are_read_even_with_no_samples():
    write(
        ".",
        {
            "judge.yaml": "title: Sum\nlimits: {time: 1.5}\nfiles: {input: sum.in}\ninteractive: yes\n"
        },
    )
    found = find_samples("", None)
    assert found.samples == ()
    assert found.settings == FolderSettings(
        time_s=1.5, files=("sum.in", ""), interactive=True, title="Sum"
    )
    Path("judge.yaml").write_text("files: {output: ../x}\n")
    with pytest.raises(
        UsageError, match=r"judge.yaml:1: output: expected a file's name with no folder"
    ):
        find_samples("", None)
