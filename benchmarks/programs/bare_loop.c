/* The floor: only starts the programs, two jobs at a time. bare_loop SOLUTION INTERACTOR|- INPUT... */
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start(char *program, char *argument, int in, int out) {
    pid_t pid;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, 0);
    posix_spawn_file_actions_adddup2(&actions, out, 1);
    if (posix_spawn(&pid, program, &actions, NULL, (char *[]){program, argument, NULL}, (char *[]){NULL})) exit(1);
    posix_spawn_file_actions_destroy(&actions);
    close(in);
    close(out);
    return pid;
}

static void expect(pid_t pid, int wanted) {
    int status;
    if (waitpid(pid, &status, 0) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) != wanted) exit(1);
}

int main(int argc, char **argv) {
    pid_t other = fork();
    for (int i = other ? 3 : 4, up[2], down[2]; i < argc; i += 2) {
        if (argv[2][0] == '-') {
            expect(start(argv[1], NULL, open(argv[i], O_RDONLY | O_CLOEXEC), open("/dev/null", O_WRONLY | O_CLOEXEC)), 0);
            continue;
        }
        if (pipe2(up, O_CLOEXEC) || pipe2(down, O_CLOEXEC)) return 1;
        pid_t interactor = start(argv[2], argv[i], up[0], down[1]);
        expect(start(argv[1], NULL, down[0], up[1]), 0);
        expect(interactor, 42);
    }
    if (other) expect(other, 0);
    return 0;
}
