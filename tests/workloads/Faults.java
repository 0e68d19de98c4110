import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.text.SimpleDateFormat;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Jobs with one planted fault each, and some with none. Each line of input names a part to run.
 * Work is measured out in CPU time, so that a busy machine changes none of it.
 */
public final class Faults {
    private static final int ROUNDS = 10;
    private static final int AT_ONCE = 4;
    private static final ExecutorService CALLERS = Executors.newFixedThreadPool(AT_ONCE);
    static final ExecutorService NARROW = Executors.newFixedThreadPool(1);
    static final ExecutorService BLOCKED = Executors.newFixedThreadPool(3);
    private static final List<Object> KEPT = Collections.synchronizedList(new ArrayList<>());
    private static final AtomicLong LOCK_WAIT_NS = new AtomicLong();
    private static final Object LEDGER = new Object();
    private static final Object INDEX = new Object();

    private static ServerSocket partner;
    static volatile Object sink;

    /** Each is a request. */
    public static final class Jobs {
        public static void healthy() throws Exception {
            int turn = (int) (System.nanoTime() / 1000 % 20);
            try (OutputStream log = new FileOutputStream("healthy.log", true)) {
                log.write((parse(turn == 0 ? "none" : "1") + "\n").getBytes("UTF-8"));
            }
            sink = new byte[2000];
        }

        public static void cached() {
            fillCache();
        }

        public static void lock() throws Exception {
            post();
        }

        public static void queue() throws Exception {
            NARROW.submit(Faults::resize).get();
        }

        public static void queueBehindLock() throws Exception {
            for (Future<Object> task :
                BLOCKED.invokeAll(Collections.<Callable<Object>>nCopies(3, Faults::reindex))) {
                task.get();
            }
        }

        public static void hot() {
            score();
        }

        public static void regex() {
            for (long end = cpuNs() + 15_000_000; cpuNs() < end;) {
                validate();
            }
        }

        public static void format() {
            for (long end = cpuNs() + 15_000_000; cpuNs() < end;) {
                stamp();
            }
        }

        public static void exceptions() {
            for (int i = 0; i < 3000; i++) {
                parse("none");
            }
        }

        public static void large() {
            buffer();
        }

        public static void heavy() {
            join();
        }

        public static void leak() {
            remember();
        }

        public static void nativeLeak() {
            pin();
        }

        public static void tiny() throws IOException {
            audit();
        }

        public static void fsync() throws IOException {
            journal();
        }

        public static void downstream() throws IOException {
            ask();
        }

        public static void deadlock(Object first, Object second, CyclicBarrier both)
            throws Exception {
            transfer(first, second, both);
        }
    }

    static long cpuNs() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    private static long mix() {
        long value = System.nanoTime();
        for (int i = 0; i < 1_000_000; i++) {
            value = value * 31 + (value >>> 7);
        }
        return value;
    }

    static void score() {
        for (long end = cpuNs() + 15_000_000; cpuNs() < end;) {
            long value = end;
            for (int i = 0; i < 1_000_000; i++) {
                value = value * 37 + (value >>> 5);
            }
            sink = value;
        }
    }

    static void post() throws InterruptedException {
        long start = System.nanoTime();
        synchronized (LEDGER) {
            LOCK_WAIT_NS.addAndGet(System.nanoTime() - start);
            Thread.sleep(5);
            for (long end = cpuNs() + 10_000_000; cpuNs() < end;) {
                sink = mix();
            }
        }
    }

    static Object resize() throws InterruptedException {
        Thread.sleep(20);
        return null;
    }

    static Object reindex() throws InterruptedException {
        synchronized (INDEX) {
            Thread.sleep(8);
        }
        return null;
    }

    static void validate() {
        for (int i = 0; i < 100; i++) {
            sink = "-".matches("[a-z0-9][a-z0-9._%+-]*@([a-z0-9-]+\\.)+(com|net|org)");
        }
    }

    static void stamp() {
        for (int i = 0; i < 100; i++) {
            sink = new SimpleDateFormat("yyyy-MM-dd HH:mm:ss");
        }
    }

    static int parse(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException notANumber) {
            return 0;
        }
    }

    static void buffer() {
        sink = new byte[4 << 20];
    }

    static void join() {
        String text = "";
        for (int i = 0; i < 400; i++) {
            text = text.concat(new String(new char[250]));
        }
        sink = text;
    }

    static void remember() {
        for (int i = 0; i < 50; i++) {
            KEPT.add(new long[1000]);
        }
    }

    static synchronized void fillCache() {
        if (!KEPT.contains("cache")) {
            KEPT.add("cache");
            for (int i = 0; i < 1000; i++) {
                KEPT.add(new int[2000]);
            }
        }
    }

    static void pin() {
        KEPT.add(ByteBuffer.allocateDirect(200_000));
    }

    static void audit() throws IOException {
        try (OutputStream log = new FileOutputStream(Thread.currentThread().getName() + ".audit")) {
            for (int i = 0; i < 500; i++) {
                log.write('x');
            }
        }
    }

    static void journal() throws IOException {
        try (FileOutputStream log =
                 new FileOutputStream(Thread.currentThread().getName() + ".journal")) {
            log.write(new byte[4096]);
            long end = System.nanoTime() + 5_000_000;
            for (int i = 0; i < 5 || System.nanoTime() < end; i++) {
                log.getFD().sync();
            }
        }
    }

    static void ask() throws IOException {
        try (Socket socket = new Socket(partner.getInetAddress(), partner.getLocalPort())) {
            sink = socket.getInputStream().read();
        }
    }

    private static Object actAsPartner() throws Exception {
        while (true) {
            try (Socket socket = partner.accept()) {
                Thread.sleep(60);
                socket.getOutputStream().write(1);
            }
        }
    }

    static void transfer(Object first, Object second, CyclicBarrier both) throws Exception {
        synchronized (first) {
            both.await();
            synchronized (second) {
                sink = second;
            }
        }
    }

    private static void startDeadlock() {
        Object[] accounts = {new StringBuilder(), new StringBuilder()};
        CyclicBarrier both = new CyclicBarrier(2);
        for (int i = 0; i < 2; i++) {
            int own = i;
            Executors.newSingleThreadExecutor().submit(() -> {
                Jobs.deadlock(accounts[own], accounts[1 - own], both);
                return null;
            });
        }
    }

    private static void serve() throws Exception {
        startDeadlock();
        for (int round = 0; round < ROUNDS; round++) {
            for (Method job : Jobs.class.getMethods()) {
                boolean waits = job.getName().equals("cached") && round < ROUNDS / 2;
                if (job.getParameterCount() > 0 || job.getDeclaringClass() != Jobs.class || waits) {
                    continue;
                }
                CyclicBarrier together = new CyclicBarrier(AT_ONCE);
                Callable<Object> calls = () -> {
                    together.await();
                    for (int i = job.getName().equals("healthy") ? 10 : 1; i > 0; i--) {
                        job.invoke(null);
                    }
                    return null;
                };
                for (Future<Object> call : CALLERS.invokeAll(Collections.nCopies(AT_ONCE, calls))) {
                    call.get();
                }
            }
        }
        System.gc();
        System.out.println("truth lock " + LOCK_WAIT_NS.get());
    }

    private static void tidyUp() {
        System.gc();
    }

    /** Repeats the work until the collector has taken that long, over that many collections. */
    private static void untilPaused(Runnable work) {
        for (int i = 0; i < 700_000; i++) {
            KEPT.add(new int[4]);
        }
        for (long count = 0, ms = 0; count < 10 || ms < 1500;) {
            work.run();
            count = ms = 0;
            for (GarbageCollectorMXBean collector :
                ManagementFactory.getGarbageCollectorMXBeans()) {
                count += collector.getCollectionCount();
                ms += collector.getCollectionTime();
            }
        }
    }

    /** Replaces what is old, so that only full collections make room. */
    private static void churn() {
        for (int i = 0; i < KEPT.size(); i++) {
            KEPT.set(i, new int[4]);
        }
    }

    public static void main(String[] arguments) throws Exception {
        partner = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        ExecutorService partners = Executors.newFixedThreadPool(AT_ONCE);
        for (int i = 0; i < AT_ONCE; i++) {
            partners.submit(Faults::actAsPartner);
        }
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String part; (part = input.readLine()) != null;) {
            if (part.equals("serve")) {
                serve();
            } else if (part.equals("explicit")) {
                untilPaused(Faults::tidyUp);
            } else if (part.equals("churn")) {
                untilPaused(Faults::churn);
            } else if (part.equals("hot")) {
                for (int i = 0; i < 100; i++) {
                    score();
                }
            }
            System.out.println("done");
        }
        System.exit(0);
    }
}
