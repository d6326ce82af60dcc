# Its sieve stops before the square root, so the square of a prime can pass for a prime.
from math import isqrt

LARGEST_GEAR = 10**18


def ask(gear: int) -> int:
    print("?", gear, flush=True)
    return int(input())


def primes_up_to(n: int) -> list[int]:
    composite = [False] * (n + 1)
    for number in range(2, isqrt(n)):
        for multiple in range(number * number, n + 1, number):
            composite[multiple] = True
    return [number for number in range(2, n + 1) if not composite[number]]


def highest_power(prime: int, n: int) -> int:
    power = prime
    while power * prime <= n:
        power *= prime
    return power


n = int(input())
gears = [1]
for prime in primes_up_to(n):
    power = highest_power(prime, n)
    if gears[-1] * power > LARGEST_GEAR:
        gears.append(power)
    else:
        gears[-1] *= power

teeth = 1
for gear in gears:
    teeth *= ask(gear)
print("!", teeth, flush=True)
