/* Goes near the top of a mutant in C or C++. It includes no header, since the solution may set macros before its own. */
#define JUDGE_QUOTED(prefix) #prefix
#define JUDGE_SYMBOL(prefix, name) __asm__(JUDGE_QUOTED(prefix) name)
#define JUDGE_LIBC(name) JUDGE_SYMBOL(__USER_LABEL_PREFIX__, name)
extern char* judge_getenv(const char*) JUDGE_LIBC("getenv");
extern void* judge_fopen(const char*, const char*) JUDGE_LIBC("fopen");
extern int judge_fputc(int, void*) JUDGE_LIBC("fputc");
extern int judge_fclose(void*) JUDGE_LIBC("fclose");

#ifdef JUDGE_SLOTS
static long judge_reach[JUDGE_SLOTS + 1];
static inline int judge_hit(int slot) { return judge_reach[slot]++, 1; }
static inline int judge_past(int slot, long value) {
    if (value > judge_reach[slot]) judge_reach[slot] = value;
    return 0;
}
__attribute__((destructor)) static void judge_report(void) {
    void* file = judge_fopen(".reach", "w");
    if (!file) return;
    for (int slot = 0; slot < JUDGE_SLOTS; slot++) {
        long power = 1;
        while (power <= judge_reach[slot] / 10) power *= 10;
        for (; power; power /= 10) judge_fputc('0' + judge_reach[slot] / power % 10, file);
        judge_fputc(' ', file);
    }
    judge_fclose(file);
}
#else
static inline int judge_past(long cap, long value) { return value > cap; }
static int judge_mutant;
__attribute__((constructor(101))) static void judge_choose(void) {
    for (const char* digit = judge_getenv("JUDGE_MUTANT"); digit && *digit; digit++)
        judge_mutant = 10 * judge_mutant + *digit - '0';
}
#endif

static inline void judge_back(long** depth) { --**depth; }
#define JUDGE_DEPTH(cap)                                                       \
    static long judge_depth;                                                   \
    long* judge_frame __attribute__((cleanup(judge_back))) = &judge_depth;     \
    if (judge_past(cap, ++*judge_frame)) __builtin_trap()
