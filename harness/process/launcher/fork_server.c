/* Preloaded into a compiled interactor, this runs a series of it. Each run is a fork, made after its libraries are
   loaded and before any of its own code. It ends the series where `series.py` would.

   The arguments are the report's descriptor, the patience in seconds, and then the orders. It needs glibc 2.34. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

/* An order is a run's three descriptors, the number of its words, and those words. */
enum { STREAMS = 3, WORD_COUNT = 3, WORDS = 4 };

/* The report is one byte, for "ready", and at the end one of these for each run that was started. */
struct run {
    double status, cpu_s, peak, started, ended, lasting_pid;
};

typedef int start_main(void *main, int argc, char **argv, void *init, void *fini, void *rtld_fini, void *stack_end);

static sigset_t sigchld;

static char **next(char **order) {
    return order + WORDS + atoi(order[WORD_COUNT]);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static struct run await(pid_t pid, double started, double patience_s) {
    int status;
    struct rusage usage;
    for (double left_s = patience_s; left_s > 0; left_s = started + patience_s - now()) {
        sigtimedwait(&sigchld, NULL, &(struct timespec){left_s, (left_s - (long)left_s) * 1e9});
        if (wait4(pid, &status, WNOHANG, &usage) > 0) {
            struct timeval user = usage.ru_utime, system = usage.ru_stime;
            double cpu_s = user.tv_sec + system.tv_sec + (user.tv_usec + system.tv_usec) / 1e6;
            return (struct run){status, cpu_s, usage.ru_maxrss, started, now(), 0};
        }
    }
    return (struct run){.started = started, .lasting_pid = pid};
}

static int has_left_something(const struct stat *before) {
    struct stat folder;
    if (waitid(P_ALL, 0, NULL, WEXITED | WNOHANG | WNOWAIT) == 0 || stat(".", &folder)) return 1;
    folder.st_atim = before->st_atim;
    return memcmp(&folder, before, sizeof folder);
}

static void become_fresh_process(char **order) {
    setpgid(0, 0);
    sigprocmask(SIG_UNBLOCK, &sigchld, NULL);
    for (int index = 0; index < STREAMS; index++) dup2(atoi(order[index]), index);
    closefrom(STREAMS);
}

/* Returns only in a fork, with its order. */
static char **serve(int report, double patience_s, char **orders, int most_runs) {
    struct run runs[most_runs], *run = runs;
    struct stat folder;
    sigaddset(&sigchld, SIGCHLD);
    sigprocmask(SIG_BLOCK, &sigchld, NULL);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) || utime(".", &(struct utimbuf){0, 0}) || stat(".", &folder)) _exit(1);
    if (write(report, "", 1) < 0) _exit(1);
    for (char **order = orders; *order; order = next(order)) {
        double started = now();
        pid_t pid = fork();
        if (pid < 0) break;
        if (pid == 0) {
            become_fresh_process(order);
            return order;
        }
        for (int index = 0; index < STREAMS; index++) close(atoi(order[index]));
        *run = await(pid, started, patience_s);
        if (run++->lasting_pid || has_left_something(&folder)) break;
    }
    _exit(write(report, runs, (run - runs) * sizeof *run) < 0);
}

/* A program that is linked with glibc calls this first. The real one runs its constructors, and then `main`. */
int __libc_start_main(void *main, int argc, char **argv, void *init, void *fini, void *rtld_fini, void *stack_end) {
    start_main *real = (start_main *)dlsym(RTLD_NEXT, "__libc_start_main");
    /* Some runtimes, such as Go's, walk from the arguments to the variables and beyond. So the variable is emptied
       and not removed, and a run's words are moved to the end of the arguments. */
    *getenv("LD_PRELOAD") = '\0';
    char **order = serve(atoi(argv[1]), atof(argv[2]), argv + 3, argc / WORDS);
    int count = atoi(order[WORD_COUNT]);
    char **words = memmove(argv + argc - count, order + WORDS, count * sizeof *argv);
    return real(main, count, words, init, fini, rtld_fini, stack_end);
}
