// Unrolls the belt by adding 10^9, which makes the tags 0 and 10^9 equal.
#include <stdio.h>

static int ask(int place) {
    int tag;
    printf("? %d\n", place);
    fflush(stdout);
    if (scanf("%d", &tag) != 1) return 0;
    return tag;
}

static int unrolled(int tag, int first) {
    if (tag < first) return tag + 1000000000;
    return tag;
}

int main(void) {
    int n, wanted;
    scanf("%d %d", &n, &wanted);
    int first = ask(1);
    int target = unrolled(wanted, first);
    int low = 1, high = n, answer = -1;
    while (low <= high) {
        int middle = (low + high) / 2;
        int value = unrolled(ask(middle), first);
        if (value == target) {
            answer = middle;
            break;
        }
        if (value < target) {
            low = middle + 1;
        } else {
            high = middle - 1;
        }
    }
    printf("! %d\n", answer);
    return 0;
}
