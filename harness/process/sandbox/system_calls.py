"""The system calls that a confined program may make.

Any other fails with ENOSYS, as on a kernel that lacks it. That is the answer on which
libraries fall back to an older call. So `clone3`, `openat2` and `fchmodat2` are left
out on purpose: each has an older form that is easier to check. So is `memfd_create`,
whose memory belongs to no process.
"""

from enum import Enum, auto

from harness.process.launcher import kernel
from harness.records import NamedTuple


class Rule(Enum):
    """What the filter does with a call. `seccomp.py` has the code for each rule."""

    ALLOW = auto()
    UNSUPPORTED = auto()  # it fails as on a file system without the feature
    PATH = auto()  # the supervisor decides by the path
    SIGNAL = auto()  # the supervisor decides by the process that it is aimed at
    OWN_PROCESS = auto()  # the same, and 0 stands for the caller
    SUPERVISED = auto()  # the supervisor takes note of a new process or group
    RESOURCE = auto()  # the supervisor takes note of what a solution uses
    # The rest look at the arguments of one or a few calls.
    CLOCK = auto()
    CLONE = auto()
    EXECVE = auto()
    FCNTL = auto()
    IOCTL = auto()
    LOCK = auto()
    MADVISE = auto()
    MMAP = auto()
    PRCTL = auto()
    PRIORITY = auto()
    SETPGID = auto()
    SIGACTION = auto()
    SOCKET = auto()
    WAIT4 = auto()
    WAITID = auto()


class SystemCall(NamedTuple):
    """A call's number on each architecture that has it, and its rule."""

    x86_64: int
    aarch64: int | None
    rule: Rule

    @property
    def number(self) -> int | None:
        """Its number on this machine, or None if this machine lacks the call."""
        return self.aarch64 if kernel.IS_AARCH64 else self.x86_64


SYSTEM_CALLS = {
    # Descriptors that it already has
    "read": SystemCall(0, 63, Rule.ALLOW),
    "write": SystemCall(1, 64, Rule.ALLOW),
    "readv": SystemCall(19, 65, Rule.ALLOW),
    "writev": SystemCall(20, 66, Rule.ALLOW),
    "pread64": SystemCall(17, 67, Rule.ALLOW),
    "pwrite64": SystemCall(18, 68, Rule.ALLOW),
    "preadv": SystemCall(295, 69, Rule.ALLOW),
    "pwritev": SystemCall(296, 70, Rule.ALLOW),
    "preadv2": SystemCall(327, 286, Rule.ALLOW),
    "pwritev2": SystemCall(328, 287, Rule.ALLOW),
    "lseek": SystemCall(8, 62, Rule.ALLOW),
    "sendfile": SystemCall(40, 71, Rule.ALLOW),
    "splice": SystemCall(275, 76, Rule.RESOURCE),
    "tee": SystemCall(276, 77, Rule.RESOURCE),
    "vmsplice": SystemCall(278, 75, Rule.RESOURCE),
    "copy_file_range": SystemCall(326, 285, Rule.ALLOW),
    "fstat": SystemCall(5, 80, Rule.ALLOW),
    "fstatfs": SystemCall(138, 44, Rule.ALLOW),
    "getdents": SystemCall(78, None, Rule.ALLOW),
    "getdents64": SystemCall(217, 61, Rule.ALLOW),
    "fsync": SystemCall(74, 82, Rule.ALLOW),
    "fdatasync": SystemCall(75, 83, Rule.ALLOW),
    "fadvise64": SystemCall(221, 223, Rule.ALLOW),
    "readahead": SystemCall(187, 213, Rule.ALLOW),
    "close": SystemCall(3, 57, Rule.ALLOW),
    "close_range": SystemCall(436, 436, Rule.ALLOW),
    "dup": SystemCall(32, 23, Rule.ALLOW),
    "dup2": SystemCall(33, None, Rule.ALLOW),
    "dup3": SystemCall(292, 24, Rule.ALLOW),
    "pipe": SystemCall(22, None, Rule.ALLOW),
    "pipe2": SystemCall(293, 59, Rule.ALLOW),
    "fchdir": SystemCall(81, 50, Rule.ALLOW),
    "getcwd": SystemCall(79, 17, Rule.ALLOW),
    "umask": SystemCall(95, 166, Rule.ALLOW),
    "ioctl": SystemCall(16, 29, Rule.IOCTL),
    "fcntl": SystemCall(72, 25, Rule.FCNTL),
    "flock": SystemCall(73, 32, Rule.LOCK),
    "ftruncate": SystemCall(77, 46, Rule.RESOURCE),
    "fallocate": SystemCall(285, 47, Rule.UNSUPPORTED),
    # Paths, and the attributes of files
    "open": SystemCall(2, None, Rule.PATH),
    "openat": SystemCall(257, 56, Rule.PATH),
    "creat": SystemCall(85, None, Rule.PATH),
    "stat": SystemCall(4, None, Rule.PATH),
    "lstat": SystemCall(6, None, Rule.PATH),
    "newfstatat": SystemCall(262, 79, Rule.PATH),
    "statx": SystemCall(332, 291, Rule.PATH),
    "statfs": SystemCall(137, 43, Rule.PATH),
    "access": SystemCall(21, None, Rule.PATH),
    "faccessat": SystemCall(269, 48, Rule.PATH),
    "faccessat2": SystemCall(439, 439, Rule.PATH),
    "readlink": SystemCall(89, None, Rule.PATH),
    "readlinkat": SystemCall(267, 78, Rule.PATH),
    "chdir": SystemCall(80, 49, Rule.PATH),
    "execve": SystemCall(59, 221, Rule.EXECVE),
    "execveat": SystemCall(322, 281, Rule.PATH),
    "mkdir": SystemCall(83, None, Rule.PATH),
    "mkdirat": SystemCall(258, 34, Rule.PATH),
    "mknod": SystemCall(133, None, Rule.PATH),
    "mknodat": SystemCall(259, 33, Rule.PATH),
    "symlink": SystemCall(88, None, Rule.PATH),
    "symlinkat": SystemCall(266, 36, Rule.PATH),
    "link": SystemCall(86, None, Rule.PATH),
    "linkat": SystemCall(265, 37, Rule.PATH),
    "rename": SystemCall(82, None, Rule.PATH),
    "renameat": SystemCall(264, 38, Rule.PATH),
    "renameat2": SystemCall(316, 276, Rule.PATH),
    "unlink": SystemCall(87, None, Rule.PATH),
    "unlinkat": SystemCall(263, 35, Rule.PATH),
    "rmdir": SystemCall(84, None, Rule.PATH),
    "truncate": SystemCall(76, 45, Rule.PATH),
    "chmod": SystemCall(90, None, Rule.PATH),
    "fchmod": SystemCall(91, 52, Rule.PATH),
    "fchmodat": SystemCall(268, 53, Rule.PATH),
    "chown": SystemCall(92, None, Rule.PATH),
    "lchown": SystemCall(94, None, Rule.PATH),
    "fchown": SystemCall(93, 55, Rule.PATH),
    "fchownat": SystemCall(260, 54, Rule.PATH),
    "utimensat": SystemCall(280, 88, Rule.PATH),
    "getxattr": SystemCall(191, 8, Rule.UNSUPPORTED),
    "lgetxattr": SystemCall(192, 9, Rule.UNSUPPORTED),
    "fgetxattr": SystemCall(193, 10, Rule.UNSUPPORTED),
    "listxattr": SystemCall(194, 11, Rule.UNSUPPORTED),
    "llistxattr": SystemCall(195, 12, Rule.UNSUPPORTED),
    "flistxattr": SystemCall(196, 13, Rule.UNSUPPORTED),
    "setxattr": SystemCall(188, 5, Rule.UNSUPPORTED),
    "lsetxattr": SystemCall(189, 6, Rule.UNSUPPORTED),
    "fsetxattr": SystemCall(190, 7, Rule.UNSUPPORTED),
    "removexattr": SystemCall(197, 14, Rule.UNSUPPORTED),
    "lremovexattr": SystemCall(198, 15, Rule.UNSUPPORTED),
    "fremovexattr": SystemCall(199, 16, Rule.UNSUPPORTED),
    # Waiting for events
    "poll": SystemCall(7, None, Rule.ALLOW),
    "ppoll": SystemCall(271, 73, Rule.ALLOW),
    "select": SystemCall(23, None, Rule.ALLOW),
    "pselect6": SystemCall(270, 72, Rule.ALLOW),
    "epoll_create": SystemCall(213, None, Rule.ALLOW),
    "epoll_create1": SystemCall(291, 20, Rule.ALLOW),
    "epoll_ctl": SystemCall(233, 21, Rule.ALLOW),
    "epoll_wait": SystemCall(232, None, Rule.ALLOW),
    "epoll_pwait": SystemCall(281, 22, Rule.ALLOW),
    "epoll_pwait2": SystemCall(441, 441, Rule.ALLOW),
    "eventfd": SystemCall(284, None, Rule.ALLOW),
    "eventfd2": SystemCall(290, 19, Rule.ALLOW),
    "signalfd": SystemCall(282, None, Rule.ALLOW),
    "signalfd4": SystemCall(289, 74, Rule.ALLOW),
    "timerfd_create": SystemCall(283, 85, Rule.ALLOW),
    "timerfd_settime": SystemCall(286, 86, Rule.ALLOW),
    "timerfd_gettime": SystemCall(287, 87, Rule.ALLOW),
    "futex": SystemCall(202, 98, Rule.ALLOW),
    "sched_yield": SystemCall(24, 124, Rule.ALLOW),
    # Local sockets
    "socket": SystemCall(41, 198, Rule.SOCKET),
    "socketpair": SystemCall(53, 199, Rule.SOCKET),
    "bind": SystemCall(49, 200, Rule.PATH),
    "connect": SystemCall(42, 203, Rule.PATH),
    "listen": SystemCall(50, 201, Rule.ALLOW),
    "accept": SystemCall(43, 202, Rule.ALLOW),
    "accept4": SystemCall(288, 242, Rule.ALLOW),
    "sendto": SystemCall(44, 206, Rule.ALLOW),
    "sendmsg": SystemCall(46, 211, Rule.ALLOW),
    "recvfrom": SystemCall(45, 207, Rule.ALLOW),
    "recvmsg": SystemCall(47, 212, Rule.ALLOW),
    "shutdown": SystemCall(48, 210, Rule.ALLOW),
    "getsockname": SystemCall(51, 204, Rule.ALLOW),
    "getpeername": SystemCall(52, 205, Rule.ALLOW),
    "getsockopt": SystemCall(55, 209, Rule.ALLOW),
    "setsockopt": SystemCall(54, 208, Rule.ALLOW),
    # Memory
    "mmap": SystemCall(9, 222, Rule.MMAP),
    "madvise": SystemCall(28, 233, Rule.MADVISE),
    "brk": SystemCall(12, 214, Rule.ALLOW),
    "munmap": SystemCall(11, 215, Rule.ALLOW),
    "mremap": SystemCall(25, 216, Rule.ALLOW),
    "mprotect": SystemCall(10, 226, Rule.ALLOW),
    "msync": SystemCall(26, 227, Rule.ALLOW),
    "mlock": SystemCall(149, 228, Rule.ALLOW),
    "munlock": SystemCall(150, 229, Rule.ALLOW),
    "mlockall": SystemCall(151, 230, Rule.ALLOW),
    "munlockall": SystemCall(152, 231, Rule.ALLOW),
    "membarrier": SystemCall(324, 283, Rule.ALLOW),
    # Threads and processes
    "clone": SystemCall(56, 220, Rule.CLONE),
    "fork": SystemCall(57, None, Rule.SUPERVISED),
    "vfork": SystemCall(58, None, Rule.SUPERVISED),
    "exit_group": SystemCall(231, 94, Rule.RESOURCE),
    "wait4": SystemCall(61, 260, Rule.WAIT4),
    "waitid": SystemCall(247, 95, Rule.WAITID),
    "setpgid": SystemCall(109, 154, Rule.SETPGID),
    "setsid": SystemCall(112, 157, Rule.SUPERVISED),
    "getpgid": SystemCall(121, 155, Rule.OWN_PROCESS),
    "getsid": SystemCall(124, 156, Rule.OWN_PROCESS),
    "sched_getaffinity": SystemCall(204, 123, Rule.OWN_PROCESS),
    "sched_getparam": SystemCall(143, 121, Rule.OWN_PROCESS),
    "sched_getscheduler": SystemCall(145, 120, Rule.OWN_PROCESS),
    "sched_setparam": SystemCall(142, 118, Rule.OWN_PROCESS),
    "sched_setscheduler": SystemCall(144, 119, Rule.OWN_PROCESS),
    "sched_setaffinity": SystemCall(203, 122, Rule.OWN_PROCESS),
    "prlimit64": SystemCall(302, 261, Rule.OWN_PROCESS),
    "getpriority": SystemCall(140, 141, Rule.PRIORITY),
    "setpriority": SystemCall(141, 140, Rule.PRIORITY),
    "prctl": SystemCall(157, 167, Rule.PRCTL),
    "exit": SystemCall(60, 93, Rule.ALLOW),
    "set_tid_address": SystemCall(218, 96, Rule.ALLOW),
    "set_robust_list": SystemCall(273, 99, Rule.ALLOW),
    "rseq": SystemCall(334, 293, Rule.ALLOW),
    "arch_prctl": SystemCall(158, None, Rule.ALLOW),
    "personality": SystemCall(135, 92, Rule.ALLOW),
    "getpid": SystemCall(39, 172, Rule.ALLOW),
    "getppid": SystemCall(110, 173, Rule.ALLOW),
    "gettid": SystemCall(186, 178, Rule.ALLOW),
    "getpgrp": SystemCall(111, None, Rule.ALLOW),
    "getrlimit": SystemCall(97, 163, Rule.ALLOW),
    "setrlimit": SystemCall(160, 164, Rule.ALLOW),
    "getrusage": SystemCall(98, 165, Rule.ALLOW),
    "sched_get_priority_min": SystemCall(147, 126, Rule.ALLOW),
    "sched_get_priority_max": SystemCall(146, 125, Rule.ALLOW),
    # Users. Without capabilities, a process can only become who it is
    "getuid": SystemCall(102, 174, Rule.ALLOW),
    "geteuid": SystemCall(107, 175, Rule.ALLOW),
    "getresuid": SystemCall(118, 148, Rule.ALLOW),
    "getgid": SystemCall(104, 176, Rule.ALLOW),
    "getegid": SystemCall(108, 177, Rule.ALLOW),
    "getresgid": SystemCall(120, 150, Rule.ALLOW),
    "getgroups": SystemCall(115, 158, Rule.ALLOW),
    "setuid": SystemCall(105, 146, Rule.ALLOW),
    "setreuid": SystemCall(113, 145, Rule.ALLOW),
    "setresuid": SystemCall(117, 147, Rule.ALLOW),
    "setgid": SystemCall(106, 144, Rule.ALLOW),
    "setregid": SystemCall(114, 143, Rule.ALLOW),
    "setresgid": SystemCall(119, 149, Rule.ALLOW),
    # Signals
    "kill": SystemCall(62, 129, Rule.SIGNAL),
    "tkill": SystemCall(200, 130, Rule.SIGNAL),
    "tgkill": SystemCall(234, 131, Rule.SIGNAL),
    "rt_sigqueueinfo": SystemCall(129, 138, Rule.SIGNAL),
    "rt_tgsigqueueinfo": SystemCall(297, 240, Rule.SIGNAL),
    "rt_sigaction": SystemCall(13, 134, Rule.SIGACTION),
    "rt_sigprocmask": SystemCall(14, 135, Rule.ALLOW),
    "rt_sigreturn": SystemCall(15, 139, Rule.ALLOW),
    "rt_sigpending": SystemCall(127, 136, Rule.ALLOW),
    "rt_sigtimedwait": SystemCall(128, 137, Rule.ALLOW),
    "rt_sigsuspend": SystemCall(130, 133, Rule.ALLOW),
    "sigaltstack": SystemCall(131, 132, Rule.ALLOW),
    "pause": SystemCall(34, None, Rule.ALLOW),
    "restart_syscall": SystemCall(219, 128, Rule.ALLOW),
    # Time, and the machine
    "clock_gettime": SystemCall(228, 113, Rule.CLOCK),
    "clock_getres": SystemCall(229, 114, Rule.CLOCK),
    "clock_nanosleep": SystemCall(230, 115, Rule.CLOCK),
    "timer_create": SystemCall(222, 107, Rule.CLOCK),
    "timer_settime": SystemCall(223, 110, Rule.ALLOW),
    "timer_gettime": SystemCall(224, 108, Rule.ALLOW),
    "timer_getoverrun": SystemCall(225, 109, Rule.ALLOW),
    "timer_delete": SystemCall(226, 111, Rule.ALLOW),
    "alarm": SystemCall(37, None, Rule.ALLOW),
    "getitimer": SystemCall(36, 102, Rule.ALLOW),
    "setitimer": SystemCall(38, 103, Rule.ALLOW),
    "nanosleep": SystemCall(35, 101, Rule.ALLOW),
    "gettimeofday": SystemCall(96, 169, Rule.ALLOW),
    "time": SystemCall(201, None, Rule.ALLOW),
    "times": SystemCall(100, 153, Rule.ALLOW),
    "uname": SystemCall(63, 160, Rule.ALLOW),
    "sysinfo": SystemCall(99, 179, Rule.ALLOW),
    "getcpu": SystemCall(309, 168, Rule.ALLOW),
    "getrandom": SystemCall(318, 278, Rule.ALLOW),
}
