
// What the edits of a Java mutant or probe call. It goes at the end of the source.
// A probe has slots, and records in them. A mutant has none, and enforces its cap.
final class JudgeRuntime {
    static final long[] slots = new long[JUDGE_SLOTS];
    // Which fault of a schema is switched on, or 0 for none.
    static final int mutant = Integer.parseInt(System.getenv().getOrDefault("JUDGE_MUTANT", "0"));
    private static long depth;
    private static Object firstValue;

    static {
        if (slots.length > 0) {
            // The solution may have a class named Thread.
            Runtime.getRuntime().addShutdownHook(new java.lang.Thread() {
                public void run() {
                    writeReport();
                }
            });
        }
    }

    private static void writeReport() {
        try (java.io.PrintStream file = new java.io.PrintStream(".reach")) {
            for (long value : slots) {
                file.append(Long.toString(value)).append(' ');
            }
        } catch (java.io.IOException error) {
            // With no report, the judge takes everything to be reached.
        }
    }

    // Counts one run of a site. It returns true, so that it fits into a condition.
    static boolean hit(int slot) {
        slots[slot]++;
        return true;
    }

    // A mutant tells whether the value exceeds its cap. A probe records the highest value.
    static boolean exceeds(long capOrSlot, long value) {
        if (slots.length == 0) {
            return value > capOrSlot;
        }
        int slot = (int) capOrSlot;
        slots[slot] = Math.max(slots[slot], value);
        return false;
    }

    // These two bracket the body of a recursive method.
    static void enter(long capOrSlot) {
        depth++;
        if (exceeds(capOrSlot, depth)) {
            throw new StackOverflowError();
        }
    }

    static void leave() {
        depth--;
    }

    // Always returns the first value that it was given, as if a reset were missed.
    @SuppressWarnings("unchecked")
    static <Value> Value kept(Value value) {
        if (firstValue == null) {
            firstValue = value;
        }
        return (Value) firstValue;
    }
}
