/* Copies its input with spaces for line ends, so that the output matches by tokens and not by bytes. */
#include <stdio.h>

int main(void) {
    static char buffer[1 << 16];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, stdin));) {
        for (size_t i = 0; i < size; i++)
            if (buffer[i] == '\n') buffer[i] = ' ';
        fwrite(buffer, 1, size, stdout);
    }
    return 0;
}
