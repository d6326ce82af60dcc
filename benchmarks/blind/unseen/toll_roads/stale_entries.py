# Expands a town again for each outdated entry in the heap.
import heapq

MODULUS = 10**9 + 7
UNREACHED = 10**18

n, m = map(int, input().split())
roads = [[] for _ in range(n + 1)]
for _ in range(m):
    a, b, toll = map(int, input().split())
    roads[a].append((b, toll))
    roads[b].append((a, toll))

cost = [UNREACHED] * (n + 1)
routes = [0] * (n + 1)
cost[1] = 0
routes[1] = 1
queue = [(0, 1)]
while queue:
    _, town = heapq.heappop(queue)
    for neighbour, toll in roads[town]:
        total = cost[town] + toll
        if total < cost[neighbour]:
            cost[neighbour] = total
            routes[neighbour] = routes[town]
            heapq.heappush(queue, (total, neighbour))
        elif total == cost[neighbour]:
            routes[neighbour] += routes[town]

if cost[n] == UNREACHED:
    print(-1)
else:
    print(cost[n], routes[n] % MODULUS)
