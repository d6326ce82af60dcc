import random
import sys

options = dict(argument.split("=") for argument in sys.argv[1:])
random.seed(int(options["seed"]))
n = int(options["n"])

digits = [random.randint(1, 9)] + [random.randint(0, 9) for _ in range(n - 1)]
print(n, random.randint(0, n - 1))
print("".join(map(str, digits)))
