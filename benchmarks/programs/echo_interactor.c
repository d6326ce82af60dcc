#include <stdio.h>

int main(int argc, char **argv) {
    int left, reply;
    FILE *input = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!input || fscanf(input, "%d", &left) != 1) return 1;
    for (; left; left--) {
        printf("%d\n", left);
        fflush(stdout);
        if (scanf("%d", &reply) != 1 || reply != left) return 43;
    }
    puts("0");
    return 42;
}
