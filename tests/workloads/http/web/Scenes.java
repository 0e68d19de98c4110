package web;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;

/** What every server does for a path, which ends in the scene's name. It times itself. */
public final class Scenes {
    private static final int MILLIS = 25;
    private static final Map<String, Long> TRUTH = new ConcurrentHashMap<>();
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final Object LOCK = new Object();
    private static final Semaphore TO_HOLD = new Semaphore(0), HELD = new Semaphore(0);
    private static final ExecutorService NARROW = Executors.newSingleThreadExecutor();
    public static final ExecutorService WORKERS = Executors.newFixedThreadPool(2);
    static final Semaphore GO_ON = new Semaphore(0);
    private static Socket slowPeer;
    private static volatile long sink;

    private Scenes() {}

    static void prepare() throws Exception {
        ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        slowPeer = new Socket(listener.getInetAddress(), listener.getLocalPort());
        Socket echo = listener.accept();
        forEver(() -> {
            int asked = echo.getInputStream().read();
            sleep(MILLIS);
            echo.getOutputStream().write(asked);
            return null;
        });
        forEver(() -> {
            TO_HOLD.acquire();
            synchronized (LOCK) {
                HELD.release();
                sleep(MILLIS);
            }
            return null;
        });
        NARROW.submit(() -> {}).get();
        for (int i = 0; i < 2; i++) WORKERS.submit(() -> {}).get();
    }

    public static void forEver(Callable<?> step) {
        new Thread(() -> {
            try {
                while (true) step.call();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }).start();
    }

    public static void sleep(int millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void note(String key, long amount) {
        TRUTH.merge(key, amount, Long::sum);
    }

    static long noted(String key) {
        return TRUTH.getOrDefault(key, 0L);
    }

    static String truth() {
        return TRUTH.entrySet()
            .stream()
            .map(entry -> "\"" + entry.getKey() + "\": " + entry.getValue())
            .collect(Collectors.joining(", ", "{", "}"));
    }

    /** Whether a server is to play it on one of the WORKERS, and to reply from there. */
    public static boolean isForLater(String path) {
        return path.endsWith("/later") || path.endsWith("/left");
    }

    /** Returns the status. */
    public static int play(String path) throws IOException {
        switch (path.substring(path.lastIndexOf('/') + 1)) {
            case "cpu":
            case "later":
                note(path, path.contains("/brief/") ? 0 : burn());
                return 200;
            case "lock":
                note(path, waitForLock());
                return 200;
            case "io":
                note(path, waitForPeer());
                return 200;
            case "queue":
                note(path, waitInQueue());
                return 200;
            case "slow":
                long start = System.nanoTime();
                sleep(MILLIS);
                note("slept", System.nanoTime() - start);
                return 200;
            case "left":
                System.out.println("waiting");
                GO_ON.acquireUninterruptibly();
                return 200;
            case "named":
                burnOn("worker - GET " + path + "?card=secret");
                return 200;
            case "throw":
                throw new IllegalStateException("planted");
            case "moved":
                return 302;
            case "missing":
                return 404;
            case "busy":
                return 503;
            default:
                return 200;
        }
    }

    private static long burn() {
        long start = THREADS.getCurrentThreadCpuTime();
        long spent;
        do {
            for (int i = 0; i < 20_000; i++) sink += i;
            spent = THREADS.getCurrentThreadCpuTime() - start;
        } while (spent < 2 * MILLIS * 1_000_000L);
        return spent;
    }

    private static void burnOn(String name) throws IOException {
        Thread thread = new Thread(Scenes::burn, name);
        thread.start();
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new IOException(e);
        }
    }

    private static long waitForLock() {
        TO_HOLD.release();
        while (!HELD.tryAcquire()) Thread.yield(); // Waiting for it would count as lock time too.
        long start = System.nanoTime();
        synchronized (LOCK) {
            return System.nanoTime() - start;
        }
    }

    private static long waitForPeer() throws IOException {
        long start = System.nanoTime();
        slowPeer.getOutputStream().write(1);
        sink += slowPeer.getInputStream().read();
        return System.nanoTime() - start;
    }

    private static long waitInQueue() throws IOException {
        long first = System.nanoTime();
        Callable<Long> blocker = () -> {
            long waited = System.nanoTime() - first;
            sleep(MILLIS);
            return waited;
        };
        try {
            Future<Long> ahead = NARROW.submit(blocker);
            long second = System.nanoTime();
            return NARROW.submit(() -> System.nanoTime() - second).get() + ahead.get();
        } catch (Exception e) {
            throw new IOException(e);
        }
    }
}
