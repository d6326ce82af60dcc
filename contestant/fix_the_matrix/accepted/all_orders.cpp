// Tries all 720 orders of each type.
#include <algorithm>
#include <cstdio>
#include <cstring>

const char H[6][7] = {"BAAABA", "BABAAB", "AAABAB", "ABAABB", "AABBBA", "BBABAA"};
char t[6][8];

bool find_order(bool columns, int* order) {
    bool near[6][6];
    for (int i = 0; i < 6; i++) {
        order[i] = i;
        for (int j = 0; j < 6; j++) {
            int edits = 0;
            for (int k = 0; k < 6; k++) edits += columns ? t[k][i] != H[k][j] : t[i][k] != H[j][k];
            near[i][j] = edits <= 1;
        }
    }
    do {
        int matched = 0;
        while (matched < 6 && near[matched][order[matched]]) matched++;
        if (matched == 6) return true;
        // No order with this beginning can fit, so skip to the last of them.
        std::reverse(order + matched + 1, order + 6);
    } while (std::next_permutation(order, order + 6));
    return false;
}

int main() {
    for (auto row : H) std::puts(row);
    std::fflush(stdout);
    char word[16];
    while (std::scanf("%15s", word) == 1 && !std::strcmp(word, "Request")) {
        for (auto& row : t)
            if (std::scanf("%7s", row) != 1) return 1;
        int order[2][6];
        bool fits[2] = {find_order(false, order[0]), find_order(true, order[1])};
        std::printf("%d\n", fits[0] && fits[1] ? 0 : fits[0] ? 1 : 2);
        for (int type = 0; type < 2; type++)
            for (int i = 0; fits[type] && i < 6; i++) std::printf("%d%c", order[type][i] + 1, i < 5 ? ' ' : '\n');
        std::fflush(stdout);
    }
}
