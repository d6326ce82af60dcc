"""Finds and reads config.yaml, and the problems that it lists."""

import os
from typing import NamedTuple

from harness import files
from harness.cache import Cache
from harness.errors import UsageError, suggest
from harness.formats.testset import read_tests
from harness.formats.yamlnode import MAP, NULL, Node, check_format, load_yaml
from harness.model.limits import MAX_INPUT_MB, Limits
from harness.model.problem import Contestant, File, JuryProgram, Problem
from harness.model.programs import Language, Source
from harness.programs.conventions import CONVENTIONS
from harness.programs.languages import extensions
from harness.rules import compare, expectations

TREES = ("contestant", "interactor", "testdata")
_TOP_KEYS = ("format", "limits", "languages", "problems")
_PROBLEM_KEYS = ("title", "limits", "tests", "validator", "checker", "interactor", "reference", "shrinker", "compare")
_NOT_PROGRAMS = (".md", ".txt", ".h", ".hpp", ".yaml", ".in", ".ans", ".class", ".o", "~")


def bundle_folder() -> str:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    return f"{package}/bundle" if os.path.isdir(f"{package}/bundle") else os.path.dirname(package)


class Workspace(NamedTuple):
    config: str
    read_only: bool
    limits: Limits
    languages: tuple[Language, ...]
    problems: dict[str, Node]

    @property
    def folder(self) -> str:
        return os.path.dirname(self.config)

    def resolve(self, name: str) -> str:
        """Hyphens and a unique prefix work too."""
        if name in self.problems:
            return name
        spelled = {known: known.lower().replace("-", "_") for known in self.problems}
        wanted = name.lower().replace("-", "_")
        exact = [known for known in spelled if spelled[known] == wanted]
        matches = exact or [known for known in spelled if wanted and spelled[known].startswith(wanted)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UsageError(f"'{name}' could mean {' or '.join(matches)}")
        raise UsageError(f"no problem '{name}' in {files.shown(self.config)}; {suggest(name, self.problems)}")

    def require_writable(self) -> None:
        if self.read_only:
            raise UsageError(
                "the bundled problems are read-only; copy them out with 'judge init DIR', then work in DIR"
            )


def open_workspace(config: str | None, cache: Cache) -> Workspace:
    bundled = f"{bundle_folder()}/config.yaml"
    chosen = _given(config) if config else _nearest()
    document = load_yaml(chosen or bundled, cache)
    if document.kind == NULL:
        raise UsageError(f"{document.place}: the file is empty; it needs 'problems:', as 'judge init DIR' shows")
    top = document.entries(_TOP_KEYS, required=["problems"])
    check_format(top)
    own = _languages(top.get("languages"))
    inherited = _languages(load_yaml(bundled, cache).entries()["languages"]) if chosen not in (None, bundled) else {}
    languages = (*own.values(), *(language for name, language in inherited.items() if name not in own))
    installed = os.path.basename(os.path.dirname(bundled)) == "bundle" and chosen == bundled
    limits = _limits(top.get("limits"), Limits())
    return Workspace(chosen or bundled, not chosen or installed, limits, languages, top["problems"].entries())


def _given(config: str) -> str:
    path = os.path.abspath(f"{config}/config.yaml" if os.path.isdir(config) else config)
    if not os.path.isfile(path):
        raise UsageError(f"--config {config}: no such file")
    return path


def _nearest() -> str | None:
    folder = os.getcwd()
    while not os.path.isfile(path := os.path.join(folder, "config.yaml")):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return path


def _limits(node: Node | None, base: Limits) -> Limits:
    given = node.entries(("time", "memory", "output", "jury_time")) if node else {}
    return base._replace(
        time_s=given["time"].number(0.001, 86400) if "time" in given else base.time_s,
        memory_mb=given["memory"].integer(1, 1 << 20) if "memory" in given else base.memory_mb,
        output_mb=given["output"].integer(1, MAX_INPUT_MB) if "output" in given else base.output_mb,
        jury_time_s=given["jury_time"].number(0.001, 86400) if "jury_time" in given else base.jury_time_s,
    )


def _languages(node: Node | None) -> dict[str, Language]:
    found = {}
    for name, definition in node.entries().items() if node else ():
        given = definition.entries(Language._fields[1:], required=("extensions", "run"))
        if not given["run"].words():
            raise given["run"].error("needs a command")
        found[name] = Language(
            name,
            tuple("." + extension.lstrip(".") for extension in given["extensions"].words()),
            given["run"].words(),
            given["build"].words() if "build" in given else (),
            given["version"].words() if "version" in given else (),
            given["flush"].text() if "flush" in given else "",
            given["out_of_memory"].text() if "out_of_memory" in given else "",
            given["command_env"].words() if "command_env" in given else (),
        )
    return found


def load_problem(workspace: Workspace, name: str, cache: Cache) -> Problem:
    node, home = workspace.problems[name], workspace.folder
    given = node.entries(_PROBLEM_KEYS)
    tests_file = given["tests"].path(home) if "tests" in given else f"{home}/testdata/{name}/tests.yaml"
    if not os.path.isfile(tests_file):
        raise node.error(f"no such file '{files.shown(tests_file)}'; create it, or name another with 'tests:'")
    folder = os.path.dirname(tests_file)
    generators = {
        os.path.splitext(os.path.basename(path))[0]: Source(path, home=home)
        for path in _programs(f"{folder}/generators")
        if os.path.isdir(path) or path.endswith(extensions(workspace.languages)) or os.access(path, os.X_OK)
    }
    tests = read_tests(load_yaml(tests_file, cache), folder, generators)
    jury = {key: _jury_program(given[key], home) for key in ("validator", "checker", "interactor") if key in given}
    sources = {key: Source(given[key].path(home), home=home) for key in ("reference", "shrinker") if key in given}
    flags = given["compare"].words() if "compare" in given else ("case_sensitive",)
    try:
        for group in tests.root.groups() if jury.keys() <= {"validator"} else ():
            compare.parse_flags((*flags, *next((case.checker_args for case in group.cases()), ())))
    except ValueError as error:
        raise given.get("compare", node).error(str(error)) from None
    data = [part for case in tests.root.cases() for part in (case.input, case.answer)]
    outside = [part.path for part in data if isinstance(part, File) and not files.is_within(part.path, folder)]
    return Problem(
        name,
        given["title"].text() if "title" in given else name,
        folder,
        _limits(given.get("limits"), workspace.limits),
        tests.root,
        _contestants(f"{home}/contestant/{name}"),
        validators=(jury["validator"],) if "validator" in jury else (),
        checkers=(jury["checker"],) if "checker" in jury else (),
        interactor=jury.get("interactor"),
        compare=flags,
        reference=sources.get("reference"),
        generators=tuple(generators.items()),
        stress=tests.stress,
        shrinker=sources.get("shrinker"),
        tests_file=tests_file,
        hidden=(folder, f"{home}/testdata", f"{bundle_folder()}/testdata", *outside),
    )


def _programs(folder: str) -> list[str]:
    """A name that starts with an underscore marks a helper."""
    return [p for p in files.listing(folder) if not p.endswith(_NOT_PROGRAMS) and os.path.basename(p)[0] != "_"]


def _jury_program(node: Node, home: str) -> JuryProgram:
    if node.kind != MAP:
        return JuryProgram(Source(node.path(home), home=home))
    given = node.entries(("program", "convention", "args", "full_points"), required=["program"])
    return JuryProgram(
        Source(given["program"].path(home), home=home),
        given["convention"].choice(CONVENTIONS) if "convention" in given else "kattis",
        given["args"].words() if "args" in given else (),
        given["full_points"].number(1e-9) if "full_points" in given else 1,
    )


def _contestants(folder: str) -> tuple[Contestant, ...]:
    found = []
    for path in filter(os.path.isdir, _programs(folder)):
        label = os.path.basename(path)
        if (expectation := expectations.of_folder(label)) is None:
            hint = suggest(label, expectations.FOLDER_NAMES)
            raise UsageError(f"{files.shown(path)}: the folder's name is not an expectation; {hint}")
        found += [Contestant(f"{label}/{os.path.basename(p)}", Source(p), expectation) for p in _programs(path)]
    return tuple(sorted(found, key=lambda contestant: expectations.rank(contestant.name)))
