import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.ReentrantLock;

/**
 * About as many virtual threads as the argument says, waiting in known places. They are started
 * loose, by executors, and in structured scopes, and some live only for a moment.
 *
 * <p>It prints "ready", and then counts how many threads are in each place between two lines of
 * input. It prints "threads PLACE AVERAGE" for each, and ends at a third line. It needs
 * --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED.
 */
public final class VirtualCrowd {
    enum Place { nap, doze, brief, queueForLock, readSocket, inScope, inSmallScope }

    interface Wait {
        void run() throws Exception;
    }

    static final AtomicIntegerArray INSIDE = new AtomicIntegerArray(Place.values().length);
    static final ReentrantLock LOCK = new ReentrantLock();
    static final List<Socket> SERVED = new ArrayList<>();
    static final long FOREVER_MS = 1_000_000;
    static volatile Object garbage;

    private VirtualCrowd() {}

    static void in(Place place, Wait wait) {
        INSIDE.incrementAndGet(place.ordinal());
        unchecked(wait);
        INSIDE.decrementAndGet(place.ordinal());
    }

    static void unchecked(Wait wait) {
        try {
            wait.run();
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    static void nap() {
        in(Place.nap, () -> Thread.sleep(ThreadLocalRandom.current().nextInt(600)));
    }

    static void doze() {
        in(Place.doze, () -> Thread.sleep(ThreadLocalRandom.current().nextInt(1800)));
    }

    static void brief() {
        garbage = new byte[2000];
        in(Place.brief, () -> Thread.sleep(150));
    }

    static void queueForLock() {
        in(Place.queueForLock, LOCK::lock);
    }

    static void readSocket(Socket socket) {
        in(Place.readSocket, () -> socket.getInputStream().read());
    }

    static void inScope() {
        in(Place.inScope, () -> Thread.sleep(FOREVER_MS));
    }

    static void inSmallScope() {
        in(Place.inSmallScope, () -> Thread.sleep(FOREVER_MS));
    }

    /** What StructuredTaskScope, whose API differs between the JDKs, is made of. */
    static void fork(int count, Runnable task) throws ReflectiveOperationException {
        Class<?> type = Class.forName("jdk.internal.misc.ThreadFlock");
        Object flock = type.getMethod("open", String.class).invoke(null, "scope");
        for (int i = 0; i < count; i++) {
            type.getMethod("start", Thread.class).invoke(flock, Thread.ofVirtual().unstarted(task));
        }
    }

    static void keepStartingBriefOnes(int count) throws InterruptedException {
        ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
        Semaphore room = new Semaphore(count); // A slow machine must not drown in them.
        while (true) {
            for (int i = 0; i < count / 15 && room.tryAcquire(); i++) {
                executor.execute(() -> {
                    brief();
                    room.release();
                });
            }
            Thread.sleep(10);
        }
    }

    static void populate(int count) throws IOException, ReflectiveOperationException {
        LOCK.lock();
        Thread.Builder sleepers = Thread.ofVirtual().name("sleeper-", 0);
        ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
        for (int i = 0; i < count * 4 / 10; i++) {
            sleepers.start(() -> {
                while (true) {
                    nap();
                    doze();
                }
            });
            if (i % 2 == 0) {
                executor.execute(VirtualCrowd::queueForLock);
            }
        }
        try (ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < count / 25; i++) {
                Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
                SERVED.add(server.accept());
                Thread.startVirtualThread(() -> readSocket(socket));
            }
        }
        fork(count / 10, VirtualCrowd::inScope);
        for (int i = 0; i < count / 40; i++) {
            Thread.startVirtualThread(() -> unchecked(() -> {
                fork(3, VirtualCrowd::inSmallScope);
                inSmallScope();
            }));
        }
        Thread.ofPlatform().daemon().start(() -> unchecked(() -> keepStartingBriefOnes(count / 7)));
    }

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        populate(count);
        while (INSIDE.get(Place.inSmallScope.ordinal()) < count / 40 * 4) {
            Thread.sleep(10);
        }
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        input.readLine();
        double[] sums = new double[INSIDE.length()];
        long start = System.nanoTime();
        long last = start;
        do {
            Thread.sleep(7);
            long now = System.nanoTime();
            for (int i = 0; i < sums.length; i++) {
                sums[i] += (double) INSIDE.get(i) * (now - last);
            }
            last = now;
        } while (!input.ready());
        input.readLine();
        for (Place place : Place.values()) {
            System.out.println(
                "threads " + place + " " + Math.round(sums[place.ordinal()] / (last - start)));
        }
        System.out.println("counted");
        input.readLine();
        System.exit(0); // Returning would wait for this thread's scope.
    }
}
