#include <functional>
#include <iostream>
#include <queue>
#include <utility>
#include <vector>

const long long MODULUS = 1000000007;
const long long UNREACHED = 1000000000000000000LL;

int main() {
    int n, m;
    std::cin >> n >> m;
    std::vector<std::vector<std::pair<int, int>>> roads(n + 1);
    for (int i = 0; i < m; i++) {
        int a, b, toll;
        std::cin >> a >> b >> toll;
        roads[a].push_back({b, toll});
        roads[b].push_back({a, toll});
    }

    using Entry = std::pair<long long, int>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<Entry>> queue;
    std::vector<long long> cost(n + 1, UNREACHED), routes(n + 1, 0);
    cost[1] = 0;
    routes[1] = 1;
    queue.push({0, 1});
    while (!queue.empty()) {
        auto [paid, town] = queue.top();
        queue.pop();
        if (paid > cost[town]) continue;
        for (auto [next, toll] : roads[town]) {
            long long total = paid + toll;
            if (total < cost[next]) {
                cost[next] = total;
                routes[next] = routes[town];
                queue.push({total, next});
            } else if (total == cost[next]) {
                routes[next] = (routes[next] + routes[town]) % MODULUS;
            }
        }
    }

    if (cost[n] == UNREACHED) {
        std::cout << -1 << "\n";
    } else {
        std::cout << cost[n] << " " << routes[n] << "\n";
    }
}
