"""Times the judge beside its peers: python -m benchmarks [WORKLOAD...]"""

import os
import platform
import sys
import time

from benchmarks import builds, cases, commands, contenders, jury
from benchmarks.bench import Bench
from benchmarks.summary import print_summary

WORKLOADS = (
    cases.dialogues,
    cases.guess,
    cases.batch,
    cases.python,
    cases.floats,
    builds.cpp,
    builds.java,
    builds.testlib,
    cases.matrix,
    cases.subtasks,
    cases.large,
    jury.validator,
    jury.checker,
    jury.interactor,
    jury.secret,
    jury.manager,
    commands.stress,
    commands.harden,
    commands.authoring,
    commands.grade,
    commands.api,
    commands.others,
    cases.scale,
    cases.start,
)


def main() -> None:
    """Runs the workloads that the command line names, or else all."""
    by_name = {workload.__name__: workload for workload in WORKLOADS}
    names = sys.argv[1:] or list(by_name)
    unknown = [name for name in names if name not in by_name]
    if unknown:
        sys.exit(f"no workload {', '.join(unknown)}; choose from {', '.join(by_name)}")

    bench = Bench()
    started = time.monotonic()
    print(f"{os.cpu_count()} cores, {platform.machine()}")
    print(f"Python {platform.python_version()}")
    for name, folder in bench.peers.items():
        print(f"{name} {contenders.version_of(name, folder)}")
    for name in names:
        print(f"\n{by_name[name].__doc__}", flush=True)
        bench.workload = name
        by_name[name](bench)
    print_summary(bench.comparisons)
    print(f"The benchmark took {time.monotonic() - started:.0f} s.")


main()
