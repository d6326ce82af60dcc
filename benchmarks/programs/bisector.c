#include <stdio.h>

int main(void) {
    int low = 1, high;
    char reply[16];
    if (scanf("%d", &high) != 1) return 1;
    while (low < high) {
        int middle = (low + high) / 2;
        printf("? %d\n", middle);
        fflush(stdout);
        if (scanf("%15s", reply) != 1) return 1;
        if (reply[0] == 'T') high = middle;
        else low = middle + 1;
    }
    printf("! %d\n", low);
    return 0;
}
