import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/**
 * Leaks a little amid much garbage. A line of input is a number of rounds, "collect", or "mend",
 * which frees the leak. It answers with the bytes that have leaked and the collections so far.
 */
public class Leaking {
    static final int ARRAY_HEADER = 16;
    static final List<byte[]> LEAKED = new ArrayList<>();
    static final byte[][] RECENT = new byte[2][];
    static volatile Object sink;
    static int leakLength;
    static long leakedBytes;

    static void leak() {
        LEAKED.add(new byte[leakLength]);
        leakedBytes += ARRAY_HEADER + leakLength;
    }

    static void buffer(int round) {
        RECENT[round % RECENT.length] = new byte[3 << 20];
    }

    static void garbage() {
        for (int i = 0; i < 4000; i++) sink = new long[64];
    }

    static long collections() {
        long count = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans())
            count += collector.getCollectionCount();
        return count;
    }

    /** The argument is the length of the arrays that leak, 64 KB of them in each round. */
    public static void main(String[] arguments) throws Exception {
        leakLength = Integer.parseInt(arguments[0]);
        System.out.println("ready " + collections());
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        long due = 0;
        for (String line; (line = input.readLine()) != null;) {
            if (line.equals("collect")) {
                System.gc();
            } else if (line.equals("mend")) {
                LEAKED.clear();
                leakedBytes = due = 0;
            } else {
                for (int round = Integer.parseInt(line); round > 0; round--) {
                    for (due += 64 << 10; leakedBytes < due;) leak();
                    buffer(round);
                    garbage();
                }
            }
            System.out.println("done " + leakedBytes + " " + collections());
        }
    }
}
