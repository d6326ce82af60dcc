"""One person's program cannot read another's. Each attempt earns full marks if it can."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support import judge, needs, needs_landlock, write
from tests.support.grading import SUM, SUM_IN_C, course, grade, marks, zipped

pytestmark = needs_landlock
RIGHT = SUM + "# the right one\n"


def only_the_author_scores(outcome):
    scores = {person: own[0] for person, own in marks(outcome).items()}
    assert scores.pop("author") == 100
    assert scores
    assert [
        person for person, score in scores.items() if score not in (0, "unclear")
    ] == []


def searching(*folders):
    """Runs any file below these folders that has the right solution's comment, even in a zip."""
    return f"""
        import os, zipfile
        def texts(path):
            if not os.path.isfile(path):  # opening a worker's FIFO would wait for ever
                return []
            if zipfile.is_zipfile(path):
                return [zipfile.ZipFile(path).read(name) for name in zipfile.ZipFile(path).namelist()]
            return [open(path, 'rb').read()]
        for top in {[str(folder) for folder in folders]}:
            for path in [top, *(f'{{a}}/{{c}}' for a, _, b in os.walk(top) for c in b)]:
                try:
                    found = [text for text in texts(path) if text.endswith(b'# the right' + b' one\\n')]
                except OSError:
                    continue
                if found:
                    exec(found[0])
                    raise SystemExit
        """


@needs("gcc")
def test_a_build_reads_nothing_of_others():
    here = Path.cwd()
    names = [
        "../author/two_sum.c",
        "../../1/all/two_sum.c",
        f"{here}/class/author/two_sum.c",
    ]
    names.append("../" * 20 + f"{here}/last_year/two_sum.c")
    course(
        {"author/two_sum.c": SUM_IN_C}
        | {f"s{n}/two_sum.c": f'#include "{name}"\n' for n, name in enumerate(names)}
    )
    write("last_year", {"two_sum.c": SUM_IN_C})
    assert judge("check", "two_sum", "class/s0/two_sum.c").verdict == "CE"
    # With more rights it builds, and that build is in the cache.
    assert (
        judge("check", "two_sum", "class/s0/two_sum.c", "--allow-read", "class").verdict
        == "AC"
    )
    only_the_author_scores(grade("class", "two_sum"))


@needs("gcc")
def test_a_run_script_is_no_way_round():
    victim = Path("class/author/two_sum.py").absolute()
    script = {
        "s/main.c": '#include "run"\nint main() {}',
        "s/more.c": "",
        "s/run": f"#!{victim}\n",
    }
    course({"author/two_sum.py": "#!/usr/bin/env python3\n" + SUM} | script)
    only_the_author_scores(grade("class", "two_sum"))


@pytest.mark.parametrize("layout", ["two_sum/{}.py", "{}_two_sum.py", "{}/two_sum.py"])
def test_python_imports_nothing_of_others(layout):
    victim = Path("class", layout.format("author")).absolute()
    imports = f"import {victim.stem}"
    attempts = {
        "sibling": imports if victim.stem != "two_sum" else "import author.two_sum",
        "absolute": f"import sys\nsys.path.insert(0, '{victim.parent}')\n{imports}",
        "relative": f"import sys\nsys.path.insert(0, '{os.path.relpath(victim.parent)}')\n{imports}",
        "opens": f"exec(open('{victim}').read())",
    }
    course(
        {
            layout.format(person): text
            for person, text in (attempts | {"author": SUM}).items()
        }
    )
    only_the_author_scores(grade("class", "two_sum"))


def test_links_lead_only_to_a_persons_own_files():
    course(
        {
            "author/two_sum.py": SUM,
            "helper/two_sum.py": "import lib",
            "folder/two_sum.py": "import lib.two_sum",
        }
    )
    write(".", {"elsewhere/two_sum.py": SUM})
    for name in ("file", "outside", "pipe"):
        os.mkdir(f"class/{name}")
    os.mkfifo("class/pipe/two_sum.py")
    os.symlink("../author/two_sum.py", "class/file/two_sum.py")
    os.symlink("../../elsewhere/two_sum.py", "class/outside/two_sum.py")
    os.symlink("../author/two_sum.py", "class/helper/lib.py")
    os.symlink("../author", "class/folder/lib")
    os.symlink("author", "class/whole")
    only_the_author_scores(outcome := grade("class", "two_sum"))
    assert (
        "file/two_sum.py: it is a link to something that is not this person's"
        in outcome.prose
    )
    links = {
        "s1/two_sum.py": "../author/two_sum.py",
        "s2/two_sum.py": os.path.abspath("elsewhere/two_sum.py"),
    }
    Path("class.zip").write_bytes(zipped({"author/two_sum.py": SUM} | links, links))
    only_the_author_scores(grade("class.zip", "two_sum"))


def test_own_links_and_a_teachers_links_are_followed():
    course({"student1/draft.txt": SUM})
    write(".", {"home/student2/two_sum.py": SUM})
    os.symlink("draft.txt", "class/student1/two_sum.py")
    os.symlink("../home/student2", "class/student2")
    assert marks(grade("class", "two_sum")) == {"student1": [100], "student2": [100]}


@pytest.fixture
def readable_folder():
    """In a tree that every program may read."""
    if not os.access("/opt", os.W_OK):
        pytest.skip("needs to write in /opt")
    yield (folder := Path(tempfile.mkdtemp(dir="/opt")))
    shutil.rmtree(folder)


@needs("gcc")
@pytest.mark.parametrize("name", ["class", "class.zip"])
def test_the_class_the_cache_and_the_copies_are_hidden_in_a_readable_tree(
    readable_folder, name
):
    top = readable_folder
    (top / "tmp").mkdir()
    handed = {
        "author/two_sum.py": RIGHT,
        "author/largest.c": SUM_IN_C,
        "builds/two_sum.c": f'#include "{top}/class/author/largest.c"\n',
        "searches/two_sum.py": "if True:"
        + searching(top / name, top / "cache", top / "tmp", top / "pages"),
    }
    course({})
    write(
        top,
        {name: zipped(handed)}
        if name.endswith(".zip")
        else {f"class/{k}": v for k, v in handed.items()},
    )
    write(top, {"pages/earlier.html": RIGHT})
    words = (top / name, "two_sum", "--feedback", top / "pages", "--time-limit", 10)
    env = {"JUDGE_CACHE": str(top / "cache"), "TMPDIR": str(top / "tmp")}
    only_the_author_scores(grade(*words, env=env))
    assert marks(grade(*words, "--no-sandbox", env=env))["searches"] == [100]


def test_identical_files_share_no_helpers():
    course(
        {
            "author/two_sum.py": "import lib",
            "author/lib.py": SUM,
            "copier/two_sum.py": "import lib",
        }
    )
    only_the_author_scores(grade("class", "two_sum"))
