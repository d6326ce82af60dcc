"""Views share what they have resolved in their common trees, and nothing else."""

import os

import pytest

from harness.model.programs import Access
from harness.process.sandbox.file_view import Area, FileView
from harness.process.sandbox.processes import Caller
from tests.support import write


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, {"system/lib/a": "", "mine/b": "", "worker/tmp/c": ""})
    (tmp_path / "mine/link").symlink_to(tmp_path / "system")
    return tmp_path


def view(folder, own=(), writable=()):
    access = Access(trees=(f"{folder}/system",), own=own)
    return FileView(access, writable, f"{folder}/worker/tmp")


def area(view, path):
    caller = Caller(os.getpid(), os.getppid())
    return view.resolve(caller, b"/", os.fsencode(path), follow=True).area


@pytest.mark.parametrize("name", ["mine/b", "mine/link/lib/a", "mine/../system/lib/a"])
def test_a_path_through_one_programs_files_stays_hidden_from_the_next(folder, name):
    assert area(view(folder, own=(f"{folder}/mine",)), folder / name) is Area.READABLE
    assert area(view(folder), folder / name) is Area.HIDDEN


def test_a_folder_is_writable_though_an_earlier_program_could_only_read_it(folder):
    path = folder / "system/lib/a"
    assert area(view(folder), path) is Area.READABLE
    writer = view(folder, writable=(f"{folder}/system/lib",))
    assert area(writer, path) is Area.WRITABLE


def test_a_folder_that_was_passed_before_still_makes_a_path_the_programs_own(folder):
    mine = view(folder, own=(f"{folder}/mine",))
    assert area(mine, folder / "mine/b") is Area.READABLE
    assert area(mine, folder / "mine/../system/lib/a") is Area.READABLE
    assert area(view(folder), folder / "mine/../system/lib/a") is Area.HIDDEN


def test_a_folder_of_the_programs_own_may_become_a_link(folder):
    write(folder, {"worker/tmp/d/b": ""})
    same_view = view(folder)
    assert area(same_view, folder / "worker/tmp/d/b") is Area.WRITABLE
    (folder / "worker/tmp/d").rename(folder / "worker/tmp/e")
    (folder / "worker/tmp/d").symlink_to(folder / "mine")
    assert area(same_view, folder / "worker/tmp/d/b") is Area.HIDDEN
