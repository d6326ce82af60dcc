/* A CMS manager: sends numbers to its processes in turn, and expects each one back. */
#include <stdio.h>

int main(int argc, char **argv) {
    FILE *from[64], *to[64];
    int processes = (argc - 1) / 2, left, reply;
    if (scanf("%d", &left) != 1) return 1;
    for (int i = 0; i < processes; i++) {
        to[i] = fopen(argv[2 * i + 2], "w");
        from[i] = fopen(argv[2 * i + 1], "r");
    }
    for (; left; left--) {
        int i = left % processes;
        fprintf(to[i], "%d\n", left);
        fflush(to[i]);
        if (fscanf(from[i], "%d", &reply) != 1 || reply != left) break;
    }
    for (int i = 0; i < processes; i++) {
        fputs("0\n", to[i]);
        fclose(to[i]);
    }
    puts(left ? "0" : "1");
    return 0;
}
