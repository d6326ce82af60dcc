"""Times the judge beside its peers: python -m benchmarks [WORKLOAD...]"""

import os
import platform
import sys

from benchmarks import builds, cases, contenders
from benchmarks.bench import Bench

WORKLOADS = (
    builds.cpp,
    builds.java,
    builds.testlib,
    cases.batch,
    cases.guess,
    cases.matrix,
    cases.subtasks,
    cases.chatty,
    cases.large,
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
    print(f"{os.cpu_count()} cores, {platform.machine()}")
    print(f"Python {platform.python_version()}")
    for name, folder in bench.peers.items():
        print(f"{name} {contenders.version_of(name, folder)}")
    for name in names:
        print(f"\n{by_name[name].__doc__}", flush=True)
        by_name[name](bench)


main()
