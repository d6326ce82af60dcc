"""Times the judge beside its peers: python -m benchmarks [WORKLOAD...]"""

import os
import platform
import sys

from benchmarks import builds, cases, contenders
from benchmarks.bench import Bench

WORKLOADS = (
    *(builds.cpp, builds.java, builds.testlib),
    *(
        cases.batch,
        cases.guess,
        cases.matrix,
        cases.subtasks,
        cases.chatty,
        cases.large,
        cases.scale,
        cases.start,
    ),
)


def main() -> None:
    by_name = {workload.__name__: workload for workload in WORKLOADS}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"no workload {', '.join(unknown)}; choose from {', '.join(by_name)}")
    bench = Bench()
    versions = ", ".join(
        f"{name} {contenders.version_of(name, folder)}"
        for name, folder in bench.peers.items()
    )
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}; {versions}"
    )
    for name in sys.argv[1:] or by_name:
        print(f"\n{by_name[name].__doc__}", flush=True)
        by_name[name](bench)


main()
