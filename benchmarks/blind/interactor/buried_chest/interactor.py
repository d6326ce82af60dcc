from harness.kit import Jury

QUERY_LIMIT = 8

jury = Jury()
n = jury.input.integer(1, 500)
chest = jury.input.integer(1, n)
neighbours = [[] for _ in range(n + 1)]
lines = [str(n)]
for _ in range(n - 1):
    a = jury.input.integer(1, n)
    b = jury.input.integer(1, n)
    neighbours[a].append(b)
    neighbours[b].append(a)
    lines.append(f"{a} {b}")

toward_chest = {chest: 0}
stack = [chest]
while stack:
    room = stack.pop()
    for neighbour in neighbours[room]:
        if neighbour not in toward_chest:
            toward_chest[neighbour] = room
            stack.append(neighbour)

jury.send(*lines)
queries = 0
while jury.output.token("? or !", "[?!]") == "?":
    room = jury.output.integer(1, n, "a room")
    queries += 1
    if queries > QUERY_LIMIT:
        jury.reject(f"more than {QUERY_LIMIT} queries")
    jury.send(toward_chest[room])

answer = jury.output.integer(1, n, "the answer")
if answer != chest:
    jury.reject(f"answered {answer}, but the chest is in room {chest}")
jury.accept()
