import java.io.FileOutputStream;

/**
 * Makes a little of everything that a recorder sees: CPU time on two threads, contended locks,
 * allocation, collections, file writes and a child process. Arguments: seconds, then any words,
 * which become the child's arguments.
 */
public class Assorted {
    static final String AWKWARD_NAME = "=1+1 \"q\" <script>;\n\\ \uD83D\uDE00";
    static final int COLLECTIONS = 3;
    static final Object LOCK = new Object();
    static volatile Object sink;
    static volatile boolean done;

    static long spin(long ms) {
        long sum = 0;
        for (long end = System.nanoTime() + ms * 1_000_000; System.nanoTime() < end;) {
            for (int i = 0; i < 200_000; i++) sum = sum * 31 + i;
        }
        return sum;
    }

    static void holdLock() {
        synchronized (LOCK) {
            sink = spin(30);
        }
    }

    static void allocate() {
        for (int i = 0; i < 200; i++) sink = new long[4096];
    }

    static void rival() {
        while (!done) {
            holdLock();
            sink = spin(5);
        }
    }

    public static void main(String[] args) throws Exception {
        Thread rival = new Thread(Assorted::rival, AWKWARD_NAME);
        rival.start();
        long stepNs = (long) (Double.parseDouble(args[0]) * 1e9 / COLLECTIONS);
        for (int step = 0; step < COLLECTIONS; step++) {
            for (long end = System.nanoTime() + stepNs; System.nanoTime() < end;) {
                holdLock();
                allocate();
                sink = spin(5);
            }
            System.gc();
            try (FileOutputStream out = new FileOutputStream("assorted.data")) {
                out.write(new byte[1000]);
            }
        }
        done = true;
        rival.join();
        args[0] = "true";
        new ProcessBuilder(args).start().waitFor();
    }
}
