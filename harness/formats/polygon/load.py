"""Loads a Polygon package as a problem."""

import math
import os
import re
from xml.etree.ElementTree import Element

from harness import files
from harness.formats.packages import Package
from harness.formats.polygon import solutions, statement, testset
from harness.formats.polygon.groups import PointsGiven, grouped
from harness.formats.polygon.manifest import Manifest, is_set
from harness.formats.polygon.programs import Programs, own_texts, text_of
from harness.formats.polygon.tools import read_tools
from harness.model.limits import Limits
from harness.model.problem import InPackage, Problem, Scoring
from harness.model.programs import Overlay
from harness.model.protocol import Batch, Dialogue, JuryProgram, Protocol, RunTwice
from harness.store.store import Store

_UNSUPPORTED = ("scorer", "arbiter", "strategy", "programs")
_GIVES_POINTS = rb"\bquitp\s*\(|\b_points\b|\b_pc\s*\(|exit\s*\(\s*7\s*\)"
_ASKS_FOR_GROUP = rb"--group|--testset|\bchecker\s*\.\s*(group|testset)\b|\bget(Group|Testset)\b"
_OUTPUT_MB = 256
_JURY_TIME_S = 60


def load(package: Package, store: Store) -> Problem:
    manifest = Manifest(package)
    for tag in _UNSUPPORTED:
        if manifest.top.find(f"assets/{tag}") is not None:
            raise manifest.error(f"it has a <{tag}>, which the judge does not support")
    programs, chosen = Programs(manifest), testset.judged_testset(manifest)
    limits, protocol = _limits(manifest, chosen), _protocol(manifest, programs)
    tests = testset.read_tests(manifest, chosen, store, _asks_for_group(protocol.checkers[0]))
    groups = grouped(manifest, chosen, tests, _points_given(protocol))
    submissions = solutions.read_solutions(manifest, programs, chosen.get("name", ""), groups)
    tools = read_tools(manifest, programs, tests, store)
    return Problem(
        name=package.name,
        title=statement.title(manifest) or manifest.top.get("short-name", package.name),
        origin=InPackage(package.path),
        limits=limits,
        protocol=protocol,
        tests=groups.tests,
        submissions=submissions,
        overlay=Overlay(graders=programs.graders),
        tools=tools,
        scoring=Scoring(scored=groups.scored),
        private=(package.path, *filter(os.path.isdir, files.listing(package.root))),
        notes=tuple(dict.fromkeys(manifest.notes)),
        statement=statement.statement(manifest, store),
    )


def _points_given(protocol: Protocol) -> PointsGiven:
    """problem.xml says so only of percentages, and otherwise the text of the checker and the interactor must."""
    if not all(each.absolute_points for each in protocol.programs):
        return "percent"
    texts = (text for each in protocol.programs for text in own_texts(each.source))
    return "absolute" if any(re.search(_GIVES_POINTS, text) for text in texts) else ""


def _asks_for_group(checker: JuryProgram) -> bool:
    """Only such a checker is given --testset and --group, since an older testlib ends on any further argument."""
    return any(re.search(_ASKS_FOR_GROUP, text) for text in own_texts(checker.source))


def _limits(manifest: Manifest, chosen: Element) -> Limits:
    milliseconds = manifest.number(chosen.findtext("time-limit"), "<time-limit>, in milliseconds", 1, 86_400_000)
    memory = manifest.number(chosen.findtext("memory-limit"), "<memory-limit>, in bytes", files.MB, files.MB**2)
    return Limits(
        time_s=milliseconds / 1000,
        memory_mb=math.ceil(memory / files.MB),
        output_mb=_OUTPUT_MB,
        jury_time_s=_JURY_TIME_S,
    )


def _protocol(manifest: Manifest, programs: Programs) -> Protocol:
    judging, assets = manifest.child(manifest.top, "judging"), manifest.child(manifest.top, "assets")
    percent = is_set(judging, "treat-points-from-checker-as-percent")

    def jury(element: Element) -> JuryProgram:
        source = programs.source(element, f"the {element.tag}")
        if element.get("type", "testlib") != "testlib":
            raise manifest.error(f"the {element.tag} is of the type '{element.get('type')}'; only testlib is supported")
        if source.language == "java" and not re.search(rb"\bvoid\s+main\b", text_of(source.path)):
            raise manifest.error(f"the {element.tag} has no main method; those written for testlib4j are not supported")
        return JuryProgram(source, "testlib", full_points=100 if percent else 1, absolute_points=not percent)

    checkers, talker = (jury(manifest.child(assets, "checker")),), assets.find("interactor")
    names = (_file_name(manifest, judging, "input-file"), _file_name(manifest, judging, "output-file"))
    # Before there was a run-count, a tag said it, and both runs met the interactor.
    by_tag = "run-count" not in judging.attrib and manifest.top.find("tags/tag[@value='run-twice']") is not None
    count = "2" if by_tag else judging.get("run-count", "1").strip()
    if count not in ("1", "2"):
        raise manifest.error(f"its run-count is '{count}', and only 1 and 2 are supported")
    if talker is None:
        if count == "2":
            raise manifest.error("it runs twice with no interactor, which the judge does not support")
        return Batch(checkers, files=names)
    if count == "1":
        if any(names):
            manifest.note("it names an input or output file, but solutions talk to the interactor on standard streams")
        return Dialogue(jury(talker), checkers)
    runs = sorted((each.text or "").strip() for each in talker.findall("runs/run"))
    if runs not in ([], ["1"], ["1", "2"]):
        raise manifest.error(f"its interactor is for the runs {', '.join(runs)}; only 1, or 1 and 2, are supported")
    return RunTwice(checkers, jury(talker), talks_twice=by_tag or "2" in runs, files=names)


def _file_name(manifest: Manifest, judging: Element, attribute: str) -> str:
    name = judging.get(attribute, "").strip()
    if "/" in name or name in (".", ".."):
        raise manifest.error(f"expected a plain name for {attribute}, found '{name}'")
    return "" if name in ("stdin", "stdout") else name
