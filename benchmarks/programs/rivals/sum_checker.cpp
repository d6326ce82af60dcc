#include "testlib.h"

int main(int argc, char* argv[]) {
    registerTestlibCmd(argc, argv);
    int count = inf.readInt(1, 1000000);
    ouf.readInt(count, count, "the count");
    long long total = 0;
    while (count--) total += ouf.readInt(0, 1000000000);
    if (total != ans.readLong()) quitf(_wa, "that is another sum");
    quitf(_ok, "the sum");
}
