"""Builds small Polygon packages, with jury programs in Python that behave as testlib's do."""

from pathlib import Path

from tests.support import ADDER, write

CHECKER = """
import sys
_, output, answer = (open(path, "rb").read() for path in sys.argv[1:4])
if output.split() != answer.split():
    print("wrong answer they differ", file=sys.stderr)
    sys.exit(1)
"""
# Gives the points that follow the right sum.
SCORING_CHECKER = """
import sys
_, output, answer = (open(path).read().split() for path in sys.argv[1:4])
if output[:1] != answer[:1]:
    sys.exit("wrong answer they differ")
if output[1:]:
    print("points", output[1], file=sys.stderr)
    sys.exit(7)
"""
# As strict as testlib about line ends. The group `small` has numbers below 10.
VALIDATOR = """
import re, sys
data = sys.stdin.buffer.read()
small = sys.argv[1:] == "--testset tests --group small".split()
if not re.fullmatch(rb"\\d \\d\\n" if small else rb"\\d+ \\d+\\n", data):
    sys.exit("FAIL not two fitting numbers")
"""
GENERATOR = "import sys\nprint(*sys.argv[1:3])\n"
TESTS = (
    '<test method="manual" sample="true"/><test method="generated" cmd="gen 20 22"/>'
)
_TYPES = {".py": "python.3", ".cpp": "cpp.g++17", ".java": "java11"}


def source(path, kind=None):
    return f'<source path="{path}" type="{kind or _TYPES[Path(path).suffix]}"/><binary path="x.exe" type="exe.win32"/>'


def solution(name, tag, inside="", kind=None):
    return (
        f'<solution tag="{tag}">{source(f"solutions/{name}", kind)}{inside}</solution>'
    )


def generated(*calls, **attributes):
    more = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    return "".join(
        f'<test method="generated" cmd="gen {call}" {more}/>' for call in calls
    )


def group(name, policy="complete-group", needs=(), points=""):
    dependencies = "".join(f'<dependency group="{each}"/>' for each in needs)
    stated = f'points="{points}"' if points else ""
    return f'<group name="{name}" points-policy="{policy}" {stated}><dependencies>{dependencies}</dependencies></group>'


def package(
    files=None, *, tests=TESTS, groups="", judging="", solutions="", assets="", **more
):
    """A package in the folder `sum`, whose main solution adds two numbers. A file that is None is left out."""
    manifest = f"""\
<?xml version="1.0" encoding="utf-8" standalone="no"?>
<problem revision="1" short-name="a-plus-b">
  <names><name language="russian" value="Сумма"/><name language="english" value="A plus B"/></names>
  <judging {judging}>
    <testset name="tests">
      <time-limit>{more.get("milliseconds", 2500)}</time-limit>
      <memory-limit>134217728</memory-limit>
      <test-count>{tests.count("<test ")}</test-count>
      <input-path-pattern>tests/%02d</input-path-pattern>
      <answer-path-pattern>tests/%02d.a</answer-path-pattern>
      <tests>{tests}</tests>
      <groups>{groups}</groups>
    </testset>
  </judging>
  <files>
    <resources><file path="files/olymp.sty"/>{more.get("resources", "")}</resources>
    <executables><executable>{source("files/gen.py")}</executable></executables>
  </files>
  <assets>
    <checker type="testlib">{source("files/check.py")}{more.get("checker_tests", "")}</checker>
    <validators><validator>{source("files/val.py")}{more.get("validator_tests", "")}</validator></validators>
    <solutions>{solution(more.get("main", "main.py"), "main")}{solutions}</solutions>
    {assets}
  </assets>
  {more.get("rest", "")}
</problem>
"""
    usual = {
        **{
            "problem.xml": manifest,
            "files/check.py": CHECKER,
            "files/val.py": VALIDATOR,
            "files/gen.py": GENERATOR,
        },
        **{
            "solutions/main.py": ADDER,
            "tests/01": "1 2\n" if tests.startswith('<test method="manual"') else None,
        },
    }
    return write(
        Path.cwd() / "sum",
        {
            name: text
            for name, text in (usual | (files or {})).items()
            if text is not None
        },
    )


def edit(root, old, new):
    text = (root / "problem.xml").read_text()
    assert old in text
    (root / "problem.xml").write_text(text.replace(old, new))
    return root
