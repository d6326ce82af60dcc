
// Goes after a mutant in Java. With slots, it records in place of capping.
final class JudgeAid {
    static final long[] reach = new long[JUDGE_SLOTS];
    static final int mutant = Integer.parseInt(System.getenv().getOrDefault("JUDGE_MUTANT", "0"));
    private static long depth;
    private static Object first;

    static {
        if (reach.length > 0) Runtime.getRuntime().addShutdownHook(new java.lang.Thread() {
            public void run() {
                try (java.io.PrintStream file = new java.io.PrintStream(".reach")) {
                    for (long value : reach) file.append(Long.toString(value)).append(' ');
                } catch (java.io.IOException error) {
                    // With no report, the judge takes everything to be reached.
                }
            }
        });
    }

    static boolean hit(int slot) {
        reach[slot]++;
        return true;
    }

    static boolean past(long cap, long value) {
        if (reach.length == 0) return value > cap;
        reach[(int) cap] = Math.max(reach[(int) cap], value);
        return false;
    }

    static void deeper(long cap) {
        if (past(cap, ++depth)) throw new StackOverflowError();
    }

    static void back() {
        depth--;
    }

    @SuppressWarnings("unchecked")
    static <Value> Value kept(Value value) {
        if (first == null) first = value;
        return (Value) first;
    }
}
