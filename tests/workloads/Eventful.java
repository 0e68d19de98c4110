import java.io.FileOutputStream;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;

/**
 * Does a known amount of each thing that the JDK's recorder sees.
 *
 * <p>Arguments: a file to write; then any word, to go on past several flushes and stay alive.
 */
final class Eventful {
    private static final class Refusal extends Exception {
        private static final long serialVersionUID = 1;
    }

    private static final class Gate {}

    private static final Gate GATE = new Gate();
    static volatile long sink;
    static volatile byte[] garbage;

    static void spin(long nanos) {
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end;) {
            for (int i = 0; i < 100_000; i++) {
                sink += Long.toString(sink).length();
            }
        }
    }

    static void allocate() {
        for (int i = 0; i < 100; i++) {
            garbage = new byte[4 << 20];
        }
    }

    static void refuse() throws Refusal {
        throw new Refusal();
    }

    static void write(String path) throws IOException {
        try (FileOutputStream out = new FileOutputStream(path)) {
            for (int i = 0; i < 25; i++) {
                out.write(new byte[100]);
            }
        }
    }

    static void enter() {
        synchronized (GATE) {
            sink++;
        }
    }

    static void contend() throws InterruptedException {
        CountDownLatch entered = new CountDownLatch(1);
        Thread waiter = new Thread(() -> {
            enter();
            entered.countDown();
        }, "waiter");
        synchronized (GATE) {
            waiter.start();
            while (waiter.getState() != Thread.State.BLOCKED) {
                Thread.sleep(1);
            }
            Thread.sleep(200);
        }
        entered.await();
    }

    public static void main(String[] args) throws Exception {
        spin(500_000_000);
        allocate();
        for (int i = 0; i < 40; i++) {
            try {
                refuse();
            } catch (Refusal expected) {
                sink++;
            }
        }
        write(args[0]);
        contend();
        if (args.length > 1) {
            spin(2_500_000_000L);
            System.out.println("flushed");
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}
