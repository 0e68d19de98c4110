import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.Timer;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Threads that wait in known ways. It prints "ready", and then does what each line of its input
 * says, printing how long that took as lines "truth NAME NANOSECONDS", and then "done".
 */
public final class Waits {
    private static final Map<String, Long> TRUTH = new ConcurrentHashMap<>();
    private static final Object MONITOR = new Object();
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static volatile long sink;

    private interface Job {
        void run() throws Exception;
    }

    private Waits() {}

    private static void timed(String name, Job job) throws Exception {
        long start = System.nanoTime();
        job.run();
        TRUTH.merge(name, System.nanoTime() - start, Long::sum);
    }

    private static Thread start(String name, Job job) {
        Thread thread = new Thread(null, () -> {
            try {
                job.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name, 128 << 10);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private static void enterMonitor() {
        synchronized (MONITOR) {
            sink++;
        }
    }

    private static void waitOnObject() throws InterruptedException {
        Object object = new Object();
        synchronized (object) {
            object.wait(600_000);
        }
    }

    private static void readSocket() throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
             Socket socket = new Socket(loopback, server.getLocalPort())) {
            socket.setSoTimeout(600_000);
            sink = socket.getInputStream().read();
        }
    }

    private static void parkForEver() {
        while (true) {
            LockSupport.park();
        }
    }

    /** Each is named for the state that it is in for ever. */
    private static void startStayers() throws Exception {
        CountDownLatch held = new CountDownLatch(1);
        start("sleep-holder", () -> {
            LOCK.lock();
            synchronized (MONITOR) {
                held.countDown();
                Thread.sleep(600_000);
            }
        });
        held.await();
        List<Thread> threads = new ArrayList<>();
        threads.add(start("lock-monitor", Waits::enterMonitor));
        threads.add(start("lock-reentrant", LOCK::lock));
        threads.add(start("sleep-wait", Waits::waitOnObject));
        threads.add(start("sleep-latch", () -> new CountDownLatch(1).await()));
        threads.add(start("sleep-poll", () -> new LinkedBlockingQueue<>().poll(1, TimeUnit.HOURS)));
        start("io-socket", Waits::readSocket);
        new Timer("idle-timer", true);
        Job sleep = () -> Thread.sleep(600_000);
        for (String kind : new String[] {"idle", "sleep"}) {
            ExecutorService[] pools = {Executors.newFixedThreadPool(1), new ForkJoinPool(1),
                Executors.newScheduledThreadPool(1)};
            for (int i = 0; i < pools.length; i++) {
                String name = kind + "-pool" + i;
                CountDownLatch begun = new CountDownLatch(1);
                pools[i].submit(() -> {
                    Thread.currentThread().setName(name);
                    begun.countDown();
                    if (kind.equals("sleep")) {
                        sleep.run();
                    }
                    return null;
                });
                begun.await();
            }
        }
        for (Thread thread : threads) {
            while (thread.getState() == Thread.State.RUNNABLE) {
                Thread.sleep(1);
            }
        }
    }

    private static void spin(long millis) {
        long end = System.nanoTime() + millis * 1_000_000;
        while (System.nanoTime() < end) {
            sink++;
        }
    }

    /* These two wait at the same depth of stack. */
    private static void longNap() throws InterruptedException {
        Thread.sleep(150);
    }

    private static void shortNap() throws InterruptedException {
        Thread.sleep(50);
    }

    private static void phases(int rounds) throws Exception {
        for (int i = 0; i < rounds; i++) {
            timed("longNap", Waits::longNap);
            timed("shortNap", Waits::shortNap);
            timed("spin", () -> spin(100));
        }
    }

    private static void compete(int millis) throws Exception {
        timed("spin", () -> spin(millis));
        TRUTH.merge(
            "rivalCpu", ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(), Long::sum);
    }

    private static void briefNap(int millis) throws InterruptedException {
        Thread.sleep(millis);
    }

    /** Each round is at another depth, so that there are many stacks. */
    private static void roam(int depth, Job job) throws Exception {
        if (depth > 0) {
            roam(depth - 1, job);
        } else {
            job.run();
        }
    }

    private static void restless(int millis) throws Exception {
        long end = System.nanoTime() + millis * 1_000_000L;
        Thread.sleep(ThreadLocalRandom.current().nextInt(200));
        for (int i = 0; System.nanoTime() < end; i++) {
            roam(i % 40, () -> timed("longNap", Waits::longNap));
            roam(i % 30, () -> timed("shortNap", Waits::shortNap));
        }
    }

    private static void together(String name, int count, Job job) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(start(name, () -> timed(name, job)));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static void obey(String job, int count, int amount) throws Exception {
        switch (job) {
            case "stayers":
                startStayers();
                break;
            case "parked":
                for (int i = 0; i < count; i++) {
                    start("parked-" + i, Waits::parkForEver);
                }
                break;
            case "phases":
                together(job, count, () -> phases(amount));
                break;
            case "rival":
                together(job, count, () -> compete(amount));
                break;
            case "restless":
                together(job, count, () -> restless(amount));
                break;
            case "brief":
                for (int i = 0; i < count; i += 4) {
                    together(job, 4, () -> briefNap(amount));
                }
                break;
            default:
                throw new IllegalArgumentException(job);
        }
    }

    public static void main(String[] args) throws Exception {
        ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        System.out.println("ready");
        try (Scanner input = new Scanner(System.in)) {
            while (input.hasNext()) {
                TRUTH.clear();
                obey(input.next(), input.nextInt(), input.nextInt());
                TRUTH.forEach((name, ns) -> System.out.println("truth " + name + " " + ns));
                System.out.println("done");
            }
        }
        System.exit(0);
    }
}
