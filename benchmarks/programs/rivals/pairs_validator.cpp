#include "testlib.h"

int main(int argc, char* argv[]) {
    registerValidation(argc, argv);
    int count = inf.readInt(1, 500000, "the count");
    inf.readEoln();
    while (count--) {
        inf.readInt(1, 1000000000, "a");
        inf.readSpace();
        inf.readInt(1, 1000000000, "b");
        inf.readEoln();
    }
    inf.readEof();
}
