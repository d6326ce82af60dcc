"""Finds and reads config.yaml, which holds a workspace's limits and languages."""

import os
import re

import harness
from harness import files
from harness.errors import UsageError, suggest
from harness.formats import packages
from harness.formats.settings import (
    MEMORY_RANGE_MB,
    NULL,
    TIME_RANGE_S,
    Node,
    Settings,
    check_format,
    load_yaml,
)
from harness.model.limits import MAX_INPUT_MB, Limits
from harness.model.programs import Language, Strings
from harness.records import NamedTuple
from harness.store.store import Store

WORKSPACE_FOLDERS = (
    "contestant",
    "interactor",
    "testdata",
)  # the folders of a workspace

_TOP_KEYS = ("format", "limits", "languages", "problems")
_LANGUAGE_KEYS = Language._fields[1:-1]
# g++-13, clang++ and x86_64-linux-gnu-gcc all take the same flags.
_C_COMPILER = r"(.*-)?(gcc|g\+\+|clang(\+\+)?|cc|c\+\+)(-[\d.]+)?"


class Workspace(NamedTuple):
    """A config.yaml. Its problems are read only when they are asked for."""

    config: str  # the file's path
    read_only: bool
    limits: Limits
    languages: tuple[Language, ...]
    problems: dict[str, Node]

    @property
    def folder(self) -> str:
        """The folder from which the paths in config.yaml start."""
        return os.path.dirname(self.config)

    def resolve(self, name: str) -> str:
        """The problem that a name means. Any case, hyphens and a unique prefix work."""
        if name in self.problems:
            return name
        wanted = _normalised(name)
        matches = [known for known in self.problems if _normalised(known) == wanted]
        if wanted and not matches:
            matches = [
                known
                for known in self.problems
                if _normalised(known).startswith(wanted)
            ]
        if len(matches) > 1:
            raise UsageError(f"'{name}' could mean {' or '.join(matches)}")
        if not matches:
            raise UsageError(
                f"no problem '{name}' in {files.display_path(self.config)}; "
                f"{suggest(name, self.problems)}"
            )
        return matches[0]

    def require_writable(self) -> None:
        """Refuses to go on if this is the workspace that came with the judge."""
        if self.read_only:
            raise UsageError(
                "the bundled problems are read-only; "
                "copy them out with 'judge init DIR', then work in DIR"
            )


def open_workspace(config: str | None, store: Store) -> Workspace:
    """Opens the workspace at `config`, or else the nearest, or else the bundled one."""
    bundled = f"{bundle_folder()}/config.yaml"
    chosen = _given_config(config) if config else _nearest_config()
    path = chosen or bundled
    document = load_yaml(path, store)
    if document.kind == NULL:
        raise UsageError(
            f"{document.place}: the file is empty; "
            "it needs 'problems:', as 'judge init DIR' shows"
        )
    top = document.entries(_TOP_KEYS, required=["problems"])
    check_format(top)
    languages = _read_languages(top)
    if path != bundled:
        bundled_languages = _read_languages(load_yaml(bundled, store).entries())
        languages = _with_bundled(languages, bundled_languages)
    is_installed = path == bundled and bundled.endswith("/bundle/config.yaml")
    return Workspace(
        config=path,
        read_only=chosen is None or is_installed,
        limits=read_limits(top, Limits()),
        languages=tuple(languages.values()),
        problems=top["problems"].entries(),
    )


def bundle_folder() -> str:
    """The bundled workspace: inside the package in a wheel, beside it in a checkout."""
    package = os.path.dirname(os.path.abspath(harness.__file__))
    if os.path.isdir(f"{package}/bundle"):
        return f"{package}/bundle"
    return os.path.dirname(package)


def read_limits(settings: Settings, base: Limits) -> Limits:
    """Lays the `limits:` of a workspace or a problem over `base`."""
    limits = settings.section("limits", ("time", "memory", "output", "jury_time"))
    return base._replace(
        time_s=limits.number("time", *TIME_RANGE_S, default=base.time_s),
        memory_mb=limits.integer("memory", *MEMORY_RANGE_MB, default=base.memory_mb),
        output_mb=limits.integer("output", 1, MAX_INPUT_MB, default=base.output_mb),
        jury_time_s=limits.number("jury_time", *TIME_RANGE_S, default=base.jury_time_s),
    )


def _normalised(problem_name: str) -> str:
    return problem_name.lower().replace("-", "_")


def _given_config(config: str) -> str:
    path = os.path.abspath(config)
    if os.path.isdir(config):
        path = os.path.join(path, "config.yaml")
    if not os.path.isfile(path):
        raise UsageError(f"--config {config}: no such file")
    if packages.is_problem_config(path):
        raise UsageError(
            f"--config {config}: this describes one problem, and no workspace; "
            "name its folder as the problem"
        )
    return path


def _nearest_config() -> str | None:
    folder = os.getcwd()
    while True:
        path = os.path.join(folder, "config.yaml")
        if os.path.isfile(path) and not packages.is_problem_config(path):
            return path
        if folder == "/":
            return None
        folder = os.path.dirname(folder)


def _read_languages(top: Settings) -> dict[str, Language]:
    entries = top.section("languages")
    return {name: _read_language(name, node) for name, node in entries.items()}


def _read_language(name: str, node: Node) -> Language:
    settings = node.entries(_LANGUAGE_KEYS, required=("extensions", "run"))
    run = settings.words("run")
    if not run:
        raise settings["run"].error("needs a command")
    extensions = settings.words("extensions")
    return Language(
        name=name,
        extensions=tuple("." + extension.lstrip(".") for extension in extensions),
        run=run,
        build=settings.words("build"),
        version=settings.words("version"),
        flush=settings.text("flush"),
        out_of_memory=settings.text("out_of_memory"),
        command_env=settings.words("command_env"),
        env=_read_variables(settings, "env"),
        build_env=_read_variables(settings, "build_env"),
        debug=settings.words("debug"),
        debug_run=settings.words("debug_run"),
        debug_env=_read_variables(settings, "debug_env"),
    )


def _read_variables(settings: Settings, key: str) -> Strings:
    words = settings.words(key)
    for word in words:
        if word.find("=") < 1:
            raise settings[key].error(f"expected NAME=VALUE, found '{word}'")
    return words


def _with_bundled(
    own: dict[str, Language], bundled: dict[str, Language]
) -> dict[str, Language]:
    """A workspace's own languages, followed by the bundled ones that it lacks."""
    languages = dict(own)
    for name, language in bundled.items():
        if name in own:
            languages[name] = _with_bundled_features(own[name], language)
        else:
            languages[name] = language
    return languages


def _with_bundled_features(own: Language, bundled: Language) -> Language:
    """Completes an entry that calls the same tools as the bundled one of its name.

    It then defines ONLINE_JUDGE, and takes --flags and --debug, as that one does.
    """
    has_same_compiler = _tool_of(own.build) == _tool_of(bundled.build)
    has_same_runtime = _tool_of(own.run) == _tool_of(bundled.run)
    if not (has_same_compiler and has_same_runtime):
        return own
    own = own._replace(
        build=_with_judge_macro(own.build, bundled.build),
        run=_with_judge_macro(own.run, bundled.run),
    )
    if "{flags}" in bundled.build and "{flags}" not in own.build:
        own = own._replace(build=_with_place_for_flags(own.build))
    if own.debug or own.debug_run or own.debug_env:
        return own
    return own._replace(
        debug=bundled.debug, debug_run=bundled.debug_run, debug_env=bundled.debug_env
    )


def _with_judge_macro(command: Strings, bundled: Strings) -> Strings:
    """Adds the option that defines ONLINE_JUDGE, unless the command names the macro."""
    options = [word for word in bundled if "ONLINE_JUDGE" in word]
    if not options or any("ONLINE_JUDGE" in word for word in command):
        return command
    start = 2 if command[0] == "ccache" else 1
    return (*command[:start], *options, *command[start:])


def _tool_of(command: Strings) -> str:
    """A name for the program that a command starts. Every C or C++ compiler is `cc`."""
    if command and command[0].startswith("{out}"):
        return "{out}"
    words = [word for word in command if word != "ccache"]
    if not words:
        return ""
    name = os.path.basename(words[0])
    return "cc" if re.fullmatch(_C_COMPILER, name) else name


def _with_place_for_flags(build: Strings) -> Strings:
    """A C compiler wants libraries after the sources, and others every flag before."""
    if _tool_of(build) != "cc":
        for index, word in enumerate(build):
            if word in ("{sources}", "{main}"):
                return (*build[:index], "{flags}", *build[index:])
    return (*build, "{flags}")
