// Uses the largest int for infinity, which a real cost can exceed.
#include <limits.h>
#include <stdio.h>

static int from[4000], to[4000], toll[4000], done[1001];
static long long cost[1001], routes[1001];

int main(void) {
    int n, m;
    scanf("%d %d", &n, &m);
    for (int i = 0; i < m; i++) {
        scanf("%d %d %d", &from[i], &to[i], &toll[i]);
        from[m + i] = to[i];
        to[m + i] = from[i];
        toll[m + i] = toll[i];
    }
    for (int town = 0; town <= n; town++) cost[town] = INT_MAX;
    cost[1] = 0;
    routes[1] = 1;
    for (;;) {
        int town = 0;
        for (int other = 1; other <= n; other++) {
            if (!done[other] && cost[other] < cost[town]) town = other;
        }
        if (town == 0) break;
        done[town] = 1;
        for (int i = 0; i < 2 * m; i++) {
            if (from[i] != town) continue;
            long long total = cost[town] + toll[i];
            if (total < cost[to[i]]) {
                cost[to[i]] = total;
                routes[to[i]] = routes[town];
            } else if (total == cost[to[i]]) {
                routes[to[i]] = (routes[to[i]] + routes[town]) % 1000000007;
            }
        }
    }
    if (cost[n] == INT_MAX) {
        puts("-1");
    } else {
        printf("%lld %lld\n", cost[n], routes[n]);
    }
    return 0;
}
