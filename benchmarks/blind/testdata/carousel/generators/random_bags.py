import random
import sys

options = dict(argument.split("=") for argument in sys.argv[1:])
random.seed(int(options["seed"]))
n = int(options["n"])
high = max(int(options["high"]), n - 1)

tags = sorted(random.sample(range(high + 1), n))
turn = random.randrange(n)
print(n, random.randint(0, high))
print(*tags[turn:], *tags[:turn])
