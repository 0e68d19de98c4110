import java.util.ArrayList;
import java.util.List;

/**
 * Virtual threads that yield at the bottom of a deep stack, and so freeze it, and compute on the
 * way back. Each leaf is at a known depth. Runs for the seconds given, and prints the threads' ids.
 */
public final class VirtualDeep {
    static volatile Object garbage;

    private VirtualDeep() {}

    static long compute() {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            sum = sum * 31 + (sum >>> 7) + i;
        }
        garbage = new byte[16_000];
        return sum;
    }

    static long at80() {
        return compute();
    }

    static long at40() {
        return compute();
    }

    static long at3() {
        return compute();
    }

    /** Has more arguments than fit in registers. */
    static long wide(int level, long a, long b, long c, long d, long e, long f, long g, long h) {
        return descend(level + 1) + a + b + c + d + e + f + g + h;
    }

    static long narrow(int level) {
        return descend(level + 1);
    }

    static long descend(int level) {
        long sum = 0;
        if (level == 80) {
            Thread.yield();
            return at80();
        } else if (level % 3 == 0) {
            sum = wide(level, level, 2, 3, 4, 5, 6, 7, 8);
        } else {
            sum = narrow(level);
        }
        if (level == 40) {
            Thread.yield();
            sum += at40();
        }
        return level == 3 ? sum + at3() : sum;
    }

    static void work(long end) {
        while (System.nanoTime() < end) {
            Stacks.sink += descend(1);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        List<Thread> threads = new ArrayList<>();
        for (String name : new String[] {"deep", "tiefer-\u00fc", "\u6df1\u3044", ""}) {
            Thread thread = Thread.ofVirtual().name(name).start(() -> work(end));
            System.out.println("id t" + threads.size() + " " + thread.threadId());
            threads.add(thread);
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
