// Multiplies before it compares with the bound, so the product can wrap around.
#include <stdio.h>

static int ask(unsigned long long gear) {
    int divisor;
    printf("? %llu\n", gear);
    fflush(stdout);
    if (scanf("%d", &divisor) != 1) return 1;
    return divisor;
}

static int is_prime(int number) {
    for (int divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0) return 0;
    }
    return 1;
}

int main(void) {
    int n;
    scanf("%d", &n);
    unsigned long long gear = 1, teeth = 1;
    for (int prime = 2; prime <= n; prime++) {
        if (!is_prime(prime)) continue;
        int power = prime;
        while (power * prime <= n) power *= prime;
        if (gear * power > 1000000000000000000ULL) {
            teeth *= ask(gear);
            gear = 1;
        }
        gear *= power;
    }
    teeth *= ask(gear);
    printf("! %llu\n", teeth);
    return 0;
}
