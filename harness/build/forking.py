"""Which compiled interactors can start from a fork server, and how that server is built."""

import os
import shutil

from harness import files
from harness.build.host.executables import examine
from harness.build.plan import Plan
from harness.build.recipe import OUT, SOURCES, toolchain_of
from harness.build.shortcuts import aid_plan
from harness.errors import UsageError
from harness.model.programs import Program

LIBRARY = f"{OUT}/fork_server.so"
_SOURCE = os.path.abspath(f"{__file__}/../../process/launcher/fork_server.c")
_FLAGS = ("-O2", "-shared", "-fPIC", "-Wl,-z,defs,-z,now")
# Any other library might start a thread, or keep the arguments or the time, when it is loaded.
_STANDARD_LIBRARIES = {"libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "libstdc++.so.6", "libgcc_s.so.1"}


def can_start_as_fork(program: Program) -> bool:
    if "LD_PRELOAD" in os.environ or any(pair.startswith("LD_") for pair in program.env):
        return False
    try:
        needs = examine(program.argv[0])
    except UsageError:  # a run of it will say so
        return False
    linked = set(needs.linked) - {os.path.basename(needs.interpreter)}
    return needs.starts_in_libc and "libc.so.6" in linked and linked <= _STANDARD_LIBRARIES


def fork_server_plan() -> Plan | None:
    """None without a C compiler."""
    if not (compiler := shutil.which("gcc") or shutil.which("clang")):
        return None
    build = (os.path.abspath(compiler), *_FLAGS, "-o", LIBRARY, f"{SOURCES}/fork_server.c")
    return aid_plan(build, "fork_server.c", files.read(_SOURCE), LIBRARY, toolchain_of([compiler]))
