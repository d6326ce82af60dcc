/* What the edits of a C or C++ mutant or probe call. It goes near the top of the source.
   A probe defines JUDGE_SLOTS, and records in them. A mutant enforces its cap.

   No header is included, since the solution may set macros before its own includes.
   So the few library functions get other names, which are linked to the real ones. */
#define JUDGE_QUOTED(prefix) #prefix
#define JUDGE_SYMBOL(prefix, name) __asm__(JUDGE_QUOTED(prefix) name)
#define JUDGE_LIBC(name) JUDGE_SYMBOL(__USER_LABEL_PREFIX__, name)
extern char* judge_getenv(const char*) JUDGE_LIBC("getenv");
extern void* judge_fopen(const char*, const char*) JUDGE_LIBC("fopen");
extern int judge_fputc(int, void*) JUDGE_LIBC("fputc");
extern int judge_fclose(void*) JUDGE_LIBC("fclose");

#ifdef JUDGE_SLOTS

static long judge_slots[JUDGE_SLOTS + 1];

/* Counts one run of a site. It returns true, so that it fits into a condition. */
static inline int judge_hit(int slot) {
    judge_slots[slot]++;
    return 1;
}

/* Records the highest value. Nothing exceeds a probe's cap. */
static inline int judge_exceeds(int slot, long value) {
    if (value > judge_slots[slot]) judge_slots[slot] = value;
    return 0;
}

static void judge_write_number(long value, void* file) {
    long power = 1;
    while (power <= value / 10) power *= 10;
    for (; power; power /= 10) judge_fputc('0' + value / power % 10, file);
    judge_fputc(' ', file);
}

__attribute__((destructor)) static void judge_write_report(void) {
    void* file = judge_fopen(".reach", "w");
    if (!file) return;
    for (int slot = 0; slot < JUDGE_SLOTS; slot++) judge_write_number(judge_slots[slot], file);
    judge_fclose(file);
}

#else

static inline int judge_exceeds(long cap, long value) { return value > cap; }

/* Which fault of a schema is switched on, or 0 for none. */
static int judge_mutant;

/* Its priority puts it before the solution's own constructors. */
__attribute__((constructor(101))) static void judge_choose_mutant(void) {
    for (const char* digit = judge_getenv("JUDGE_MUTANT"); digit && *digit; digit++)
        judge_mutant = 10 * judge_mutant + *digit - '0';
}

#endif

/* JUDGE_DEPTH opens the body of a recursive function, and crashes past the cap.
   The cleanup attribute lowers the depth again, however the function returns. */
static inline void judge_leave(long** depth) { --**depth; }
#define JUDGE_DEPTH(cap_or_slot)                                               \
    static long judge_depth;                                                   \
    long* judge_frame __attribute__((cleanup(judge_leave))) = &judge_depth;    \
    if (judge_exceeds(cap_or_slot, ++*judge_frame)) __builtin_trap()
