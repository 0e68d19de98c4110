import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Calls a tiny method from some threads, and prints the nanoseconds of CPU time for each call. */
public final class TinyCalls {
    static final int BATCH = 10_000;
    static final long ROUND_NS = 100_000_000;
    static volatile long sink;

    static long tiny(long value) {
        return value * 31 + (value >>> 7);
    }

    static void batch() {
        long value = sink;
        for (int i = 0; i < BATCH; i++) value = tiny(value) + i;
        sink = value;
    }

    /** The median of the rounds after the first few. */
    static double measure() {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        double[] rounds = new double[10];
        for (int round = 0; round < rounds.length; round++) {
            long start = clock.getCurrentThreadCpuTime();
            long calls = 0;
            long used = 0;
            for (; used < ROUND_NS; used = clock.getCurrentThreadCpuTime() - start) {
                for (int i = 0; i < 10; i++, calls += BATCH) batch();
            }
            rounds[round] = (double) used / calls;
        }
        java.util.Arrays.sort(rounds, 3, rounds.length);
        return rounds[6];
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread[] threads = new Thread[Integer.parseInt(arguments[0])];
        double[] results = new double[threads.length];
        for (int i = 0; i < threads.length; i++) {
            int index = i;
            threads[i] = new Thread(() -> results[index] = measure());
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(java.util.Arrays.stream(results).average().orElse(0));
    }
}
