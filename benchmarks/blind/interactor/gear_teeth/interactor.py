from math import gcd

from harness.kit import Jury

QUERY_LIMIT = 26

jury = Jury()
n = jury.input.integer(1, 1000)
teeth = jury.input.integer(1, n)

jury.send(n)
queries = 0
while jury.output.token("? or !", "[?!]") == "?":
    test_gear = jury.output.integer(1, 10**18, "a test gear")
    queries += 1
    if queries > QUERY_LIMIT:
        jury.reject(f"more than {QUERY_LIMIT} queries")
    jury.send(gcd(teeth, test_gear))

answer = jury.output.integer(1, n, "the answer")
if answer != teeth:
    jury.reject(f"answered {answer}, but the gear has {teeth} teeth")
jury.accept()
