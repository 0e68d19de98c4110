import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Threads queue for three monitors, each of which only one small method takes. The JIT inlines them
 * all into `handle`, beside other work. Once that is warm it prints "ready", and holds get long.
 */
public final class InlinedHolders {
    private static final int THREADS = 5;
    private static final Map<Integer, String> NAMES = new HashMap<>();
    private static final Semaphore SEATS = new Semaphore(THREADS);
    private static final InlinedHolders STOCK = new InlinedHolders();

    static volatile boolean isSlow;
    static volatile Object sink;

    private int reserved;

    static void work() {
        if (isSlow) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    synchronized int reserve() {
        work();
        return ++reserved;
    }

    static String name(int key) {
        synchronized (NAMES) {
            work();
            return NAMES.computeIfAbsent(key & 7, String::valueOf);
        }
    }

    static synchronized void post() {
        work();
    }

    static Object sit() {
        SEATS.acquireUninterruptibly();
        try {
            return new int[4];
        } finally {
            SEATS.release();
        }
    }

    static void handle(int number) {
        int kind = number % 5;
        if (kind == 0) {
            sink = STOCK.reserve();
        } else if (kind == 1) {
            sink = Integer.toString(number).hashCode();
        } else if (kind == 2) {
            sink = name(number);
        } else if (kind == 3) {
            sink = sit();
        } else {
            post();
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < THREADS; i++) {
            Random random = new Random(i);
            Thread thread = new Thread(() -> {
                while (true) {
                    handle(random.nextInt(1000));
                }
            });
            thread.setDaemon(true);
            thread.start();
        }
        for (int i = 0; i < 8; i++) {
            isSlow = i % 2 == 0;
            Thread.sleep(isSlow ? 10 : 100);
        }
        isSlow = true;
        System.out.println("ready");
        System.in.read();
    }
}
