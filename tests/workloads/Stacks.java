import java.lang.management.ManagementFactory;
import java.util.function.LongSupplier;

/**
 * Runs kinds of code that are hard to walk, one after another, each on a thread named after it, and
 * prints "cpu NAME NANOSECONDS" for each. Arguments: seconds of CPU time for each, then their
 * names.
 */
public final class Stacks {
    static volatile long sink;

    private Stacks() {}

    static LongSupplier jobFor(String name) {
        switch (name) {
            case "megamorphic":
                return Jobs::megamorphic;
            case "recursion":
                return Jobs::recursion;
            case "exceptions":
                return Jobs::exceptions;
            case "handles":
                return Jobs::handles;
            case "garbage":
                return Jobs::garbage;
            case "intrinsics":
                return Jobs::intrinsics;
            case "jni":
                return Native::job;
            case "javac":
                return new Compiler()::compileOnce;
            default:
                throw new IllegalArgumentException(name);
        }
    }

    static void repeat(String name, LongSupplier job, long cpuNs) {
        long used = 0;
        while (used < cpuNs) {
            sink += job.getAsLong();
            used = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        }
        System.out.println("cpu " + name + " " + used);
    }

    public static void main(String[] arguments) throws InterruptedException {
        long cpuNs = (long) (Double.parseDouble(arguments[0]) * 1e9);
        for (int i = 1; i < arguments.length; i++) {
            String name = arguments[i];
            LongSupplier job = jobFor(name);
            Thread thread = new Thread(null, () -> repeat(name, job, cpuNs), name, 16 << 20);
            thread.start();
            thread.join();
        }
    }
}
