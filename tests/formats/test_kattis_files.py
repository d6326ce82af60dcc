"""Packages as people save, copy and zip them."""

import zipfile
from pathlib import Path
from random import Random

import pytest
import yaml

from harness.errors import UsageError
from harness.formats.package_reader import flaw_of
from harness.formats.packages import locate
from harness.store.store import Store
from tests.formats.together import notes_of, of_each, run_all, run_together
from tests.support import ADDER, check, judge, snapshot, workspace, write
from tests.support.kattis import (
    ECHO,
    EXACT,
    NEW,
    TIMED,
    package,
    zipped,
)
from tests.support.loading import (
    check_all,
    fields,
    loaded,
)

MINIMAL = {"problem.yaml": TIMED, "data/secret/1.in": "1 2", "data/secret/1.ans": "3"}
ACCEPTED = {"submissions/accepted/s.sh": "#!/bin/sh\nread a b; echo $((a + b))"}


def test_an_ending_in_any_letter_case_is_judged():
    def build(given, answer):
        files = {f"data/secret/2.{given}": "2 2", f"data/secret/2.{answer}": "4"}
        wrong = {"submissions/wrong_answer/three.sh": "#!/bin/sh\necho 3"}
        return package("", **files, **ACCEPTED, **wrong)

    endings = [("IN", "ans"), ("in", "ANS"), ("In", "Ans")]
    outcome = run_all(build(*pair) for pair in endings)
    results = outcome.report["results"]
    assert fields(results, "verdict") == ["AC", "WA"] * len(endings)
    for result in results:
        assert fields(result["cases"], "name") == ["secret/1", "secret/2"]
    for number in range(len(endings)):
        assert "want its ending in lower case" in notes_of(outcome, number)[0]


STRAYS_AMONG_CASES = [
    "1 copy.in",
    "1 (2).in",
    "-2.in",
    "1.in~",
    "1.IN",
    "2.in.txt",
    "2.ans",
    "testdata.yml",
    "old copy/1.in",
]


def test_a_stray_file_is_not_judged_but_is_named():
    def build(name):
        files = {
            f"data/secret/{name.replace('.in', '.ans')}": "9",
            f"data/secret/{name}": "9 9",
        }
        return package("", **files, **ACCEPTED)

    outcome = run_all(map(build, STRAYS_AMONG_CASES))
    for number, name in enumerate(STRAYS_AMONG_CASES):
        result = outcome.report["results"][number]
        assert result["verdict"] == "AC"
        assert fields(result["cases"], "name") == ["secret/1"]
        notes = " ".join(notes_of(outcome, number))
        assert f"data/secret/{name.partition('/')[0]}" in notes


def test_a_file_that_is_called_just_in_is_no_case():
    package("", **{"data/secret/in": "9 9"})
    assert list(loaded().tests.cases) == ["secret/1"]


def test_files_that_belong_there_get_no_note():
    names = [
        "secret/README.md",
        "secret/._1.in",
        "secret/1.png",
        "sample/1.in.statement",
        "sample/1.interaction",
    ]
    package("", **{f"data/{name}": "x" for name in names})
    assert check(ADDER).report["notes"] == []


def test_a_link_that_leads_nowhere_is_named():
    package("")
    Path("p/data/secret/2.in").symlink_to("2.in")
    Path("p/data/secret/group").symlink_to("gone")
    assert (
        "each of data/secret/group, data/secret/2.in is skipped: it is a broken link"
        in check(ADDER).prose
    )


WAYS_OF_SAVING = [
    ("utf-8-sig", "\n", "byte-order mark"),
    ("utf-16", "\r\n", "UTF-16"),
    ("utf-16-le", "\r\n", "UTF-16"),
    ("utf-16-be", "\n", "UTF-16"),
    ("utf-32", "\n", "UTF-32"),
    ("utf-8", "\r\n", "line ends"),
    ("utf-8", "\r", "line ends"),
]


def test_a_case_means_the_same_however_it_was_saved():
    text = "a " * 2000 + "\nb\n"
    files = {
        f"data/secret/{number}.{ending}": text.replace("\n", line_end).encode(encoding)
        for number, (encoding, line_end, _) in enumerate(WAYS_OF_SAVING)
        for ending in ("in", "ans")
    }
    before = snapshot(package("validator_flags: space_change_sensitive", **files))
    outcome = check(
        f"import sys\nassert sys.stdin.buffer.read() == {text.encode()}\nprint({text!r}, end='')"
    )
    assert fields(outcome.result["cases"], "verdict") == ["AC"] * len(WAYS_OF_SAVING)
    causes = dict.fromkeys(cause for *_, cause in WAYS_OF_SAVING)
    for cause, note in zip(causes, outcome.report["notes"], strict=True):
        assert cause in str(note)
    assert snapshot("p") == before


@pytest.mark.parametrize(("encoding", "line_end", "cause"), WAYS_OF_SAVING)
def test_each_way_of_saving_gets_a_note_of_its_own(encoding, line_end, cause):
    saved = ("a " * 2000 + f"{line_end}b{line_end}").encode(encoding)
    package("", **{"data/secret/1.in": saved, "data/secret/1.ans": saved})
    (note,) = loaded().notes
    assert cause in note


def test_a_converted_copy_follows_its_file():
    package("", **{"data/secret/1.ans": "3".encode("utf-16")})
    assert check(ADDER).verdict == "AC"
    write("p", {"data/secret/1.ans": "4".encode("utf-16")})
    assert check(ADDER).verdict == "WA"


@pytest.mark.parametrize(
    "data", [b"\0\1\r\n\2", b"\n\0\0\0", b"1\0002\0", b"\xff\xfe\1\0", b"\xff\xfea\0b"]
)
def test_binary_data_keeps_its_bytes(data):
    package("", **{"data/secret/1.in": data})
    assert Path(loaded().tests.cases["secret/1"].input.path).read_bytes() == data


def test_settings_and_descriptions_in_utf_16():
    texts = {
        ".timelimit": "2.5\r\n",
        "data/secret/1.desc": "été",
        "data/secret/1.yaml": "args: ['{{k}}']",
    }
    package(
        NEW + "constants: {k: 7}",
        **{name: text.encode("utf-16") for name, text in texts.items()},
    )
    problem = loaded()
    assert (problem.limits.time_s, problem.tests.refs()[0].why) == (2.5, "été")
    assert problem.tests.cases["secret/1"].solution_args == ("7",)


STRAYS = [
    "README",
    "Makefile",
    "Thumbs.db",
    "a.json",
    "v.py.bak",
    "v copy.py",
    "docs/a.md",
    "lib/a.h",
    "NOTES",
]


def test_other_files_in_the_folders_of_programs_are_not_run():
    files = {
        "output_validators/v.py": EXACT,
        "input_validators/v.py": "raise SystemExit(42)",
        "graders/v.py": "print('AC 7')",
        "submissions/accepted/v.py": ADDER,
    }
    files |= {
        f"{Path(name).parent}/{stray}": "no program("
        for name in files
        for stray in STRAYS
    }
    files["data/testdata.yaml"] = "grading: custom"
    package("type: scoring\nvalidation: custom", **files)
    result = judge("run", "p").result
    assert (result["verdict"], result["score"]) == ("AC", 7)
    (validator,) = loaded().tools.validators
    assert Path(validator.source.path).name == "v.py"


def test_a_readme_alone_is_no_output_validator_and_no_submission():
    readmes = {
        f"{folder}/README": "words"
        for folder in ("output_validator", "submissions", "submissions/accepted")
    }
    package(NEW, **readmes, **{"submissions/accepted/notes.py": ADDER})
    outcome = judge("run", "p")
    assert (outcome.verdict, outcome.report["notes"], outcome.report["skipped"]) == (
        "AC",
        [],
        [],
    )


def test_a_stray_copy_inside_a_program_is_not_built():
    files = {"output_validator/v.py": EXACT, "submissions/accepted/s/v.py": ADDER}
    files |= {
        name.replace("v.py", "v copy.py"): "raise SystemExit(1)" for name in files
    }
    package(NEW, **files)
    outcome = judge("run", "p")
    assert (outcome.verdict, "output_validator/v copy.py" in outcome.prose) == (
        "AC",
        True,
    )


@pytest.mark.parametrize(
    "typed",
    [
        "1_000_000",
        "0x1F",
        "010",
        "0b11",
        "+5",
        "1:30",
        "1_0.50",
        "1.0e+3",
        "1e3",
        "yes",
        "'1_0'",
        "!!str 010",
    ],
)
def test_a_constant_is_what_pyyaml_reads(typed):
    package(f"{NEW}constants:\n  k: {typed}")
    assert dict(loaded().overlay.constants)["k"] == str(yaml.safe_load(typed))


def test_numbers_nulls_and_repeated_keys_are_what_pyyaml_reads():
    settings = """
        name: first
        name: 1.10
        validator_flags: Null
        constants: {k: 010, odd: 0x_}
        limits: {memory: 1, output: NULL, memory: 1_024, time_limit: 0x2}
    """
    package(settings, **{"data/secret/1.yaml": "args: [1_000, '1_000', no]"})
    problem = loaded()
    assert (problem.title, problem.limits[:3]) == ("1.10", (2, 1024, 64))
    assert problem.tests.cases["secret/1"].solution_args == ("1000", "1_000", "no")
    assert [note.partition(";")[0] for note in problem.notes] == [
        "p/problem.yaml:1: 'name' is ignored, as the same key comes again below",
        "p/problem.yaml:4: YAML reads 010 as 8",
        "p/problem.yaml:5: 'memory' is ignored, as the same key comes again below",
    ]


def test_a_workspace_still_means_what_was_typed():
    workspace(
        tests="groups: [{name: main, cases: [{name: NULL, input: 1_000, answer: 1_000}]}]"
    )
    results = check_all([ECHO, "print(1000)"])
    assert fields(results, "verdict") == ["AC", "WA"]
    assert results[0]["cases"][0]["name"] == "NULL"


def doubling(folder):
    """Members and links of a chain of folders, each of which links to the next one twice."""
    members = {
        f"{folder}/d{level}/1.{ending}": "3"
        for level in range(17)
        for ending in ("in", "ans")
    }
    return members, {
        f"{folder}/d{level}/{name}": f"../d{level + 1}"
        for level in range(16)
        for name in "ab"
    }


@pytest.mark.parametrize(
    "folder",
    ["data/secret", "data/secret/1.files", "submissions/accepted/s", "include/python3"],
)
@pytest.mark.parametrize("as_zip", [True, False])
def test_links_that_multiply_folders_are_refused(refusal, folder, as_zip):
    members, links = doubling(folder)
    write("p", MINIMAL | members)
    for link, target in links.items():
        Path("p", link).symlink_to(target)
    path = zipped(MINIMAL | members, links) if as_zip else "p"
    assert "the same folders too many times" in refusal(path)


def test_groups_may_link_to_every_earlier_group():
    package("", {f"secret/g{level}/1": ("1 2", "3") for level in range(5)})
    for level in range(5):
        for earlier in range(level):
            Path(f"p/data/secret/g{level}/g{earlier}").symlink_to(f"../g{earlier}")
    assert len(loaded().tests.refs()) == 31


@pytest.mark.parametrize("as_zip", [True, False])
def test_a_folder_400_deep_is_refused(refusal, as_zip):
    members = MINIMAL | {"data/secret/" + "d/" * 400 + "1.in": "1"}
    path = zipped(members) if as_zip else write("p", members)
    assert "nested more than 100 deep" in refusal(path)


def test_a_zip_with_a_name_that_no_file_can_have(refusal):
    assert "no file here can have the name" in refusal(zipped({"x" * 300: ""}))


@pytest.mark.parametrize(
    "method",
    [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA],
)
def test_a_damaged_zip_is_unpacked_or_refused(method):
    with zipfile.ZipFile("p.zip", "w", method) as archive:
        archive.writestr(zipfile.ZipInfo("problem.yaml"), TIMED * 9, method)
    whole, rng, store, refused = (
        Path("p.zip").read_bytes(),
        Random(method),
        Store.open("store"),
        0,
    )
    for place in range(len(whole)):
        Path("p.zip").write_bytes(whole[:place] + rng.randbytes(1) + whole[place + 1 :])
        try:
            locate("p.zip", store)
        except UsageError:
            refused += 1
    store.close()
    assert refused


def test_a_zip_may_hold_other_things_beside_the_package():
    files = MINIMAL | {"submissions/accepted/s.py": ADDER}

    def build(top):
        members = {top + name: text for name, text in files.items()}
        beside = {
            "README.md": "words",
            "docs/a.txt": "words",
            f"__MACOSX/{top}data/secret/._1.in": "",
        }
        return zipped(members | beside)

    results = run_together(map(build, ("p/", "download/p/", "data/")))
    assert of_each(results, "s.py", "verdict") == ["AC"] * 3
    for cases in of_each(results, "s.py", "cases"):
        assert fields(cases, "name") == ["secret/1"]


def test_a_zip_of_several_packages_names_them():
    outcome = judge(
        "run",
        zipped(
            {f"{top}/{name}": text for top in "ab" for name, text in MINIMAL.items()}
        ),
    )
    assert (outcome.status, "several packages (a, b)" in outcome.prose) == (2, True)


@pytest.mark.parametrize("size", [2, 1023, 1024, 1025, 1026, 5000])
def test_a_carriage_return_is_seen_at_the_end_of_a_file_of_any_size(size):
    Path("flawed").write_bytes(b"\r\n".rjust(size, b"1"))
    Path("clean").write_bytes(b"\n".rjust(size, b"1"))
    assert (flaw_of("flawed").cause, flaw_of("clean")) == (
        "has Windows or old Mac line ends (CR)",
        None,
    )
