#include <iostream>
#include <vector>

std::vector<std::vector<int>> neighbours;
std::vector<bool> ruled_out;
std::vector<int> rooms_below;

int count_rooms(int room, int parent) {
    rooms_below[room] = 1;
    for (int next : neighbours[room]) {
        if (next != parent && !ruled_out[next]) {
            rooms_below[room] += count_rooms(next, room);
        }
    }
    return rooms_below[room];
}

int centroid(int room, int parent, int total) {
    for (int next : neighbours[room]) {
        if (next != parent && !ruled_out[next] && 2 * rooms_below[next] > total) {
            return centroid(next, room, total);
        }
    }
    return room;
}

int find_chest() {
    int start = 1;
    while (true) {
        int total = count_rooms(start, 0);
        if (total == 1) return start;
        int room = centroid(start, 0, total);
        std::cout << "? " << room << std::endl;
        std::cin >> start;
        if (start == 0) return room;
        ruled_out[room] = true;
    }
}

int main() {
    int n;
    std::cin >> n;
    neighbours.resize(n + 1);
    ruled_out.resize(n + 1);
    rooms_below.resize(n + 1);
    for (int i = 1; i < n; i++) {
        int a, b;
        std::cin >> a >> b;
        neighbours[a].push_back(b);
        neighbours[b].push_back(a);
    }
    int chest = find_chest();
    std::cout << "! " << chest << std::endl;
}
