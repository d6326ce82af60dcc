# Keeps one cheapest road between two towns, so equal parallel roads count once.
import heapq

MODULUS = 10**9 + 7
UNREACHED = 10**18

n, m = map(int, input().split())
roads = [{} for _ in range(n + 1)]
for _ in range(m):
    a, b, toll = map(int, input().split())
    if toll < roads[a].get(b, UNREACHED):
        roads[a][b] = toll
        roads[b][a] = toll

cost = [UNREACHED] * (n + 1)
routes = [0] * (n + 1)
cost[1] = 0
routes[1] = 1
queue = [(0, 1)]
while queue:
    paid, town = heapq.heappop(queue)
    if paid > cost[town]:
        continue
    for neighbour, toll in roads[town].items():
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
