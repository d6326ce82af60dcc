from harness.kit import Validator

validator = Validator()
n, chest = validator.integers(2, 1, 500, "n and the chest's room")
if chest > n:
    validator.reject("there is no such room")
part = list(range(n + 1))
for _ in range(n - 1):
    a, b = validator.integers(2, 1, n, "a tunnel")
    kept, merged = part[a], part[b]
    if kept == merged:
        validator.reject("the tunnel closes a cycle")
    for room in range(1, n + 1):
        if part[room] == merged:
            part[room] = kept
validator.accept()
