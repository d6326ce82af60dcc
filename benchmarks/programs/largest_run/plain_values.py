"""Prints N random values, without the kit: plain_values.py N [SEED]"""

import random
import sys

if len(sys.argv) > 2:
    random.seed(sys.argv[2])
n = int(sys.argv[1])
print(n)
print(" ".join([str(random.randint(-(10**9), 10**9)) for _ in range(n)]))
