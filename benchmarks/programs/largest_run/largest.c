/* The largest sum of a run of one or more neighbours. */
#include <stdio.h>

int main(void) {
    int n;
    long long best = -1000000000, ending_here = 0, value;
    if (scanf("%d", &n) != 1) return 1;
    for (int i = 0; i < n && scanf("%lld", &value) == 1; i++) {
        if (ending_here < 0) ending_here = 0;
        ending_here += value;
        if (ending_here > best) best = ending_here;
    }
    printf("%lld\n", best);
    return 0;
}
