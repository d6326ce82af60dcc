"""A config.yaml that holds copies of the bundled languages, as `judge init` once wrote them."""

import shutil
from pathlib import Path

from harness.formats.workspace.config import bundle_folder, open_workspace
from harness.store.store import Store
from tests.support import ADDER, judge, needs, program, workspace, write

COPIED = Path(__file__).with_name("copied_languages.yaml").read_text()
# No adder can pass the second case.
TESTS = """
groups:
  - name: main
    scoring: per-case
    cases:
      - {name: right, input: 1 2, answer: 3}
      - {name: wrong, input: 2 2, answer: 5}
"""
C_ADDER = '#include <stdio.h>\nint main() { int a, b; scanf("%d%d", &a, &b); printf("%d", a + b); }'
# By the tool that each needs.
ADDERS = {
    "python3": ("add.py", ADDER),
    "python2": ("add.py2", "print sum(map(int, raw_input().split()))"),
    "gcc": ("add.c", C_ADDER),
    "g++": ("add.cpp", C_ADDER),
    "javac": (
        "Add.java",
        "public class Add { public static void main(String[] a) throws Exception {"
        " byte[] line = System.in.readAllBytes(); System.out.println(line[0] + line[2] - 96); } }",
    ),
    "rustc": (
        "add.rs",
        "fn main() { let mut line = String::new(); std::io::stdin().read_line(&mut line).unwrap();"
        ' let bytes = line.as_bytes(); println!("{}", bytes[0] + bytes[2] - 96); }',
    ),
    "node": (
        "add.js",
        "const [a, b] = require('fs').readFileSync(0, 'utf8').split(' '); console.log(+a + +b)",
    ),
}


def workspace_with_copies():
    workspace(tests=TESTS)
    Path("config.yaml").write_text(COPIED + "problems:\n  p:\n")


def test_every_copied_language_gives_right_verdicts():
    workspace_with_copies()
    names = [
        program(text, name).name
        for tool, (name, text) in ADDERS.items()
        if shutil.which(tool)
    ]
    for name in names:
        write("contestant/p/wrong_answer", {name: Path(name).read_bytes()})
    write("contestant/p/compile_error", {"broken.py": "("})
    outcome = judge("run", "p")
    assert outcome.status == 0, outcome.prose
    results = outcome.by_solution
    assert results.pop("compile_error/broken.py")["verdict"] == "CE"
    # python2 may be a launcher with no Python behind it, and is then skipped.
    assert {Path(name).name for name in results} >= set(names) - {"add.py2"}
    for result in results.values():
        assert [case["verdict"] for case in result["cases"]] == ["AC", "WA"]


@needs("gcc")
def test_a_copied_command_defines_the_macro_of_the_judge_that_a_task_is_for():
    workspace_with_copies()
    files = {
        "task.yaml": "name: add\ninfile: ''\noutfile: ''",
        "input/input0.txt": "1 2",
        "output/output0.txt": "3",
    }
    write("add", files)
    program(f"#ifdef EVAL\n{C_ADDER}\n#endif\n", "graded.c")
    assert judge("check", "add", "graded.c").verdict == "AC"
    program(f"#ifdef ONLINE_JUDGE\n{C_ADDER}\n#endif\n", "template.c")
    assert judge("check", "p", "template.c", "--case", "right").verdict == "AC"
    assert judge("check", "add", "template.c").verdict == "CE"


@needs("gcc")
def test_a_command_that_names_the_macro_has_its_way():
    workspace_with_copies()
    config = Path("config.yaml")
    config.write_text(config.read_text().replace("gcc -O2", "gcc -UONLINE_JUDGE"))
    program(f"#ifndef ONLINE_JUDGE\n{C_ADDER}\n#endif\n", "plain.c")
    assert judge("check", "p", "plain.c", "--case", "right").verdict == "AC"


def test_a_copy_of_the_bundled_languages_means_the_same_as_none(tmp_path):
    store = Store(str(tmp_path / "store"))
    shutil.copy(f"{bundle_folder()}/config.yaml", "config.yaml")
    copied = open_workspace(None, store).languages
    workspace()
    assert copied == open_workspace(None, store).languages
