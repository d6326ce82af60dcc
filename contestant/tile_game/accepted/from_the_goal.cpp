// Relaxes every board's distance to the goal, then always presses the lowest tile that gets closer.
#include <cstdio>

int d, n;
char grid[11][10];  // the start, the goal, then the rules

int press(int board, const char* rule) {
    for (int cell = 0; cell < n; cell++) {
        if (rule[cell] == 'F') board ^= 1 << cell;
        if (rule[cell] == 'B') board |= 1 << cell;
        if (rule[cell] == 'W') board &= ~(1 << cell);
    }
    return board;
}

int main() {
    if (std::scanf("%d", &d) != 1) return 1;
    n = d * d;
    for (int g = 0; g < n + 2; g++)
        for (int cell = 0; cell < n; cell++)
            if (std::scanf(" %c", &grid[g][cell]) != 1) return 1;
    const int FAR = 1000, goal = press(0, grid[1]);
    int board = press(0, grid[0]), distance[512];
    for (int b = 0; b < 1 << n; b++) distance[b] = b == goal ? 0 : FAR;
    for (bool changed = true; changed;) {
        changed = false;
        for (int b = 0; b < 1 << n; b++)
            for (int tile = 1; tile <= n; tile++) {
                int through = distance[press(b, grid[tile + 1])] + 1;
                if (through < distance[b]) distance[b] = through, changed = true;
            }
    }
    if (board == goal) std::puts("No moves required");
    if (distance[board] == FAR) return std::puts("No solution") < 0;
    while (board != goal) {
        int tile = 1;
        while (distance[press(board, grid[tile + 1])] != distance[board] - 1) tile++;
        board = press(board, grid[tile + 1]);
        std::printf("%d%c", tile, board == goal ? '\n' : ' ');
    }
}
