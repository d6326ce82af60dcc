#include <stdio.h>

int main(int argc, char **argv) {
    int secret, guess;
    FILE *input = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!input || fscanf(input, "%d", &secret) != 1) return 1;
    for (int turn = 0; turn < 10 && scanf("%d", &guess) == 1; turn++) {
        puts(guess == secret ? "correct" : guess < secret ? "higher" : "lower");
        fflush(stdout);
        if (guess == secret) return 42;
    }
    return 43;
}
