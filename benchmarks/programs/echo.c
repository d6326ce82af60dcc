#include <stdio.h>

int main(void) {
    for (int value; scanf("%d", &value) == 1 && value;) {
        printf("%d\n", value);
        fflush(stdout);
    }
    return 0;
}
