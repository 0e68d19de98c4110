import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Virtual threads that wait for locks and sockets, and that are pinned. It prints "ready", with
 * some threads waiting already, and does the rest at a line of input. It then prints "ns PLACE N"
 * and "waits PLACE N" for each place, and "done", and ends at another line. With an argument it
 * first prints "none yet", and waits for a line before it makes any virtual thread.
 */
public final class VirtualWaits {
    static final int ROUNDS = 8;
    static final int WAITERS = 3;
    static final int EARLY = 5;
    static final int HOLD_MS = 40;
    static final Map<String, Long> TIMES = new ConcurrentHashMap<>();
    static final Map<String, Long> COUNTS = new ConcurrentHashMap<>();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final Semaphore OPENS_LATE = new Semaphore(0);
    static final Semaphore NEVER_OPENS = new Semaphore(0);

    static final class Ledger {}

    interface Task {
        void run() throws Exception;
    }

    /** A class's initialiser is called through a native frame. */
    static final class Slow {
        static {
            long start = System.nanoTime();
            unchecked(() -> Thread.sleep(5 * HOLD_MS));
            note("initialise", start);
        }
    }

    private VirtualWaits() {}

    static void note(String place, long start) {
        TIMES.merge(place, System.nanoTime() - start, Long::sum);
        COUNTS.merge(place, 1L, Long::sum);
    }

    static void unchecked(Task task) {
        try {
            task.run();
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    static List<Thread> start(int count, String name, Task task) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(Thread.ofVirtual().name(name + "-" + i).start(() -> unchecked(task)));
        }
        return threads;
    }

    static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void awaitAll(List<Thread> threads, Thread.State state) throws InterruptedException {
        while (!threads.stream().allMatch(thread -> thread.getState() == state)) {
            Thread.sleep(1);
        }
    }

    static void takeLock() {
        long start = System.nanoTime();
        LOCK.lock();
        LOCK.unlock();
        note("takeLock", start);
    }

    static void holdLock() throws InterruptedException {
        LOCK.lock();
        List<Thread> waiters = start(WAITERS, "locker", VirtualWaits::takeLock);
        awaitAll(waiters, Thread.State.WAITING);
        Thread.sleep(HOLD_MS);
        LOCK.unlock();
        join(waiters);
    }

    static void enterMonitor(Ledger ledger) {
        long start = System.nanoTime();
        synchronized (ledger) {
            Stacks.sink++;
        }
        note("enterMonitor", start);
    }

    static void holdMonitor(Ledger ledger) throws InterruptedException {
        List<Thread> waiters;
        synchronized (ledger) {
            waiters = start(1, "enterer", () -> enterMonitor(ledger));
            awaitAll(waiters, Thread.State.BLOCKED);
            Thread.sleep(HOLD_MS);
        }
        join(waiters);
    }

    static void sleepInMonitor() throws InterruptedException {
        synchronized (VirtualWaits.class) {
            long start = System.nanoTime();
            Thread.sleep(HOLD_MS);
            note("sleepInMonitor", start);
        }
    }

    static void awaitReply(Socket socket) throws IOException {
        socket.getOutputStream().write(1);
        long start = System.nanoTime();
        socket.getInputStream().read();
        note("awaitReply", start);
    }

    static void converse() throws IOException, InterruptedException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
             Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
             Socket served = server.accept()) {
            System.out.println("port server " + server.getLocalPort());
            for (int round = 0; round < ROUNDS; round++) {
                List<Thread> asker = start(1, "asker", () -> awaitReply(client));
                served.getInputStream().read();
                awaitAll(asker, Thread.State.WAITING);
                Thread.sleep(HOLD_MS);
                served.getOutputStream().write(1);
                join(asker);
            }
        }
    }

    static void waitFromBefore() throws InterruptedException {
        OPENS_LATE.acquire();
    }

    static void waitForGood() throws InterruptedException {
        NEVER_OPENS.acquire();
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        if (arguments.length > 0) {
            System.out.println("none yet");
            input.readLine();
        }
        List<Thread> early = start(EARLY, "early", VirtualWaits::waitFromBefore);
        awaitAll(early, Thread.State.WAITING);
        awaitAll(start(EARLY, "stuck", VirtualWaits::waitForGood), Thread.State.WAITING);
        System.out.println("ready");
        input.readLine();
        long start = System.nanoTime();
        Ledger ledger = new Ledger();
        for (int round = 0; round < ROUNDS; round++) {
            join(start(1, "holder", VirtualWaits::holdLock));
            holdMonitor(ledger);
            join(start(1, "sleeper", VirtualWaits::sleepInMonitor));
        }
        join(start(1, "loader", Slow::new));
        converse();
        OPENS_LATE.release(EARLY);
        note("all", start);
        join(early);
        TIMES.forEach((place, time) -> System.out.println("ns " + place + " " + time));
        COUNTS.forEach((place, count) -> System.out.println("waits " + place + " " + count));
        System.out.println("done");
        input.readLine();
    }
}
