"""Finds and reads config.yaml."""

import os
import re
from typing import Any, NamedTuple

import harness
from harness import files
from harness.errors import UsageError, suggest
from harness.formats.settings import NULL, Node, check_format, load_yaml
from harness.model.limits import MAX_INPUT_MB, Limits
from harness.model.programs import Language, Words
from harness.store.store import Store

# Gives a workspace's own entry for a bundled language what that language has gained since it was copied.

_PYTHON = (
    "{python} -S -I -c import %s; sys.tracebacklimit = 0; "
    "[compile(%s.read(), path, 'exec') for path in sys.argv[1:]] {sources}"
)
_JAVA = "java -XX:+UseSerialGC -XX:-UsePerfData %s -Xmx{memory_mb}m -Xss{stack_mb}m -Dfile.encoding=UTF-8"
_JVM_OPTIONS = "JAVA_TOOL_OPTIONS=-XX:MaxRAM={memory_mb}m -XX:MaxRAMPercentage=100 -XX:MinRAMPercentage=100"
# What `judge init` has written in earlier releases. Add to it whenever a bundled command changes.
_EARLIER = {
    "python3": (
        _PYTHON % ("sys", "open(path, 'rb')"),
        _PYTHON % ("sys, tokenize", "tokenize.open(path)"),
    ),
    "c": ("gcc -O2 -std=gnu11 -pthread -o {out}/program {sources} -lm",),
    "cpp": ("g++ -O2 -std=gnu++20 -pthread -o {out}/program {sources}",),
    "java": (
        "javac -encoding UTF-8 -d {out} {sources}",
        *(
            _JAVA % heap + " -cp {out} {class}"
            for heap in ("-Xms16m", "-Xms32m -Xmn24m")
        ),
        *(_JVM_OPTIONS, f"{_JVM_OPTIONS} -XX:MaxNewSize=24m"),
    ),
    "rust": (
        "rustc -O --edition 2021 --crate-name program -o {out}/program {main}",
        "rustc -O --edition 2021 --crate-name program --emit=link,dep-info={out}/program.d -o {out}/program {main}",
    ),
}


def brought_up_to_date(own: Language, bundled: Language) -> Language:
    """A command that the user has changed is kept. It learns only where flags go, and what --debug adds."""
    earlier = _EARLIER.get(own.name, ())
    stale = [
        key
        for key in ("build", "run", "command_env")
        if " ".join(getattr(own, key)) in earlier
    ]
    own = own._replace(**{key: getattr(bundled, key) for key in stale})
    build, run = own.build, own.run
    if (_tool(build), _tool(run)) != (_tool(bundled.build), _tool(bundled.run)):
        return own
    if "{flags}" in bundled.build and "{flags}" not in build:
        own = own._replace(build=_with_flags(build))
    if own.debug or own.debug_run or own.debug_env:
        return own
    return own._replace(
        debug=bundled.debug, debug_run=bundled.debug_run, debug_env=bundled.debug_env
    )


def _tool(command: Words) -> str:
    """The same for all that take the same flags: g++-13, clang++ and `ccache g++` are all cc."""
    name = next((os.path.basename(word) for word in command if word != "ccache"), "")
    if command and command[0].startswith("{out}"):
        return "{out}"
    return (
        "cc"
        if re.fullmatch(r"(.*-)?(gcc|g\+\+|clang(\+\+)?|cc|c\+\+)(-[\d.]+)?", name)
        else name
    )


def _with_flags(build: Words) -> Words:
    """A C compiler wants libraries after the sources, and the others want every flag before them."""
    sources = (
        place for place, word in enumerate(build) if word in ("{sources}", "{main}")
    )
    place = len(build) if _tool(build) == "cc" else next(sources, len(build))
    return (*build[:place], "{flags}", *build[place:])


TREES = ("contestant", "interactor", "testdata")
_TOP_KEYS = ("format", "limits", "languages", "problems")
_TEXTS = ("flush", "out_of_memory")  # a language's other keys hold words


def bundle_folder() -> str:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    package = os.path.dirname(os.path.abspath(harness.__file__))
    return (
        f"{package}/bundle"
        if os.path.isdir(f"{package}/bundle")
        else os.path.dirname(package)
    )


class Workspace(NamedTuple):
    """A config.yaml. Its problems are read only when they are asked for."""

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
        matches = exact or [
            known for known in spelled if wanted and spelled[known].startswith(wanted)
        ]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UsageError(f"'{name}' could mean {' or '.join(matches)}")
        raise UsageError(
            f"no problem '{name}' in {files.shown(self.config)}; {suggest(name, self.problems)}"
        )

    def require_writable(self) -> None:
        if self.read_only:
            raise UsageError(
                "the bundled problems are read-only; copy them out with 'judge init DIR', then work in DIR"
            )


def open_workspace(config: str | None, store: Store) -> Workspace:
    bundled = f"{bundle_folder()}/config.yaml"
    chosen = _given(config) if config else _nearest()
    document = load_yaml(chosen or bundled, store)
    if document.kind == NULL:
        raise UsageError(
            f"{document.place}: the file is empty; it needs 'problems:', as 'judge init DIR' shows"
        )
    top = document.entries(_TOP_KEYS, required=["problems"])
    check_format(top)
    own = _languages(top.get("languages"))
    inherited = (
        _languages(load_yaml(bundled, store).entries()["languages"])
        if chosen not in (None, bundled)
        else {}
    )
    own = {
        name: brought_up_to_date(each, inherited[name]) if name in inherited else each
        for name, each in own.items()
    }
    languages = tuple(
        (
            own | {name: each for name, each in inherited.items() if name not in own}
        ).values()
    )
    installed = (
        os.path.basename(os.path.dirname(bundled)) == "bundle" and chosen == bundled
    )
    limits = read_limits(top.get("limits"), Limits())
    return Workspace(
        config=chosen or bundled,
        read_only=not chosen or installed,
        limits=limits,
        languages=languages,
        problems=top["problems"].entries(),
    )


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


def read_limits(node: Node | None, base: Limits) -> Limits:
    given = node.entries(("time", "memory", "output", "jury_time")) if node else {}
    return base._replace(
        time_s=given["time"].number(0.001, 86400) if "time" in given else base.time_s,
        memory_mb=given["memory"].integer(1, 1 << 20)
        if "memory" in given
        else base.memory_mb,
        output_mb=given["output"].integer(1, MAX_INPUT_MB)
        if "output" in given
        else base.output_mb,
        jury_time_s=given["jury_time"].number(0.001, 86400)
        if "jury_time" in given
        else base.jury_time_s,
    )


def _languages(node: Node | None) -> dict[str, Language]:
    found = {}
    for name, definition in node.entries().items() if node else ():
        given = definition.entries(Language._fields[1:], required=("extensions", "run"))
        if not given["run"].words():
            raise given["run"].error("needs a command")
        values: dict[str, Any] = {
            key: each.text() if key in _TEXTS else each.words()
            for key, each in given.items()
        }
        for key in (key for key in given if key in ("env", "build_env", "debug_env")):
            if wrong := [word for word in values[key] if word.find("=") < 1]:
                raise given[key].error(f"expected NAME=VALUE, found '{wrong[0]}'")
        values["extensions"] = tuple(
            "." + extension.lstrip(".") for extension in values["extensions"]
        )
        found[name] = Language(name=name, **values)
    return found
