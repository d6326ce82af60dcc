# Starts from 0, and so allows the empty run.
input()
best = ending_here = 0
for value in map(int, input().split()):
    ending_here = max(0, ending_here + value)
    best = max(best, ending_here)
print(best)
