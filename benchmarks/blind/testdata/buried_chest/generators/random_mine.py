import random
import sys

options = dict(argument.split("=") for argument in sys.argv[1:])
random.seed(int(options["seed"]))
n = int(options["n"])

rooms = list(range(1, n + 1))
random.shuffle(rooms)
print(n, random.randint(1, n))
for index in range(1, n):
    print(rooms[random.randrange(index)], rooms[index])
