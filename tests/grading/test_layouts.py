"""Whose each file is, and which of a person's files is the solution."""

import os
import random
import struct
import zipfile
from pathlib import Path
from unicodedata import normalize
from zlib import crc32

import pytest

from harness.build import languages
from harness.formats.workspace.config import bundle_folder, open_workspace
from harness.grading.handins import ClassReader
from harness.grading.names import NameReader
from harness.grading.owners import find_owners
from harness.grading.platforms import parse_platform_name
from harness.grading.solutions import find_solutions
from harness.model.limits import Limits
from harness.model.problem import FolderOrigin, Problem
from harness.model.programs import Grader, Overlay
from harness.model.task_types import BatchTask
from harness.store.store import Store
from tests.support import write
from tests.support.grading import MAX, SUM, SUM_IN_C, zipped

TITLES = {"two_sum": "Add Them", "sum": "", "largest": ""}
PLAIN = Overlay()


@pytest.fixture
def find(shared_cache):
    """Gives each person's work, and the files that are nobody's."""
    store = Store.open(str(shared_cache))
    known = open_workspace(bundle_folder(), store).languages

    def found(handed, graded=TITLES, titles=TITLES, path="class", overlay=PLAIN):
        write(path, handed if isinstance(handed, dict) else dict.fromkeys(handed, SUM))
        names = NameReader(titles, languages.extensions(known))
        people, strays = find_owners(
            ClassReader(store, ignored=()).read(path),
            names,
            sole_problem=len(graded) == 1,
        )
        problems = [
            Problem(
                name, "", FolderOrigin(""), Limits(), BatchTask(), None, overlay=overlay
            )
            for name in graded
        ]
        works = {
            name: find_solutions(
                own, problems, names, known, os.path.realpath(f"copies/{place}")
            )
            for place, (name, own) in enumerate(people.items())
        }
        return works, [file.class_path for file in strays]

    yield found
    store.close()


def files_of(works):
    return {
        name: {problem: each.file for problem, each in work.solutions.items()}
        for name, work in works.items()
    }


def notes_of(work):
    return [note.text for note in work.notes]


LAYOUTS = [
    "{person}/{problem}.py",
    "{person}/{problem}/main.py",
    "{person}/week 1/src/{problem}_final.PY",
    "{problem}/{person}.py",
    "{problem}/{person}/solution.py",
    "{problem}/{person}_{problem}.py",
    "{person}_{problem}.py",
    "{person} - {problem}.py.txt",
    "{problem}_{person}.py",
    "{person}_{problem}/answer.py",
    "{person}_{id}_assignsubmission_file_/{problem}.py",
    "{person}_{id}_assignsubmission_file/{problem}.py",
    "{person}_{id}_assignsubmission_file_{problem}.py",
    "CS1-{problem}-77/{person}_{fresh}_assignsubmission_file/answer.py",
    "{person}_{id}_{fresh}_{problem}.py",
    "{person}_LATE_{id}_{fresh}_{problem}-1.py",
    "{problem}/{person}_{id}_{fresh}_answer-2.py",
]


@pytest.mark.parametrize("wrapping", ["", "download/all of it/"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(find, layout, wrapping):
    draw = random.Random(layout)
    spellings = {
        "two_sum": ["two_sum", "Two Sum", "TWO-SUM", "TwoSum", "add them"],
        "sum": ["sum", "Sum"],
    }
    spelled = {problem: draw.choice(names) for problem, names in spellings.items()}
    expected = {
        person: {
            problem: wrapping
            + layout.format(
                person=person, problem=name, id=100 + n, fresh=draw.randrange(10**6)
            )
            for problem, name in spelled.items()
        }
        for n, person in enumerate(
            ["student1", "Student 2", "Ученик Три", "学生四", "élève-cinq", "=1+1"]
        )
    }
    clutter = [
        "__MACOSX/student1/._sum.py",
        f"{wrapping}.DS_Store",
        f"{wrapping}Thumbs.db",
    ]
    works, strays = find(
        [*(file for own in expected.values() for file in own.values()), *clutter]
    )
    assert (files_of(works), strays) == (expected, [])


@pytest.mark.parametrize(
    ("file", "person"),
    [
        ("student1/sum.py", "student1"),
        ("student1/sum/main.py", "student1"),
        ("wrapper/student1/sum.py", "student1"),
        ("sum/student1.py", "student1"),
        ("wrapper/sum/student1.py", "student1"),
        ("student1_sum.py", "student1"),
        ("largest/sum.py", "largest"),
        ("Default team_assignsubmission_file/sum.py", "Default team"),
        ("LATE_anon_aB3x9_456_sum.py", "anon_aB3x9"),
        ("student--one_late_12_456_sum.py", "student--one"),
        ("student1/sum_1_2_final.py", "student1"),
    ],
)
def test_a_class_of_one(find, file, person):
    assert files_of(find([file])[0]) == {person: {"sum": file}}


def test_namesakes_stay_apart_and_spellings_come_together(find):
    moodle = [f"Participant_{number}_assignsubmission_file/sum.py" for number in (7, 8)]
    assert list(find(moodle, path="moodle")[0]) == [
        "Participant (7)",
        "Participant (8)",
    ]
    assert list(find(["same_1_5_sum.py", "same_2_6_largest.py"], path="canvas")[0]) == [
        "same (1)",
        "same (2)",
    ]
    works, _ = find([normalize("NFD", "largest/Élève Un.py"), "sum/élève_un.py"])
    assert files_of(works) == {
        "Élève Un": {"largest": "largest/Élève Un.py", "sum": "sum/élève_un.py"}
    }
    assert notes_of(works["Élève Un"]) == [
        "Élève Un and élève_un are taken for one person"
    ]


@pytest.mark.parametrize(
    ("name", "person", "own_name"),
    [
        ("team_1_501_9001_Main.java", "team_1", "Main.java"),
        ("team_1_LATE_501_9001_Main.java", "team_1", "Main.java"),
        ("2024001_501_9001_main.py", "2024001", "main.py"),
        ("2024001_LATE_501_9001_main.py", "2024001", "main.py"),
        ("doejane_501_9001_2024001_main.py", "doejane", "2024001_main.py"),
        ("doejane_12_9001_1_main.py", "doejane", "1_main.py"),
        ("_501_9001_main.py", "501", "main.py"),
        ("doejane501_question_77_9001_main.py", "doejane501", "main.py"),
        ("doe_jane501_question_77_9001_1_2_main.py", "doe_jane501", "1_2_main.py"),
        ("_501_question_77_9001_main.py", "501", "main.py"),
        (
            "doejane_501_9001_hw1_question_1_2_main.py",
            "doejane",
            "hw1_question_1_2_main.py",
        ),
    ],
)
def test_the_names_that_canvas_gives(name, person, own_name):
    label = parse_platform_name(name)
    assert (label.person, label.own_name, label.late) == (
        person,
        own_name,
        "LATE" in name,
    )


def test_the_questions_of_a_quiz_are_one_persons(find):
    handed = [
        "doe501_question_77_9001_sum.py",
        "doe501_question_78_9002_largest.py",
        "doe502_question_77_9003_sum.py",
    ]
    assert files_of(find(handed)[0]) == {
        "doe501": {"sum": handed[0], "largest": handed[1]},
        "doe502": {"sum": handed[2]},
    }


def test_a_dated_file_in_a_persons_folder_is_no_download(find):
    handed = [
        "Li/sum/2024_01_15_final.py",
        "Wu/sum/2024_01_16_final.py",
        "Xu/sum/a.py",
        "Yu/sum/a.py",
    ]
    assert files_of(find(handed)[0]) == {file[:2]: {"sum": file} for file in handed}


@pytest.mark.parametrize("graded", [["sum"], TITLES])
@pytest.mark.parametrize("loose", ["Li Wei.py", "li_wei.py", "Li Wei Ming.py"])
@pytest.mark.parametrize("own", ["Li/notes.txt", "Li/sum.py", "Li_sum.py"])
def test_a_file_that_may_be_either_persons_is_neithers(find, own, loose, graded):
    works, strays = find([own, loose, "Wu/sum.py"], graded)
    other = loose.removesuffix(".py")
    assert files_of(works) == {
        "Li": {"sum": own} if "sum" in own else {},
        other: {},
        "Wu": {"sum": "Wu/sum.py"},
    }
    assert list(works[other].unclear) == list(graded)
    assert {*works["Li"].unclear, *works["Li"].solutions} == set(graded)
    assert (
        "wei"
        not in repr(
            (works["Li"].unclear, works["Li"].misnamed, works["Li"].notes)
        ).lower()
    )
    assert strays == [loose]


def test_a_name_may_hold_a_problems(find):
    titles = {"max": "", "A": ""}
    works, _ = find(["max/Li.py", "max/Max Li.py", "max/Wu_max.py"], titles, titles)
    assert files_of(works) == {
        "Li": {"max": "max/Li.py"},
        "Max Li": {},
        "Wu": {"max": "max/Wu_max.py"},
    }
    assert list(works["Max Li"].unclear) == ["max"]
    works, _ = find(
        ["John A Smith.py", "John A Doe.py", "Wu_A_v2.py"], ["A"], titles, "initials"
    )
    assert set(works) == {"John A Smith", "John A Doe", "Wu"}


def test_two_spellings_with_a_program_each_may_be_two_people(find):
    works, _ = find(
        ["Li Wei/sum.py", "Li Wei/largest.py", "li_wei/sum/mine.py", "Wu/sum.py"]
    )
    assert files_of(works) == {"Li Wei": {}, "Wu": {"sum": "Wu/sum.py"}}
    assert list(works["Li Wei"].unclear) == list(TITLES)


def test_short_names_are_not_found_by_chance(find):
    letters = dict.fromkeys("AB", "")
    handed = [
        "team_a/a.py",
        "team_a/problemB.py",
        "team_b/a_star.py",
        "team_b/b (1).py",
    ]
    works, _ = find(handed, letters, letters)
    assert files_of(works) == {
        "team_a": {"A": handed[0], "B": handed[1]},
        "team_b": {"B": handed[3]},
    }
    numbers = dict.fromkeys("12", "")
    assert list(
        find(["1/student_1.py", "2/student_1.py"], numbers, numbers, "numbers")[0]
    ) == ["student_1"]


def test_zips_inside_the_download(find):
    write(
        "class",
        {
            "student1_1_9_work.zip": zipped(
                {"work/sum.py": SUM, "__MACOSX/work/._sum.py": "x", "x/l": "/"}, ["x/l"]
            ),
            "student2_2_8_sum.zip": zipped({"main.py": SUM}),
            "student3_3_7_work.zip": b"not a zip",
            "student4_4_6_work.zip": zipped({"../../sum.py": SUM}),
            "student5_5_4_work.rar": b"Rar!",
            "student6_6_text.html": b"<p>see my mail",
        },
    )
    works, _ = find([])
    assert files_of(works)["student1"] == {"sum": "student1_1_9_work.zip/work/sum.py"}
    assert files_of(works)["student2"] == {"sum": "student2_2_8_sum.zip/main.py"}
    assert (
        "student3_3_7_work.zip: it is not a zip that can be read"
        in works["student3"].unclear["sum"]
    )
    assert "outside its folder" in works["student4"].unclear["largest"]
    assert "student5_5_4_work.rar" in works["student5"].unclear["sum"]
    assert notes_of(works["student6"]) == [
        "left out student6_6_text.html: no source file"
    ]


def test_names_in_a_zip_that_does_not_say_utf8(find):
    names = {"1": normalize("NFD", "Ученик й").encode(), "2": "élève".encode("cp437")}
    data = zipped({f"{digit * len(name)}/sum.py": SUM for digit, name in names.items()})
    for digit, name in names.items():
        data = data.replace(f"{digit * len(name)}/".encode(), name + b"/")
    Path("class.zip").write_bytes(data)
    assert set(find([], path="class.zip")[0]) == {"Ученик й", "élève"}


def test_zips_of_winrar_and_dropbox(find):
    with zipfile.ZipFile("class.zip", "w") as archive:
        archive.writestr("/", "")
        for plain, described in (
            ("___/sum.py", "___/sum.py"),
            ("renamed/sum.py", "stale/sum.py"),
        ):
            field = (
                struct.pack("<BL", 1, crc32(described.encode()))
                + "学生四/sum.py".encode()
            )
            member = zipfile.ZipInfo(plain)
            member.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(member, SUM)
    assert set(find([], path="class.zip")[0]) == {"学生四", "renamed"}


def test_what_is_ambiguous_is_not_guessed(find):
    Path("class/student7").mkdir(parents=True)
    works, strays = find(
        {
            **dict.fromkeys(
                ["student1/sum.py", "student1/sum_v2.py", "student1/largest.py"], SUM
            ),
            **dict.fromkeys(
                ["student2/sum/a.py", "student2/sum/b.py", "student2/sum/c.py"], SUM
            ),
            **dict.fromkeys(
                [
                    "student3/sum.py",
                    "student3/sum.py.txt",
                    "student4/sum and largest.py",
                ],
                SUM,
            ),
            **dict.fromkeys(
                ["student5/sum.docx", "student5/smu.py", "README.md", "sum.py"], SUM
            ),
            **dict.fromkeys(
                ["student6/sum/main.py", "student6/sum/gen.py", "student8/sum/main.py"],
                SUM,
            ),
            "student8/sum/sum.c": SUM_IN_C,
        }
    )
    assert {
        name: list(work.unclear) for name, work in works.items() if work.unclear
    } == {f"student{n}": ["sum"] for n in (1, 2, 3, 5, 8)}
    assert (
        works["student1"].unclear["sum"]
        == "2 programs could be the solution: student1/sum.py, student1/sum_v2.py"
    )
    assert list(works["student1"].solutions) == ["largest"]
    assert list(works["student4"].misnamed) == ["sum", "largest"]
    assert notes_of(works["student5"]) == [
        "left out student5/smu.py: the name fits no problem"
    ]
    assert notes_of(works["student6"]) == [
        "judged student6/sum/main.py, and not student6/sum/gen.py"
    ]
    assert works["student7"] == ({}, {}, {}, ())
    assert strays == ["README.md", "sum.py"]


def test_a_source_that_cannot_be_placed_is_not_nothing(find):
    typos = ["typo/lagrest.py", "typo/sum.py", "folder/lagrest/main.py"]
    works, _ = find(
        [
            *typos,
            "only/homework.py",
            "spare/sum.py",
            "spare/scratch.py",
            "essay/report.pdf",
        ]
    )
    assert {name: list(work.misnamed) for name, work in works.items()} == {
        **{"typo": ["largest"], "folder": ["largest"], "only": list(TITLES)},
        **{"spare": [], "essay": []},
    }
    assert (
        notes_of(works["typo"]),
        "typo/lagrest.py" in works["typo"].misnamed["largest"],
    ) == ([], True)
    assert notes_of(works["spare"]) == [
        "left out spare/scratch.py: the name fits no problem"
    ]


def test_with_one_problem_every_file_is_for_it_unless_it_names_another(find):
    handed = [
        "student1.py",
        "student2/hw.py",
        "student2/largest.py",
        "student3/largest.py",
        "student4_sum.py",
    ]
    works, _ = find([*handed, "student5/a.py", "student5/b.py"], ["sum"])
    assert files_of(works) == {
        **{
            f"student{n}": {"sum": handed[place]}
            for n, place in ((1, 0), (2, 1), (4, 4))
        },
        **{"student3": {}, "student5": {}},
    }
    assert list(works["student5"].unclear) == ["sum"]


def test_one_odd_name_changes_nobody_elses(find):
    works, _ = find(
        ["student1_sum/main.py", "student2_sum/main.py", "student3_smu/main.py"]
    )
    assert list(works) == ["student1", "student2", "student3_smu"]
    handed = ["Largest Student/largest.py", "group_1_2_b/sum.py", "student1/sum.py"]
    assert set(find(handed, path="other")[0]) == {
        "Largest Student",
        "group_1_2_b",
        "student1",
    }


def test_a_file_that_is_no_source_still_gives_its_owner_a_line(find):
    works, strays = find(
        ["sum/student1.py", "sum/student2.docx", "sum/README.txt", "sum/1.in"]
    )
    assert (list(works["student2"].unclear), strays) == (
        ["sum"],
        ["sum/1.in", "sum/README.txt"],
    )


def test_the_sample_grader_is_not_the_solution(find):
    overlay = Overlay(graders=(Grader("c", (("grader.c", "/jury/grader.c"),)),))
    handed = {
        "student1/mine.c": "int sum(int a, int b) { return a + b; }",
        "student1/grader.c": SUM_IN_C,
    }
    works, _ = find(
        handed | {"student2/sum.c": handed["student1/mine.c"]}, ["sum"], overlay=overlay
    )
    assert files_of(works) == {
        "student1": {"sum": "student1/mine.c"},
        "student2": {"sum": "student2/sum.c"},
    }
    assert works["student1"].solutions["sum"].source.overlay == overlay


def test_a_file_as_people_save_it_is_still_identical(find):
    text = "a = 1\nprint(a)\n"
    saved = [
        text.encode(),
        text.replace("\n", " \r\n").encode("utf-8-sig"),
        (text + "\n").encode("utf-16"),
        MAX.encode(),
    ]
    works, _ = find({f"sum/student{n}.py": data for n, data in enumerate(saved)})
    digests = [work.solutions["sum"].digest for work in works.values()]
    assert digests[0] == digests[1] == digests[2] != digests[3]


def test_a_file_with_the_name_of_a_moodle_folder_is_only_no_source(find):
    handed = ["Li_1_assignsubmission_file", "Wu_2_assignsubmission_file/sum.py"]
    works, _ = find(handed)
    assert files_of(works) == {"Li": {}, "Wu": {"sum": handed[1]}}
    assert notes_of(works["Li"]) == [f"left out {handed[0]}: no source file"]
