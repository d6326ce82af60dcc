"""Spares most Python solutions the check of their syntax, which costs as much as a run.

Python compiles the whole of a file before it runs any. So a run that ends well shows
that the check would pass, and only a solution whose first runs fail needs it.
"""

import os
import re
from functools import cached_property

from harness import files
from harness.build import languages
from harness.build.snapshot import with_helpers
from harness.errors import UsageError
from harness.formats.workspace.config import bundle_folder, open_workspace
from harness.judging.backend import JudgingRequest
from harness.judging.session import Session
from harness.model.programs import Language, Overlay, Source
from harness.model.task_types import BatchTask

_CONTROL_CHARACTER = r"[\x00-\x08\x0b-\x0c\x0e-\x1f]"
_MAX_SOURCE_BYTES = files.MB


class LateCheckRule:
    """Says which solutions may run before their syntax is checked."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def applies_to(self, request: JudgingRequest) -> bool:
        """Whether it is one file of plain Python, on a problem that runs it alone."""
        source = request.submission.source
        if not isinstance(request.problem.task_type, BatchTask):
            return False
        if not source.owner_folder or source.overlay != Overlay():
            return False
        if not os.path.isfile(source.path):
            return False
        data = files.read(source.path, _MAX_SOURCE_BYTES)
        if not _is_plain_text(data) or not self._is_usual_python(source, data):
            return False
        if files.listing(source.owner_folder) == [source.path]:
            return True
        policy = self._session.read_rules.policy()
        policy = policy._replace(owner_folder=source.owner_folder)
        return len(with_helpers(source.path, policy)) == 1

    def _is_usual_python(self, source: Source, data: bytes) -> bool:
        known = self._session.config.languages
        try:
            if source.language:
                language = languages.named(source.language, known)
            else:
                language = languages.detect({source.path: data}, known)
        except UsageError:
            return False
        # A workspace's own build command may check more than the syntax.
        usual = self._bundled_python
        return (language.build, language.run) == (usual.build, usual.run)

    @cached_property
    def _bundled_python(self) -> Language:
        bundle = open_workspace(bundle_folder(), self._session.store)
        return languages.named("python3", bundle.languages)


def _is_plain_text(data: bytes) -> bool:
    """Python also runs zips and bytecode, which the check refuses."""
    try:
        text = data.decode()
    except UnicodeError:
        return False
    return len(data) < _MAX_SOURCE_BYTES and not re.search(_CONTROL_CHARACTER, text)
