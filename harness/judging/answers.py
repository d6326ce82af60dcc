"""Has the reference solution make the answer of a case, inside a worker."""

import os
from collections.abc import Iterable

from harness import files
from harness.errors import JudgeError
from harness.judging.case import CaseFiles, CaseJob, judge_passes
from harness.judging.evidence import last_words
from harness.judging.protocols.batch import run_with_files
from harness.judging.tools import Toolbox, require_clean
from harness.model.programs import Program
from harness.model.tests import Case
from harness.model.verdict import Verdict
from harness.process.watch.worker import Worker
from harness.text import decode


def reference_answer(worker: Worker, case: Case, tools: Toolbox, reference: Program, source: str) -> Iterable[bytes]:
    """What the checker would be given as the reference's output."""
    if not reference.argv:
        raise JudgeError(
            "ready-made outputs cannot answer a case; give it an answer, or name a program as 'reference:'"
        )
    if not tools.jury:
        spawn = tools.spawn(reference)
        run, output, wrote_no_file = run_with_files(worker, spawn, source, tools.files)
        require_clean("reference solution", run, spawn)
        if wrote_no_file and not output.size:
            raise JudgeError(f"the reference solution wrote no file {tools.files[1]}, and printed nothing")
        return output.chunks()
    generous = tools.jury.limits._replace(time_s=tools.allowance.cpu_s, memory_mb=tools.allowance.memory_mb)
    job = CaseJob.of(
        tools.jury._replace(limits=generous), reference._replace(script=()), case, CaseFiles(source, os.devnull)
    )
    meeting = job.meeting(worker)._replace(for_answer=True)
    last = judge_passes(meeting)[-1]
    if last.ruling.verdict is not Verdict.AC:
        said = last_words(last.ruling.jury_stderr or decode(last.run.stderr))
        raise JudgeError(f"the reference solution got {last.ruling.verdict}: {last.ruling.message}\n{said}".strip())
    if last.output:
        return last.output.chunks()
    return files.chunks(meeting.paths.output) if os.path.exists(meeting.paths.output) else ()
