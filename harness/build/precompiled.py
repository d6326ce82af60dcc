"""Quicker ways to the same program: a precompiled header, javac's archive of its own classes, and less dead code.

None of them is part of a recipe's key, and a build that fails by one is done again without it.
"""

import os
import re
from typing import NamedTuple

from harness.build.plan import BuildPlan
from harness.build.recipe import ENTRY, OUT, SOURCES, Recipe
from harness.build.snapshot import Snapshot
from harness.model.programs import Access, Program, SnapshotOrigin, Words, slot
from harness.store.digests import digest
from harness.store.store import Tree, TreeEntry

AID = slot("aid")  # the store's folder for the aid

# Anything before the include, such as a pragma or a macro, could change what the header means.
_STARTS_WITH_ALL = (
    rb"(?s)(?:\s|//[^\n\\]*+|/\*(?>.*?\*/))*+#[ \t]*include[ \t]*<bits/stdc\+\+\.h>"
)
_INCLUDES_TESTLIB = rb'(?m)^[ \t]*#[ \t]*include[ \t]*"(?:[^"\n]*/)?testlib\.h"'
_CPP_ENDINGS = (".cpp", ".cc", ".cxx", ".c++", ".C")
# Flags that bring in other code, or that read or keep the header in a way of their own.
_UNUSUAL = r"-include.*|-imacros.*|-x.*|@.*|-Wp,.*|-fmodules.*|-save-temps.*|[^-].*\.(?:[ao]|so|cc?|cpp)"
_FOR_THE_LINKER = ("-l", "-Wl,")
# javac ends long before the JVM's second compiler or a parallel collector would repay their start.
_SHORT_LIVED_JVM = (
    "-J-XX:TieredStopAtLevel=1",
    "-J-XX:+UseSerialGC",
    "-J-XX:-UsePerfData",
)
# It makes javac load the classes that contest programs need.
_JAVA_SAMPLE = b"""
import java.io.*;
import java.util.*;
public class Sample {
    static class Pair<T> implements Comparable<Pair<T>> {
        long key;
        public int compareTo(Pair<T> other) { return Long.compare(key, other.key); }
    }
    public static void main(String[] words) throws IOException {
        try (BufferedReader in = new BufferedReader(new InputStreamReader(System.in))) {
            List<Pair<int[]>> pairs = new ArrayList<>();
            pairs.sort((a, b) -> a.key < b.key ? -1 : 1);
            for (Pair<int[]> pair : pairs) System.out.println("key " + pair.key * 0.5);
            switch (in.readLine()) { case "a": new Runnable() { public void run() {} }.run(); }
            Arrays.stream(words).map(String::length).forEach(System.out::println);
        }
    }
}
"""


class PrecompiledArtifact(NamedTuple):
    """Something that is built once, and that builds with the same compiler and flags then share."""

    plan: BuildPlan
    words: Words  # for the compiler, with AID for its folder


class CompilerShortcut(NamedTuple):
    """What a compiler is told before its other arguments."""

    words: Words = ()
    aid: PrecompiledArtifact | None = None


def shortcut_for(plan: BuildPlan, for_jury: bool) -> CompilerShortcut:
    compiler = os.path.basename(plan.recipe.build[0]) if plan.recipe.build else ""
    if compiler == "javac":
        return CompilerShortcut(_SHORT_LIVED_JVM, _javac_archive(plan.recipe))
    if re.fullmatch(r"g\+\+(-\d+)?", compiler):
        return _for_gcc(plan, for_jury)
    return CompilerShortcut()


def _for_gcc(plan: BuildPlan, for_jury: bool) -> CompilerShortcut:
    compiler, *words = plan.recipe.build
    names = [
        word.removeprefix(f"{SOURCES}/")
        for word in words
        if word.startswith(f"{SOURCES}/")
    ]
    flags = [
        word
        for word in words
        if word != "-o" and not word.startswith((f"{SOURCES}/", f"{OUT}/"))
    ]
    if not names or not all(name.endswith(_CPP_ENDINGS) for name in names):
        return CompilerShortcut()
    if any("\0" in flag or re.fullmatch(_UNUSUAL, flag) for flag in flags):
        return CompilerShortcut()
    sources = [plan.snapshot.files.get(name, b"") for name in names]
    # testlib.h defines some thousand lines of functions, and otherwise all of them are optimised for every program.
    alone = (
        ("-fwhole-program",)
        if for_jury and len(sources) == 1 and re.search(_INCLUDES_TESTLIB, sources[0])
        else ()
    )
    if not all(re.match(_STARTS_WITH_ALL, source) for source in sources):
        return CompilerShortcut(alone)
    flags = [flag for flag in flags if not flag.startswith(_FOR_THE_LINKER)]
    build = (
        compiler,
        *flags,
        "-x",
        "c++-header",
        f"{SOURCES}/all.h",
        "-o",
        f"{SOURCES}/all.h.gch",
    )
    text, recipe = b"#include <bits/stdc++.h>\n", plan.recipe
    header = aid_plan(
        build, "all.h", text, f"{SOURCES}/all.h.gch", recipe.toolchain, recipe.env
    )
    return CompilerShortcut(
        alone, PrecompiledArtifact(header, ("-include", f"{AID}/src/all.h"))
    )


def _javac_archive(recipe: Recipe) -> PrecompiledArtifact:
    archiving = f"-J-XX:ArchiveClassesAtExit={OUT}/javac.jsa"
    build = (
        recipe.build[0],
        *_SHORT_LIVED_JVM,
        archiving,
        "-d",
        OUT,
        f"{SOURCES}/Sample.java",
    )
    archive = aid_plan(
        build,
        "Sample.java",
        _JAVA_SAMPLE,
        f"{OUT}/javac.jsa",
        recipe.toolchain,
        recipe.env,
    )
    return PrecompiledArtifact(
        archive, (f"-J-XX:SharedArchiveFile={AID}/out/javac.jsa", "-J-Xlog:disable")
    )


def aid_plan(
    build: Words,
    name: str,
    text: bytes,
    product: str,
    toolchain: tuple[object, ...],
    env: Words = (),
) -> BuildPlan:
    """For an aid that is made from one file of the judge's own."""
    tree = Tree((TreeEntry(name, digest([text]), False),))
    return BuildPlan(
        recipe=Recipe(
            tree=tree, run=(product,), build=build, toolchain=toolchain, env=env
        ),
        snapshot=Snapshot("", {name: text}, tree),
        program=Program(
            argv=(ENTRY,), key="", access=Access(), origin=SnapshotOrigin()
        ),
    )
