# Spends a query on the exponent of each prime factor, too many if there are several.
LARGEST_GEAR = 10**18


def ask(gear: int) -> int:
    print("?", gear, flush=True)
    return int(input())


def primes_up_to(n: int) -> list[int]:
    composite = [False] * (n + 1)
    for number in range(2, n + 1):
        for multiple in range(number * number, n + 1, number):
            composite[multiple] = True
    return [number for number in range(2, n + 1) if not composite[number]]


def highest_power(prime: int, n: int) -> int:
    power = prime
    while power * prime <= n:
        power *= prime
    return power


n = int(input())
primes = primes_up_to(n)
gears = [1]
for prime in primes:
    if gears[-1] * prime > LARGEST_GEAR:
        gears.append(prime)
    else:
        gears[-1] *= prime

teeth = 1
for gear in gears:
    teeth *= ask(gear)
for prime in primes:
    if teeth % prime == 0 and teeth * prime <= n:
        teeth *= ask(highest_power(prime, n)) // prime
print("!", teeth, flush=True)
