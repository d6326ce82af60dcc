from harness.kit import Jury

QUERY_LIMIT = 11

jury = Jury()
n = jury.input.integer(1, 1000)
wanted = jury.input.integer(0, 10**9)
tags = [jury.input.integer(0, 10**9) for _ in range(n)]

jury.send(f"{n} {wanted}")
queries = 0
while jury.output.token("? or !", "[?!]") == "?":
    place = jury.output.integer(1, n, "a place")
    queries += 1
    if queries > QUERY_LIMIT:
        jury.reject(f"more than {QUERY_LIMIT} queries")
    jury.send(tags[place - 1])

expected = -1
if wanted in tags:
    expected = tags.index(wanted) + 1
answer = jury.output.integer(-1, n, "the answer")
if answer != expected:
    jury.reject(f"answered {answer}, but the answer is {expected}")
jury.accept()
