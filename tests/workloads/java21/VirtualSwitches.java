import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Virtual threads that do nothing but switch. With `park` two wake each other, with `lock` four
 * queue for a fair lock, and with `monitor` twelve enter one and twelve are in Object.wait; it then
 * answers as Pace does. With `flood` it runs 100,000 brief ones.
 */
public final class VirtualSwitches {
    static final Thread[] PLAYERS = new Thread[2];
    static final ReentrantLock LOCK = new ReentrantLock(true);
    static volatile long turn;

    private VirtualSwitches() {}

    static void play(int side) {
        while (true) {
            while (turn % 2 != side) {
                LockSupport.park();
            }
            turn++;
            LockSupport.unpark(PLAYERS[1 - side]);
        }
    }

    static void queue() {
        while (true) {
            LOCK.lock();
            while (!LOCK.hasQueuedThreads()) {
                Thread.yield();
            }
            turn++;
            LOCK.unlock();
        }
    }

    static void enter(Object monitor) {
        synchronized (monitor) {
            turn++;
            Thread.yield();
        }
    }

    static void await(Object monitor) {
        synchronized (monitor) {
            try {
                monitor.wait(1);
            } catch (InterruptedException unexpected) {
                throw new IllegalStateException(unexpected);
            }
        }
    }

    static void repeat(Runnable task) {
        while (true) {
            task.run();
        }
    }

    static void compute() {
        long sum = 0;
        for (int i = 0; i < 10_000; i++) {
            sum = sum * 31 + (sum >>> 7) + i;
        }
        Stacks.sink += sum;
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments[0].equals("flood")) {
            try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int i = 0; i < 100_000; i++) {
                    executor.execute(VirtualSwitches::compute);
                }
            }
            return;
        }
        if (arguments[0].equals("park")) {
            PLAYERS[0] = Thread.ofVirtual().unstarted(() -> play(0));
            PLAYERS[1] = Thread.ofVirtual().unstarted(() -> play(1));
            PLAYERS[0].start();
            PLAYERS[1].start();
        } else if (arguments[0].equals("monitor")) {
            Object shared = new Object();
            for (int i = 0; i < 12; i++) {
                Object own = new Object();
                Thread.startVirtualThread(() -> repeat(() -> enter(shared)));
                Thread.startVirtualThread(() -> repeat(() -> await(own)));
            }
        } else {
            for (int i = 0; i < 4; i++) {
                Thread.startVirtualThread(VirtualSwitches::queue);
            }
        }
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        while (input.readLine() != null) {
            System.out.println("progress " + turn + " " + System.nanoTime() + " 0");
        }
    }
}
