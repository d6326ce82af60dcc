// Finds the centroid once, and then follows the dog room by room.
#include <stdio.h>

static int n, centroid;
static char joined[501][501];

static int count_rooms(int room, int parent) {
    int size = 1;
    for (int next = 1; next <= n; next++) {
        if (joined[room][next] && next != parent) size += count_rooms(next, room);
    }
    if (centroid == 0 && 2 * size > n) centroid = room;
    return size;
}

int main(void) {
    scanf("%d", &n);
    for (int i = 1; i < n; i++) {
        int a, b;
        scanf("%d %d", &a, &b);
        joined[a][b] = 1;
        joined[b][a] = 1;
    }
    count_rooms(1, 0);
    int room = centroid;
    for (int query = 0; query < 8; query++) {
        int next;
        printf("? %d\n", room);
        fflush(stdout);
        if (scanf("%d", &next) != 1 || next == 0) break;
        room = next;
    }
    printf("! %d\n", room);
    return 0;
}
