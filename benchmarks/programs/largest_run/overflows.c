/* The same as largest.c, but its sums overflow. */
#include <stdio.h>

int main(void) {
    int n;
    int best = -1000000000, ending_here = 0, value;
    if (scanf("%d", &n) != 1) return 1;
    for (int i = 0; i < n && scanf("%d", &value) == 1; i++) {
        if (ending_here < 0) ending_here = 0;
        ending_here += value;
        if (ending_here > best) best = ending_here;
    }
    printf("%d\n", best);
    return 0;
}
