"""Finds quicker ways for a compiler to make the same program.

They are a precompiled header for g++, an archive of javac's own classes, and less dead
code in a jury program. None is part of a recipe's key, and a build that fails with one
is done again without it.
"""

import os
import re

from harness.build.plan import BuildPlan
from harness.build.recipe import ENTRY, OUT, SOURCES, Recipe
from harness.build.snapshot import Snapshot
from harness.model.programs import Access, Program, Strings, placeholder
from harness.records import NamedTuple
from harness.store.digests import digest
from harness.store.store import Tree, TreeEntry

ARTIFACT = placeholder(
    "artifact"
)  # stands for a precompiled artifact's folder in the store

# Only comments may come first: a pragma or a macro could change what the header means.
_STARTS_WITH_STDCPP = (
    rb"(?s)(?:\s|//[^\n\\]*+|/\*(?>.*?\*/))*+#[ \t]*include[ \t]*<bits/stdc\+\+\.h>"
)
_INCLUDES_TESTLIB = rb'(?m)^[ \t]*#[ \t]*include[ \t]*"(?:[^"\n]*/)?testlib\.h"'
_CPP_EXTENSIONS = (".cpp", ".cc", ".cxx", ".c++", ".C")
# Flags that bring in other code, or that read or keep the header in a way of their own.
_UNUSUAL_FLAG = (
    r"-include.*|-imacros.*|-x.*|@.*|-Wp,.*|-fmodules.*|-save-temps.*"
    r"|[^-].*\.(?:[ao]|so|cc?|cpp)"
)
_LINKER_FLAGS = ("-l", "-Wl,")
# GCC takes NAME.gch in place of a header NAME that lies beside it. This header is read
# only where the precompiled one cannot be used, as in a second #include.
_FORWARDING_HEADER = b"#pragma GCC system_header\n#include_next <bits/stdc++.h>\n"

# javac ends before the JVM's second compiler, more threads or a collection pay off.
_SHORT_LIVED_JVM_FLAGS = (
    "-J-XX:TieredStopAtLevel=1",
    "-J-XX:CICompilerCount=1",
    "-J-XX:+UseSerialGC",
    "-J-Xms128m",
    "-J-XX:-UsePerfData",
)
# Compiling this makes javac load the classes that contest programs need.
_JAVA_SAMPLE = b"""
import java.io.*;
import java.util.*;
/** A comment. */
public class Sample {
    static class Pair<T> implements Comparable<Pair<T>> {
        long key;
        public int compareTo(Pair<T> other) { return Long.compare(key, other.key); }
    }
    public static void main(String[] words) throws IOException {
        try (BufferedReader in = new BufferedReader(new InputStreamReader(System.in))) {
            List<Pair<int[]>> pairs = new ArrayList<>();
            pairs.add(new Pair<>());
            Queue<long[]> queue = new PriorityQueue<>(Comparator.comparing(a -> a[0]));
            pairs.sort((a, b) -> a.key < b.key ? -1 : 1);
            for (Pair<int[]> pair : pairs) System.out.println("key " + pair.key * 0.5);
            while (!queue.isEmpty()) if (Math.max(queue.poll()[0], 1) > 1) break;
            switch (in.readLine()) {
                case "a": new Runnable() { public void run() {} }.run();
            }
            Arrays.stream(words).map(String::length).forEach(System.out::println);
        }
    }
}
"""


class PrecompiledArtifact(NamedTuple):
    """Something built once, and shared by builds with the same compiler and flags."""

    plan: BuildPlan
    flags: Strings  # they make a compiler use it, and have ARTIFACT for its folder


class CompilerShortcut(NamedTuple):
    """What a compiler is given, before its other arguments, to save time."""

    flags: Strings = ()
    artifact: PrecompiledArtifact | None = None


def shortcut_for(plan: BuildPlan, for_jury: bool) -> CompilerShortcut:
    """Returns the shortcut that is safe for a build, which may be an empty one."""
    if not plan.recipe.build:
        return CompilerShortcut()
    compiler = os.path.basename(plan.recipe.build[0])
    if compiler == "javac":
        return CompilerShortcut(_SHORT_LIVED_JVM_FLAGS, _javac_archive(plan.recipe))
    if re.fullmatch(r"g\+\+(-\d+)?", compiler):
        return _gcc_shortcut(plan, for_jury)
    return CompilerShortcut()


def _gcc_shortcut(plan: BuildPlan, for_jury: bool) -> CompilerShortcut:
    names = []
    flags = []
    for argument in plan.recipe.build[1:]:
        if argument.startswith(f"{SOURCES}/"):
            names.append(argument.removeprefix(f"{SOURCES}/"))
        elif argument != "-o" and not argument.startswith(f"{OUT}/"):
            flags.append(argument)
    if not names or not all(name.endswith(_CPP_EXTENSIONS) for name in names):
        return CompilerShortcut()
    if any("\0" in flag or re.fullmatch(_UNUSUAL_FLAG, flag) for flag in flags):
        return CompilerShortcut()

    sources = [plan.snapshot.files.get(name, b"") for name in names]
    shortcut = CompilerShortcut()
    # testlib.h defines some thousand lines of functions. Without this flag, all of them
    # are optimised for every program.
    if for_jury and len(sources) == 1 and re.search(_INCLUDES_TESTLIB, sources[0]):
        shortcut = shortcut._replace(flags=("-fwhole-program",))
    if all(re.match(_STARTS_WITH_STDCPP, source) for source in sources):
        shortcut = shortcut._replace(artifact=_precompiled_header(plan.recipe, flags))
    return shortcut


def _precompiled_header(recipe: Recipe, flags: list[str]) -> PrecompiledArtifact:
    compiler = recipe.build[0]
    flags = [flag for flag in flags if not flag.startswith(_LINKER_FLAGS)]
    header = f"{SOURCES}/all.h"
    product = f"{SOURCES}/include/bits/stdc++.h.gch"
    plan = _artifact_plan(
        recipe,
        sources={
            "all.h": b"#include <bits/stdc++.h>\n",
            "include/bits/stdc++.h": _FORWARDING_HEADER,
        },
        build=(compiler, *flags, "-x", "c++-header", header, "-o", product),
        product=product,
    )
    # With -include, the source's own #include would open a hundred headers again.
    return PrecompiledArtifact(plan, flags=("-I", f"{ARTIFACT}/src/include"))


def _javac_archive(recipe: Recipe) -> PrecompiledArtifact:
    compiler = recipe.build[0]
    archive = f"{OUT}/javac.jsa"
    flags = (*_SHORT_LIVED_JVM_FLAGS, f"-J-XX:ArchiveClassesAtExit={archive}")
    plan = _artifact_plan(
        recipe,
        sources={"Sample.java": _JAVA_SAMPLE},
        build=(compiler, *flags, "-d", OUT, f"{SOURCES}/Sample.java"),
        product=archive,
    )
    use_archive = f"-J-XX:SharedArchiveFile={ARTIFACT}/out/javac.jsa"
    return PrecompiledArtifact(plan, flags=(use_archive, "-J-Xlog:disable"))


def _artifact_plan(
    served: Recipe, sources: dict[str, bytes], build: Strings, product: str
) -> BuildPlan:
    """Plans an artifact's build, with the toolchain of the recipe that it serves."""
    entries = [
        TreeEntry(name, digest([text]), runnable=False)
        for name, text in sources.items()
    ]
    tree = Tree(tuple(entries))
    recipe = Recipe(
        tree=tree,
        run=(product,),
        build=build,
        toolchain=served.toolchain,
        env=served.env,
    )
    return BuildPlan(
        recipe=recipe,
        snapshot=Snapshot(folder="", files=sources, tree=tree),
        # An artifact is never run. The builder takes its folder from `argv`.
        program=Program(argv=(ENTRY,), key="", access=Access()),
    )
