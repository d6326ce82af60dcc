"""Programs for a problem that asks for the sum of one line of numbers.

They are in C, since a search runs each of them hundreds of times.
"""


def summing(printed="sum"):
    """A solution that prints an expression of `sum` and `count`."""
    return f"""
    #include <stdio.h>
    int main(void) {{
        int value, sum = 0, count = 0;
        for (; scanf("%d", &value) == 1; count++) sum += value;
        printf("%d\\n", {printed});
    }}
    """


# One line of numbers from 1 to 100. Its arguments bound how many, by default 1 and 8.
VALIDATOR = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char** argv) {
    int least = argc > 2 ? atoi(argv[1]) : 1, most = argc > 2 ? atoi(argv[2]) : 8;
    int value, count = 0, next = ' ';
    for (; next == ' '; count++) {
        if (scanf("%4d", &value) != 1 || value < 1 || value > 100) return 43;
        next = getchar();
    }
    return next == '\n' && getchar() == EOF && least <= count && count <= most ? 42 : 43;
}
"""
# Called with `n=N seed=S`, it prints N digits. With only a seed, it prints up to 8.
GENERATOR = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char** argv) {
    srand(atoi(argv[argc - 1] + (argc > 2 ? sizeof "seed=" - 1 : 0)));
    int n = argc > 2 ? atoi(argv[1] + sizeof "n=" - 1) : 1 + rand() % 8;
    while (n--) printf("%d%c", 1 + rand() % 9, n ? ' ' : '\n');
}
"""
ECHO_ARGUMENTS = r"""
#include <stdio.h>
int main(int argc, char** argv) {
    for (int i = 1; i < argc; i++) printf("%s%c", argv[i], i + 1 < argc ? ' ' : '\n');
}
"""
