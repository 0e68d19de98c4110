import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;

/**
 * Allocates objects from tiny to huge, closely interleaved, and knows how much. Each line of input
 * is a number of rounds, of about 12 MB, and optionally of brief threads to share them. It answers
 * with the number of rounds, and each site's bytes and objects. An argument makes the stack so
 * much deeper.
 */
public class Allocations {
    static final String[] SITES = {"tiny", "small", "medium", "large", "huge"};
    static final int STEPS = 64;
    static final int TINY_PER_STEP = 1600;
    static final int SMALL_PER_STEP = 40;
    static final int LARGE_EVERY = 8;
    static final long[] OBJECTS_PER_ROUND = {
        STEPS * TINY_PER_STEP, STEPS* SMALL_PER_STEP, STEPS, STEPS / LARGE_EVERY, 1};
    static final com.sun.management.ThreadMXBean THREADS =
        (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    static final class Node { long value; }

    static final Object[] SINK = new Object[16];

    static void tiny(int count) {
        for (int i = 0; i < count; i++) SINK[i & 7] = new Node();
    }

    static void small(int count) {
        for (int i = 0; i < count; i++) SINK[i & 7] = new int[250];
    }

    static void medium() {
        SINK[8] = new byte[40_000];
    }

    static void large() {
        SINK[9] = new long[37_000];
    }

    static void huge() {
        SINK[10] = new byte[2_500_000];
    }

    static void rounds(long count) {
        for (long round = 0; round < count; round++) {
            for (int step = 0; step < STEPS; step++) {
                tiny(TINY_PER_STEP);
                medium();
                small(SMALL_PER_STEP);
                if (step % LARGE_EVERY == 0)
                    large();
            }
            huge();
        }
    }

    static void descend(int depth, long count) {
        if (depth > 0)
            descend(depth - 1, count);
        else
            rounds(count);
    }

    /** As the JVM counts it, the least of some tries. */
    static long sizeOf(Runnable allocation) {
        long id = Thread.currentThread().getId();
        long overhead = Long.MAX_VALUE;
        long size = Long.MAX_VALUE;
        for (int i = 0; i < 5; i++) {
            long first = THREADS.getThreadAllocatedBytes(id);
            long second = THREADS.getThreadAllocatedBytes(id);
            allocation.run();
            size = Math.min(size, THREADS.getThreadAllocatedBytes(id) - second);
            overhead = Math.min(overhead, second - first);
        }
        return size - overhead;
    }

    public static void main(String[] arguments) throws Exception {
        long[] sizes = {sizeOf(() -> tiny(1)), sizeOf(() -> small(1)), sizeOf(Allocations::medium),
            sizeOf(Allocations::large), sizeOf(Allocations::huge)};
        int depth = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 0;
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            String[] words = line.split(" ");
            long count = Long.parseLong(words[0]);
            int threads = words.length > 1 ? Integer.parseInt(words[1]) : 0;
            if (threads == 0)
                descend(depth, count);
            for (int i = 0; i < threads; i++) {
                Thread thread = new Thread(() -> rounds(count / threads));
                thread.start();
                thread.join();
            }
            StringBuilder answer = new StringBuilder("done " + count);
            for (int i = 0; i < SITES.length; i++) {
                long objects = count * OBJECTS_PER_ROUND[i];
                answer.append(' ').append(SITES[i]).append(':').append(objects * sizes[i]);
                answer.append(':').append(objects);
            }
            System.out.println(answer);
        }
    }
}
