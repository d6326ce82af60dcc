// Builds the price in a 64-bit integer, which overflows.
#include <stdio.h>

int main(void) {
    static char digits[2005];
    int n, k;
    scanf("%d %d %2004s", &n, &k, digits);
    int length = n - k, start = 0;
    unsigned long long price = 0;
    for (int place = 0; place < length; place++) {
        int best = -1;
        for (int i = start; i <= k + place; i++) {
            if (place == 0 && length > 1 && digits[i] == '0') continue;
            if (best < 0 || digits[i] < digits[best]) best = i;
        }
        price = price * 10 + (digits[best] - '0');
        start = best + 1;
    }
    printf("%llu\n", price);
    return 0;
}
