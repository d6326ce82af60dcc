// Stoer-Wagner for the cuts. For state (1, 1) it tries clicks, and keeps those that the other colour survives.
#include <cstdio>
#include <utility>
#include <vector>

int n, colour[250][250], weight[250][250], part[250];
std::vector<std::pair<int, int>> clicks;

void click(int u, int v) { colour[u][v] = colour[v][u] ^= 1; }

void fill(int u, int c, int label) {
    part[u] = label;
    for (int v = 0; v < n; v++)
        if (v != u && !part[v] && colour[u][v] == c) fill(v, c, label);
}

int components(int c) {
    int count = 0;
    for (int u = 0; u < n; u++) part[u] = 0;
    for (int u = 0; u < n; u++)
        if (!part[u]) fill(u, c, ++count);
    return count;
}

// Joins two components of colour c, newest ones first so that no vertex runs out of other edges.
bool join_two(int c) {
    components(c);
    std::vector<int> before(part, part + n);
    int from = clicks.empty() ? 0 : clicks.back().second;
    for (int i = 0; i < n; i++)
        for (int u = (from + i) % n, v = 0; v < n; v++) {
            if (before[u] == before[v]) continue;
            click(u, v);
            if (components(!c) == 1) return clicks.push_back({u, v}), true;
            click(u, v);
        }
    return false;
}

void connect(int c) {
    while (components(c) > 1) {
        if (join_two(c)) continue;
        // The other colour is a star: give one leaf a second edge, and then its ray can go.
        components(c);
        int u = part[0] == part[1] || part[0] == part[2] ? 0 : 1, v = u + 1;
        while (part[v] != part[u]) v++;
        click(u, v);
        clicks.push_back({u, v});
    }
}

void cut(int c) {
    std::vector<int> owner(n), side;
    for (int u = 0; u < n; u++) {
        owner[u] = u;
        for (int v = 0; v < n; v++) weight[u][v] = u != v && colour[u][v] == c;
    }
    for (int best = n, left = n; left > 1; left--) {
        std::vector<int> pull(n), waiting;
        for (int v = 0; v < n; v++)
            if (owner[v] == v) waiting.push_back(v);
        int previous = -1, last = -1, next = 0;  // next is a place in waiting
        while (!waiting.empty()) {
            previous = last, last = waiting[next];
            waiting.erase(waiting.begin() + next);
            for (int i = 0, most = -1; i < (int)waiting.size(); i++) {
                int v = waiting[i];
                pull[v] += weight[last][v];
                if (pull[v] > most) most = pull[v], next = i;
            }
        }
        if (pull[last] < best) {
            best = pull[last];
            side.assign(n, 0);
            for (int v = 0; v < n; v++) side[v] = owner[v] == last;
        }
        for (int v = 0; v < n; v++) {
            weight[v][previous] = weight[previous][v] += weight[last][v];
            if (owner[v] == last) owner[v] = previous;
        }
    }
    for (int u = 0; u < n; u++)
        for (int v = 0; v < n; v++)
            if (side[u] && !side[v] && colour[u][v] == c) clicks.push_back({u, v});
}

int digit() {
    int letter = std::getchar();
    while (letter != EOF && letter < '0') letter = std::getchar();
    return letter - '0';
}

int main() {
    int red, blue;
    if (std::scanf("%d", &n) != 1) return 1;
    for (int u = 0; u < n; u++)
        for (int v = 0; v < n; v++) colour[u][v] = digit();
    if (std::scanf("%d %d", &red, &blue) != 2) return 1;
    if (red == blue && (!red || n == 3)) return std::puts("-1") < 0;
    if (red && blue) connect(0), connect(1);
    else cut(red);
    std::printf("%zu\n", clicks.size());
    for (auto edge : clicks) std::printf("%d %d\n", edge.first + 1, edge.second + 1);
}
