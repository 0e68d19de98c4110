/**
 * Prints what a sample costs, with libgaps.so preloaded: a line "cost GAP HANDLER" in nanoseconds
 * for an empty handler, for async-profiler and for ijen, which all sample this one run. Arguments:
 * a stack depth, "starting javac" or "warm javac", the seconds to measure (and to warm up), and the
 * empty handler's interval in nanoseconds.
 */
public final class Gaps {
    static {
        System.loadLibrary("gaps");
    }

    private Gaps() {}

    static native boolean startEmptyHandler(long intervalNs);

    static native long spin(long durationNs);

    static native void reset();

    static native long meanGap(int which);

    static native long meanHandlerTime(int which);

    /* Four methods take turns, so that neighbouring frames differ as they do in real stacks. */
    static long frameA(int depth, long ns) {
        return depth <= 0 ? spin(ns) : frameB(depth - 1, ns);
    }

    static long frameB(int depth, long ns) {
        return frameC(depth - 1, ns);
    }

    static long frameC(int depth, long ns) {
        return frameD(depth - 1, ns);
    }

    static long frameD(int depth, long ns) {
        return frameA(depth - 1, ns);
    }

    public static void main(String[] arguments) throws InterruptedException {
        long durationNs = (long) (Double.parseDouble(arguments[1]) * 1e9);
        reset();
        if (!startEmptyHandler(Long.parseLong(arguments[2]))) {
            throw new IllegalStateException("perf events are not permitted");
        }
        if (arguments[0].endsWith("javac")) {
            Compiler compiler = new Compiler();
            for (int half = arguments[0].startsWith("warm") ? 0 : 1; half < 2; half++) {
                reset();
                for (long end = System.nanoTime() + durationNs; System.nanoTime() < end;) {
                    compiler.compileOnce();
                }
            }
        } else {
            int depth = Integer.parseInt(arguments[0]);
            for (int i = 0; i < 2000; i++) {
                frameA(depth, 0);
            }
            Thread.sleep(100);
            reset();
            frameA(depth, durationNs);
        }
        for (int which = 0; which < 3; which++) {
            System.out.println("cost " + meanGap(which) + " " + meanHandlerTime(which));
        }
    }
}
