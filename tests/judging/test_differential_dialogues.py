"""A long dialogue ends in the same way whether it is relayed or bypasses the relay."""

import platform
import re

import pytest

from harness.judging.case_result import with_dialogue_of
from harness.model.facts import Transcript
from harness.model.results import CaseResult, Evidence
from harness.model.verdict import Verdict
from tests.support import TRACED, judge, needs, needs_landlock, workspace, write

pytestmark = [
    needs("gcc"),
    needs_landlock,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64"),
]

# Both sides know the case's name. They echo lines of five bytes, and then do the rest.
SHARED = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#define ROUNDS 1000
#define LIMIT (1 << 20)
#define IS(word) (!strcmp(name, word))
char name[99], block[3 * LIMIT];
int fill(int size) {
    for (int i = 0; i < size; i++) block[i] = i % 251;
    return size;
}
int comes(int size) {
    for (int i = 0; i < size; i++) if (getchar_unlocked() != i % 251) return 0;
    return 1;
}
"""

INTERACTOR = r"""
int reject(char *why) { fputs(why, stderr); return 43; }
int main(int argc, char **argv) {
    fscanf(fopen(argv[1], "r"), "%s", name);
    puts(name);
    for (int i = 0; i < 3 && IS("jury_leaves_helpers"); i++) if (!fork()) pause();
    struct epoll_event event = {EPOLLOUT};
    int set = epoll_create1(0);
    if (IS("jury_watches_output")) epoll_ctl(set, EPOLL_CTL_ADD, 1, &event);
    for (int i = 0, reply; i < ROUNDS; i++) {
        printf("%d\n", 1000 + i);
        fflush(stdout);
        if (scanf("%d", &reply) != 1 || reply != 1000 + i) return reject("no echo");
    }
    getchar();
    if (IS("jury_watches_output") && epoll_wait(set, &event, 1, 0) != 1) abort();
    if (IS("jury_polls")) poll(&(struct pollfd) {0, POLLIN}, 1, 50000);
    if (IS("jury_leaves_helpers")) return 42;
    if (IS("jury_crashes")) abort();
    if (IS("jury_closes")) fclose(stdout);
    if (IS("jury_holds_back")) puts("more");
    if (IS("both_write_ahead")) {
        write(1, block, fill(LIMIT / 2));
        if (!comes(LIMIT / 2)) return reject("garbled");
    }
    while (IS("floods") && read(0, block, 4096) > 0) write(1, block, 4096);
    if (IS("rejected_past_limit")) return fread(block, 1, 2 * LIMIT, stdin), 43;
    if (IS("random")) {
        long secret;
        getrandom(&secret, sizeof secret, 0);
        return fprintf(stderr, "not %ld", secret), 43;
    }
    if (scanf("%s", block) != 1) return reject("no last word");
    if (strcmp(block, "done")) return reject("wrong last word");
    while (read(0, block, sizeof block) > 0);
    return 42;
}
"""

SOLUTION = r"""
void *echo(void *rounds) {
    for (long i = 0, value; i < (long) rounds && scanf("%ld", &value) == 1; i++) {
        if (IS("opens_files") && i % 50 == 0) close(open("/dev/null", O_RDONLY));
        if (IS("at_limit") && i % 50 == 0) fputs("noise\n", stderr);
        printf("%ld\n", value);
        fflush(stdout);
    }
    return 0;
}
pthread_barrier_t barrier;
void *open_file(void *unused) {
    pthread_barrier_wait(&barrier);
    for (int unread = 0; !unread; sched_yield()) ioctl(2, FIONREAD, &unread);
    open("/dev/null", O_RDONLY);
    return 0;
}
void ignore(int number) {}
void pad_to(int total) { printf("%-*s", total - 5 * ROUNDS, "done"); fflush(stdout); }
int main() {
    scanf("%s", name);
    if (IS("expects_alarm")) signal(SIGALRM, ignore);
    pthread_t thread;
    pthread_barrier_init(&barrier, 0, 2);
    if (IS("logs_much")) pthread_create(&thread, 0, open_file, 0);
    if (IS("in_a_thread")) {
        pthread_create(&thread, 0, echo, (void *) ROUNDS - 200);
        pthread_join(thread, 0);
    } else echo((void *) ROUNDS - 200);
    if (IS("under_a_timer")) {
        signal(SIGALRM, ignore);
        setitimer(ITIMER_REAL, &(struct itimerval) {{0, 200}, {0, 200}}, 0);
    }
    if (IS("forks") && fork()) return wait(0), 0;
    if (IS("reopens")) freopen("/dev/stdout", "w", stdout);
    if (IS("moves_its_output")) stdout = fdopen(dup(1), "w"), close(1);
    echo((void *) 200);
    getchar();

    if (IS("wrong")) return puts("oops"), 0;
    if (IS("silent") || IS("jury_leaves_helpers")) return 0;
    if (IS("crashes") || IS("jury_polls")) raise(SIGKILL);
    if (IS("polls")) poll(&(struct pollfd) {0, POLLIN}, 1, -1);
    if (IS("logs_much")) {
        // The other thread's call closes the bypass while this one waits for room.
        pthread_barrier_wait(&barrier);
        if (write(2, block, LIMIT) != LIMIT) abort();
    }
    if (IS("closes_and_crashes")) fclose(stdout), abort();
    if (IS("spins")) for (;;);
    if (IS("hungry")) for (;;) memset(malloc(LIMIT), 1, LIMIT), printf(" "), fflush(stdout);
    if (IS("holds_back")) puts("done"), getchar();
    if (IS("half_a_line")) printf("do"), fflush(stdout), getchar();
    if (IS("jury_holds_back") || IS("jury_closes")) getchar();
    if (IS("both_write_ahead")) {
        write(1, block, fill(LIMIT / 2));
        if (!comes(LIMIT / 2)) abort();
    }
    if (IS("floods")) for (;;) write(1, block, 4096);
    if (IS("writes_elsewhere")) write(open("/dev/null", O_WRONLY), block, 2 * LIMIT);
    if (IS("at_limit")) return pad_to(LIMIT), 0;
    if (IS("past_limit")) return pad_to(LIMIT + 1), 0;
    if (IS("crashes_at_limit")) pad_to(LIMIT), __builtin_trap();
    if (IS("crashes_past_limit")) pad_to(LIMIT + 1), __builtin_trap();
    if (IS("slips_away_past_limit")) pad_to(LIMIT + 1), syscall(SYS_exit, 0);
    if (IS("splices_past_limit")) {
        pad_to(LIMIT);
        return vmsplice(1, &(struct iovec) {" ", 1}, 1, 0), 0;
    }
    if (IS("rejected_past_limit")) pad_to(3 * LIMIT);
    puts("done");
}
"""

# Each case's verdict, and words of its message.
ENDINGS = {
    "right": ("AC", ""),
    "opens_files": ("AC", ""),
    "under_a_timer": ("AC", ""),
    "in_a_thread": ("AC", ""),
    "forks": ("AC", ""),
    "reopens": ("AC", ""),
    "moves_its_output": ("AC", ""),
    "jury_closes": ("AC", ""),
    "both_write_ahead": ("AC", ""),
    "writes_elsewhere": ("AC", ""),
    "logs_much": ("AC", ""),
    "jury_watches_output": ("AC", ""),
    "jury_polls": ("RE", "SIGKILL"),
    "polls": ("ILE", "deadlock"),
    "at_limit": ("AC", ""),
    "past_limit": ("OLE", ""),
    "crashes_at_limit": ("RE", "SIGILL"),
    "crashes_past_limit": ("OLE", ""),
    "rejected_past_limit": ("OLE", ""),
    "slips_away_past_limit": ("OLE", ""),
    "splices_past_limit": ("OLE", ""),
    "floods": ("TLE", "never read the replies"),
    "wrong": ("WA", "wrong last word"),
    "silent": ("WA", "no last word"),
    "crashes": ("RE", "SIGKILL"),
    "closes_and_crashes": ("RE", "SIGABRT"),
    "spins": ("TLE", "CPU time"),
    "hungry": ("MLE", ""),
    "holds_back": ("ILE", "was held back in a buffer. Flush"),
    "half_a_line": ("ILE", "last message has no line end"),
    "jury_holds_back": ("JE", "did not flush"),
    "jury_crashes": ("JE", "SIGABRT"),
}
# How far these get ahead of the other side depends on timing, on either path.
WRITE_AHEAD = ("floods", "hungry", "jury_crashes")


def long_dialogues(names):
    cases = "".join(f"      - {{name: {name}, input: {name}}}\n" for name in names)
    workspace(
        "interactor: jury.c, limits: {time: 0.1, memory: 24, output: 1}",
        f"groups:\n  - name: main\n    cases:\n{cases}",
    )
    write(".", {"jury.c": SHARED + INTERACTOR, "long.c": SHARED + SOLUTION})


def cases_of(outcome):
    return {case["name"]: case for case in outcome.result["cases"]}


def test_awkward_endings():
    long_dialogues(ENDINGS)
    words = ["check", "p", "long.c", "--jobs", 2]
    plain = judge(*words, env=TRACED | {"JUDGE_DISABLE": "bypass"})
    fast = judge(*words, env=TRACED)

    assert "bypass: opened" not in plain.err
    assert fast.err.count("bypass: opened") > len(ENDINGS) / 2
    for name, (verdict, words) in ENDINGS.items():
        relayed = cases_of(plain)[name]
        bypassed = cases_of(fast)[name]
        assert relayed["verdict"] == bypassed["verdict"] == verdict, name
        assert words in relayed["message"], name
        assert words in bypassed["message"], name
        if name not in WRITE_AHEAD and not name.endswith("_limit"):
            assert bypassed["message"] == relayed["message"], name
            assert bypassed.get("transcript") == relayed.get("transcript"), name


def test_a_second_run_that_differs_is_named_and_a_dialogue_that_is_wanted_is_relayed():
    long_dialogues(["random"])
    outcome = judge("check", "p", "long.c")
    first, second = re.findall(r"not -?\d+", outcome.message)
    assert first != second
    assert "second run, which went differently" in outcome.prose
    assert "> 1999" in outcome.out

    recorded = judge("check", "p", "long.c", "--transcripts", "kept", env=TRACED)
    assert "bypass:" not in recorded.err
    assert "second run" not in recorded.prose


def test_a_program_that_expects_an_alarm_is_relayed():
    long_dialogues(["expects_alarm"])
    outcome = judge("check", "p", "long.c", env=TRACED)
    assert cases_of(outcome)["expects_alarm"]["verdict"] == "AC"
    assert "bypass: opened" not in outcome.err


def test_an_interactor_that_leaves_processes_behind():
    """Its launcher kills them just as the solution's exit closes the bypass."""
    long_dialogues(["jury_leaves_helpers"])
    outcome = judge("check", "p", "long.c", "--repeat", 20, "--jobs", 4, env=TRACED)
    assert "bypass: opened" in outcome.err
    assert outcome.result["failure_rate"]["failures"] == 0
    assert cases_of(outcome)["jury_leaves_helpers"]["verdict"] == "AC"


def test_a_second_run_that_passes_changes_no_verdict():
    start = Transcript(((True, 0, b"1\n"),), omitted_bytes=9, was_bypassed=True)
    judged = CaseResult(Verdict.WA, "no", evidence=Evidence(transcripts=(start,)))
    result = with_dialogue_of(CaseResult(Verdict.AC), judged)
    assert result._replace(message="no") == judged
    assert "ended with AC and does not count" in result.message


# Takes two processes in turn, gives them end of input, and wants a last word.
MANAGER = r"""
int main(int argc, char **argv) {
    FILE *up[2], *down[2];
    for (int p = 0; p < 2; p++) {
        up[p] = fopen(argv[1 + 2 * p], "r");
        down[p] = fopen(argv[2 + 2 * p], "w");
    }
    int last;
    scanf("%d", &last);
    for (int i = last - 2 * ROUNDS, reply; i <= last; i++) {
        fprintf(down[i % 2], "%d\n", i);
        fflush(down[i % 2]);
        if (fscanf(up[i % 2], "%d", &reply) != 1 || reply != i) return puts("0"), 0;
    }
    for (int p = 0; p < 2; p++) fclose(down[p]);
    puts(fscanf(up[0], "%s", block) == 1 && !strcmp(block, "done") ? "1" : "0");
}
"""
PROCESS = r"""
int main(int argc, char **argv) {
    FILE *in = fopen(argv[1], "r"), *out = fopen(argv[2], "w");
    for (int value; fscanf(in, "%d", &value) == 1; fflush(out)) {
        fprintf(out, "%d\n", value);
        if (value == 9000) fscanf(in, "%d", &value);
        if (value == 6000) abort();
    }
    fputs("done\n", out);
}
"""


def test_a_manager_with_two_processes():
    # The last number that is sent tells a process how to end.
    verdicts = {3000: "AC", 6000: "RE", 9000: "ILE"}
    cases = "".join(f"      - {{name: c{n}, input: {n}}}\n" for n in verdicts)
    workspace(
        "manager: {program: manager.c, processes: 2}",
        f"groups:\n  - name: main\n    cases:\n{cases}",
    )
    write(".", {"manager.c": SHARED + MANAGER, "process.c": SHARED + PROCESS})
    plain = judge("check", "p", "process.c", env={"JUDGE_DISABLE": "bypass"})
    fast = judge("check", "p", "process.c", env=TRACED)

    assert "bypass: opened" in fast.err
    for last, verdict in verdicts.items():
        relayed = cases_of(plain)[f"c{last}"]
        bypassed = cases_of(fast)[f"c{last}"]
        assert relayed["verdict"] == bypassed["verdict"] == verdict, last
        assert relayed["message"] == bypassed["message"], last


def test_stress_records_only_the_failures_that_it_may_show():
    write(
        ".",
        {
            "jury.c": SHARED + INTERACTOR,
            "long.c": SHARED + SOLUTION,
            "gen.sh": '#!/bin/sh\necho wrong "$1"\n',
        },
    )
    jury = ["--interactor", "jury.c", "--convention", "kattis"]
    words = ["--gen", "gen.sh 1..99", "--seed", 1, "--shrink-seconds", 0.2]
    outcome = judge("stress", "long.c", *jury, *words, "--jobs", 1, env=TRACED)

    assert "> 1999" in outcome.out
    runs = outcome.err.count("for the solution,")
    assert runs < 2 * outcome.err.count("bypass: opened")
