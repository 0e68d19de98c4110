import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Serves requests and measures them itself. Each line of input names a part, which prints "truth
 * NAME NUMBER" lines and then "done". Office$Jobs.* are meant to be spans.
 */
public final class Office {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final Map<String, AtomicLong> TRUTH = new ConcurrentSkipListMap<>();
    private static final Object COUNTER = new Object();
    private static final ExecutorService CLERK = Executors.newSingleThreadExecutor();
    private static final List<byte[]> ARCHIVE = new ArrayList<>();
    static volatile long sink;

    interface Work {
        void run() throws Throwable;
    }

    static void note(String name, long amount) {
        TRUTH.computeIfAbsent(name, key -> new AtomicLong()).addAndGet(amount);
    }

    static long burn(long nanos) {
        long start = THREADS.getCurrentThreadCpuTime(), used;
        do {
            for (int i = 0; i < 20_000; i++) sink += i;
        } while ((used = THREADS.getCurrentThreadCpuTime() - start) < nanos);
        return used;
    }

    static Thread start(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Throwable e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void together(Work... works) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (Work work : works) threads.add(start(work));
        for (Thread thread : threads) thread.join();
    }

    static Work times(int count, Work work) {
        return () -> {
            for (int i = 0; i < count; i++) work.run();
        };
    }

    static final class Jobs {
        static void compute() {
            note("compute.cpu_ns", burn(100_000_000));
            nested();
        }

        static void nested() {}

        static void lock() throws InterruptedException {
            long start = System.nanoTime();
            synchronized (COUNTER) {
                note("lock.lock_ns", System.nanoTime() - start);
                Thread.sleep(4);
            }
            Thread.sleep(1);
        }

        static void read(Socket socket) throws Exception {
            long start = System.nanoTime();
            socket.getOutputStream().write(1);
            sink += socket.getInputStream().read();
            note("read.io_ns", System.nanoTime() - start);
        }

        static void queue() throws Exception {
            CLERK.submit(new Errand()).get();
        }

        static void fail() {
            throw new IllegalStateException();
        }

        static void keep() {
            ARCHIVE.add(new byte[200_000]);
        }

        static void lookUp(boolean misses) throws Exception {
            Thread.sleep(2);
            if (misses)
                Cache.refill();
        }
    }

    static final class Errand implements Runnable {
        private final long since = System.nanoTime();

        @Override
        public void run() {
            note("queue.queue_ns", System.nanoTime() - since);
            try {
                Thread.sleep(5);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static final class Cache {
        static void refill() throws InterruptedException {
            burn(150_000_000);
            System.gc();
            rest();
        }

        static void rest() throws InterruptedException {
            Thread.sleep(600);
        }
    }

    private static void failures() {
        for (int i = 0; i < 7; i++) {
            try {
                Jobs.fail();
            } catch (IllegalStateException e) {
                sink++;
            }
        }
    }

    private static void mixed() throws Throwable {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
             Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
             Socket peer = server.accept()) {
            InputStream asked = peer.getInputStream();
            Work answer = () -> {
                sink += asked.read();
                Thread.sleep(4);
                peer.getOutputStream().write(1);
            };
            Work lock = times(100, Jobs::lock), queue = times(100, Jobs::queue);
            together(times(15, Jobs::compute), lock, lock, lock, queue, queue, queue,
                times(300, () -> Jobs.read(client)), times(300, answer));
        }
        failures();
        times(100, Jobs::keep).run();
        for (int i = 0; i < 100; i++) Jobs.lookUp(i == 50);
    }

    /** What servers do to a request, one case after another. */
    private static void serve() throws Throwable {
        long late = Probe.begin("GET", "/shelves/top?token=secret");
        note("nested", Probe.begin("GET", "/forwarded"));
        note("late.cpu_ns", burnBeforeRoute());
        Probe.route(late, "/shelves/{name}");
        Probe.route(late, "/error");
        Probe.trace(late, "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01");
        Probe.label(late, "tenant", "first");
        Probe.label(late, "plan", "free");
        Probe.label(late, "tenant", "acme");
        Probe.finish(late, 201);

        long async = Probe.begin("POST", "/orders/17");
        Probe.leave(async);
        note("left", Probe.current());
        together(() -> {
            long entered = Probe.enter(async);
            Probe.add(Probe.current(), Probe.SQL, 5000, 2);
            Probe.leave(entered);
            Probe.end(async, 503);
            Probe.end(async, 200);
        });

        CountDownLatch hasEnded = new CountDownLatch(1);
        long brief = Probe.begin("PUT", "/mail/3");
        java.util.concurrent.Future<?> afterwards = CLERK.submit(() -> {
            hasEnded.await();
            note("outliving.cpu_ns", burnAfterwards());
            return null;
        });
        Probe.finish(brief, 202);
        hasEnded.countDown();
        afterwards.get();

        CountDownLatch hasWorked = new CountDownLatch(1);
        start(() -> {
            Probe.begin("GET", "/stream/9");
            note("endless.cpu_ns", burnForEver());
            hasWorked.countDown();
            Thread.sleep(Long.MAX_VALUE);
        });
        hasWorked.await();
    }

    private static long burnBeforeRoute() throws InterruptedException {
        long used = burn(300_000_000);
        Thread.sleep(700); // The samples are written meanwhile.
        return used;
    }

    private static long burnAfterwards() {
        return burn(300_000_000);
    }

    private static long burnForEver() {
        return burn(300_000_000);
    }

    private static void rush(int count) throws Throwable {
        long start = THREADS.getCurrentThreadCpuTime();
        for (int i = 1; i <= count; i++) {
            long request = Probe.begin("GET", "/items/12345");
            if (i % 2 == 0)
                Probe.route(request, "/goods/{sku}");
            Probe.add(request, Probe.SQL, 3, 1);
            if (i % 100_000 == 50_001)
                Thread.sleep(150);
            Probe.finish(request, i % 100_000 == 0 ? 500 : 200);
        }
        note("rush.cpu_ns", THREADS.getCurrentThreadCpuTime() - start);
    }

    private static String wordFor(int number) {
        char[] letters = new char[5];
        for (int i = 0; i < letters.length; i++, number /= 20)
            letters[i] = (char) ('g' + number % 20);
        return new String(letters);
    }

    private static void hostile() throws Throwable {
        char[] huge = new char[1 << 20];
        Arrays.fill(huge, '\u20ac');
        for (String path : new String[] {null, "", "/\ud800\u0000\n/x", new String(huge),
                 "/a" + new String(huge).replace("\u20ac", "/b")})
            Probe.finish(Probe.begin(path, path), 200);
        for (int i = 0; i < 500_000; i++) {
            Probe.finish(Probe.begin("GET", "/users/" + wordFor(i) + "/cart"), 200);
            Probe.finish(Probe.begin(wordFor(i), "/" + wordFor(i)), 404);
        }
        long routed = Probe.begin("GET", "/afterwards/1");
        Probe.route(routed, "/afterwards/{n}");
        Probe.finish(routed, 200);
        for (int i = 0; i < 100_000; i++) Probe.leave(Probe.begin("GET", "/never/1"));
    }

    public static void main(String[] arguments) throws Throwable {
        CLERK.submit(() -> {}).get();
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String part; (part = input.readLine()) != null && !part.equals("quit");) {
            switch (part) {
                case "mixed":
                    mixed();
                    break;
                case "failures":
                    failures();
                    break;
                case "serve":
                    serve();
                    break;
                case "rush":
                    together(() -> rush(800_000), () -> rush(800_000));
                    break;
                case "hostile":
                    hostile();
                    break;
                default:
                    throw new IllegalArgumentException(part);
            }
            TRUTH.forEach((name, value) -> System.out.println("truth " + name + " " + value));
            TRUTH.clear();
            System.out.println("done");
        }
        CLERK.shutdown();
    }
}
