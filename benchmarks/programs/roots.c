/* Prints the square roots of so many numbers in a row. An argument sets the digits. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int digits = argc > 1 ? atoi(argv[1]) : 9, first, count;
    if (scanf("%d %d", &first, &count) != 2) return 1;
    for (int i = 0; i < count; i++) printf("%.*f\n", digits, sqrt(first + i));
    return 0;
}
