// The loop over the nights stops one short of the last.
#include <stdio.h>

static int reach[100001];

int main(void) {
    int n, m;
    scanf("%d %d", &n, &m);
    for (int i = 0; i < n; i++) {
        int first, last;
        scanf("%d %d", &first, &last);
        if (last > reach[first]) reach[first] = last;
    }
    int covered = 0, furthest = 0, hired = 0;
    for (int night = 1; night < m; night++) {
        if (reach[night] > furthest) furthest = reach[night];
        if (night <= covered) continue;
        if (furthest < night) {
            puts("-1");
            return 0;
        }
        covered = furthest;
        hired++;
    }
    printf("%d\n", hired);
    return 0;
}
