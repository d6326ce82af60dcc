"""Says which protections this system gives."""

from harness.process import kernel, landlock


def survey(sandbox: bool) -> dict[str, str]:
    """Each protection, with the reason why it is not active, or "" if it is."""
    version, seccomp, proc = kernel.landlock_version(), kernel.has_seccomp(), kernel.has_proc()

    def confinement(offered: bool, need: str) -> str:
        return "--no-sandbox" if not sandbox else "" if offered else f"needs {need}"

    found = {
        "files": confinement(version > 0, "Landlock"),
        "network": confinement(seccomp, "seccomp"),
        "signals": confinement(seccomp, "seccomp"),
        "live limits": "" if proc else "needs /proc",
        "clean-up": "" if proc else "needs /proc",
        "deadlock detection": "" if kernel.has_wait_evidence() else "needs /proc",
    }
    if sandbox and 0 < version < landlock.TRUNCATE_VERSION:
        found["file truncation"] = "needs Linux 6.2"
    if sandbox and seccomp and version < landlock.SIGNAL_VERSION:
        found["signals to other programs"] = "needs Landlock in Linux 6.12"
    return found


def can_confine() -> bool:
    return kernel.landlock_version() > 0 or kernel.has_seccomp()
