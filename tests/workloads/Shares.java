import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Divides a thread's CPU time between a plain method, a small method inlined in a counted loop and
 * System.arraycopy, and measures the division itself. It prints "ready" once warm, and for each
 * line of input "cpu" and the three totals so far in nanoseconds.
 */
public final class Shares {
    private static final AtomicLongArray CPU_NS = new AtomicLongArray(3);
    private static final long[] FROM = new long[1 << 15];
    private static final long[] TO = new long[1 << 15];
    static volatile long sink;

    private Shares() {}

    static long plain(long x) {
        for (int i = 0; i < 100_000; i++) {
            x ^= x << 13;
            x ^= x >>> 7;
            x ^= x << 17;
        }
        return x;
    }

    /** Slow but small, so that it is nearly all of the loop that inlines it. */
    static long inlined(long x, long divisor) {
        return (x * x + 0x5deece66dL) / divisor / divisor;
    }

    static long countedLoop(long x, long divisor) {
        for (int i = 0; i < 20_000; i++) {
            x = inlined(x, divisor);
        }
        return x;
    }

    static void copy() {
        for (int i = 0; i < 20; i++) {
            System.arraycopy(FROM, 0, TO, 0, FROM.length);
        }
    }

    static void work() {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        Random random = new Random(1);
        long before = clock.getCurrentThreadCpuTime();
        for (int round = 0;; round++) {
            int part = round % 3;
            for (int calls = 20 + random.nextInt(40); calls > 0; calls--) {
                if (part == 0) {
                    sink = plain(sink | 1);
                } else if (part == 1) {
                    sink = countedLoop(sink, 3 + (sink & 4));
                } else {
                    copy();
                }
            }
            long now = clock.getCurrentThreadCpuTime();
            CPU_NS.addAndGet(part, now - before);
            before = now;
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Thread worker = new Thread(Shares::work, "worker");
        worker.setDaemon(true);
        worker.start();
        while (CPU_NS.get(2) < 250_000_000) {
            Thread.sleep(20);
        }
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        while (input.readLine() != null) {
            System.out.println("cpu " + CPU_NS.get(0) + " " + CPU_NS.get(1) + " " + CPU_NS.get(2));
        }
    }
}
