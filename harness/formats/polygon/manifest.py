"""Reads problem.xml, and finds the files that it names."""

import math
import os
import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from harness import files
from harness.errors import UsageError
from harness.formats.packages import Package
from harness.formats.settings import TEXT, Node
from harness.store.store import Store
from harness.text import printable

MAX_MANIFEST_MB = 32
_WELL_FORMED = "properties/property[@name='tests-wellformed'][@value='true']"


class PolygonManifest:
    """A package's problem.xml, and the notes that loading it gives rise to."""

    def __init__(self, package: Package, store: Store) -> None:
        self.root = package.root
        self.store = store
        self.notes: list[str] = []
        # A package that was converted for another judge may keep Polygon's file beside
        # that judge's own.
        name = "problem.xml.polygon"
        if not os.path.isfile(f"{self.root}/{name}"):
            name = "problem.xml"
        self._shown = f"{files.display_path(package.path)}/{name}".removeprefix("./")
        self.top = self._parse(f"{self.root}/{name}")
        if self.top.tag != "problem" or not self.has("judging"):
            raise self.error(
                "it has no <judging> in a <problem>, so it is not of a Polygon package"
            )
        # Whether Polygon mends the white space of what generators print.
        self.well_formed = self.has(_WELL_FORMED)

    def error(self, message: str) -> UsageError:
        """An error about problem.xml, for the caller to raise."""
        return UsageError(f"{self._shown}: {printable(message)}")

    def note(self, message: str) -> None:
        """Adds a note for the user."""
        self.notes.append(printable(message))

    def has(self, xpath: str) -> bool:
        """Whether <problem> has such an element."""
        return self.top.find(xpath) is not None

    def child(self, parent: Element, tag: str) -> Element:
        """A child that must be there."""
        found = parent.find(tag)
        if found is None:
            raise self.error(f"<{parent.tag}> has no <{tag}>")
        return found

    def number(
        self, text: str | None, what: str, lowest: float = 0, highest: float = math.inf
    ) -> float:
        """Reads the text of an element or an attribute, which errors call `what`."""
        typed = printable((text or "").strip())
        node = Node(TEXT, typed, file=self._shown, key=printable(what))
        return node.number(lowest, highest)

    def path_of(self, name: str) -> str:
        """Where a file of the package would be. One outside it is refused."""
        relative = name.strip().replace("\\", "/")
        path = os.path.normpath(os.path.join(self.root, relative))
        if not files.is_within(os.path.realpath(path), os.path.realpath(self.root)):
            raise self.error(f"'{name}' lies outside the package")
        return path

    def required_file(self, name: str, what: str) -> str:
        """The path of a file that must be there."""
        path = self.path_of(name)
        if not os.path.isfile(path):
            raise self.error(f"{what}, '{name}', is not in the package")
        return path

    def source_name(self, program: Element) -> str:
        """The name of the file in a program's <source>."""
        return self.child(program, "source").get("path", "")

    def test_file_name(self, testset: Element, kind: str, number: int) -> str:
        """The name that a pattern such as tests/%02d.a gives to one test's file."""
        tag = f"{kind}-path-pattern"
        pattern = (self.child(testset, tag).text or "").strip()
        if not re.fullmatch(r"[^%]*%(0\d)?d[^%]*", pattern):
            raise self.error(
                f"expected a pattern such as tests/%02d in <{tag}>, found '{pattern}'"
            )
        return pattern % number

    def _parse(self, path: str) -> Element:
        if os.path.getsize(path) > MAX_MANIFEST_MB * files.MB:
            raise self.error(f"it is larger than the limit of {MAX_MANIFEST_MB} MB")
        try:
            top: Element = ElementTree.fromstring(files.read(path).lstrip())
        except DefusedXmlException:
            raise self.error("it declares entities, which are refused") from None
        # The last two are for an encoding that Python does not have.
        except (ParseError, ValueError, LookupError) as error:
            raise self.error(f"it is not XML that can be read: {error}") from None
        return top


def is_set(element: Element, attribute: str) -> bool:
    """Whether an attribute is `true`."""
    return element.get(attribute, "").strip().lower() == "true"
