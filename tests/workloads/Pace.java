import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Works without end on the thread "worker", at the job named by its first argument. It prints
 * "ready", and for each line of input "pace", the units of work done so far, the time, and the
 * longest that a Java thread was kept from running since the last line, in nanoseconds.
 */
public final class Pace {
    private static final AtomicLong LONGEST_STALL_NS = new AtomicLong();
    private static volatile long done;
    private static volatile Thread turn;
    static long state = 1;

    private Pace() {}

    /** All the work is in one frame that never returns: the worst case for class redefinition. */
    static void loop() {
        for (long x = state;; done++) {
            for (int i = 0; i < 100_000; i++) {
                x = x * 31 + (x >>> 9);
            }
            state = x;
        }
    }

    static void loopWithExit() {
        for (long x = state; done >= 0; done++) {
            for (int i = 0; i < 100_000; i++) {
                x = x * 31 + (x >>> 9);
            }
            state = x;
        }
    }

    static void javac() {
        for (Compiler compiler = new Compiler();; done++) {
            compiler.compileOnce();
        }
    }

    /** Two threads that do nothing but wake each other. */
    static void handoff() {
        Thread first = Thread.currentThread();
        turn = first;
        Thread second = start("partner", () -> passTurns(first));
        passTurns(second);
    }

    static void passTurns(Thread other) {
        for (;; done++) {
            while (turn != Thread.currentThread()) {
                LockSupport.park();
            }
            turn = other;
            LockSupport.unpark(other);
        }
    }

    static void watchForStalls() {
        for (long before = System.nanoTime();;) {
            LockSupport.parkNanos(1_000_000);
            long now = System.nanoTime();
            LONGEST_STALL_NS.accumulateAndGet(now - before, Math::max);
            before = now;
        }
    }

    static Thread start(String name, Runnable job) {
        Thread thread = new Thread(job, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static Runnable jobFor(String name) {
        switch (name) {
            case "loop":
                return Pace::loop;
            case "loopWithExit":
                return Pace::loopWithExit;
            case "javac":
                return Pace::javac;
            default:
                return Pace::handoff;
        }
    }

    public static void main(String[] arguments) throws IOException {
        start("worker", jobFor(arguments[0]));
        if (arguments.length > 1 && arguments[1].equals("stalls")) {
            start("watcher", Pace::watchForStalls);
        }
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        while (input.readLine() != null) {
            System.out.println(
                "pace " + done + " " + System.nanoTime() + " " + LONGEST_STALL_NS.getAndSet(0));
        }
    }
}
