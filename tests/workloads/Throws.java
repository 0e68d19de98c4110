import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/**
 * Makes known numbers of exceptions. Each line of input is answered with "done NANOSECONDS".
 *
 * <pre>
 * few N             N of each kind in {@link #few}.
 * storm THREADS N   Each thread makes 3N Quick at often, N at seldom, and 7 Rare.
 * pauses N          Beside a storm, N times: a pause, one Quick at seldom, and many at often.
 * scatter N         N Scattered, from ever new stacks.
 * plain N           N ordinary ones, with stack traces.
 * </pre>
 */
@SuppressWarnings("serial")
public final class Throws {
    static class Base extends RuntimeException {
        Base() {
            super(null, null, false, false);
        }
    }

    static final class Quick extends Base {}

    static final class Rare extends Base {}

    static final class Scattered extends Base {}

    static final class Picky {
        Picky() {
            throw new IllegalArgumentException("from a constructor");
        }
    }

    static volatile Object sink;
    static volatile int zero;

    static void withCause() throws IOException {
        throw new IOException("outer", new AssertionError());
    }

    static void divide() {
        sink = 1 / zero;
    }

    static void few() {
        try {
            withCause();
        } catch (IOException e) {
            sink = e;
        }
        try {
            sink = new Picky();
        } catch (IllegalArgumentException e) {
            sink = e;
        }
        try {
            divide();
        } catch (ArithmeticException e) {
            sink = e;
        }
    }

    static void often() {
        throw new Quick();
    }

    static void seldom() {
        throw new Quick();
    }

    static void rarely() {
        sink = new Rare();
    }

    static void storm(int rounds) {
        for (int i = 0; i < 4 * rounds; i++) {
            try {
                if (i % 4 == 0) {
                    seldom();
                }
                often();
            } catch (Quick e) {
                if (i % (4 * rounds / 7) == 1 && i / (4 * rounds / 7) < 7) {
                    rarely();
                }
            }
        }
    }

    static void make(Runnable site, int count) {
        for (int i = 0; i < count; i++) {
            try {
                site.run();
            } catch (Quick e) {
                sink = e;
            }
        }
    }

    static void pauses(int count) throws InterruptedException {
        Thread storm = new Thread(() -> {
            while (!Thread.interrupted()) {
                make(Throws::often, 1000);
            }
        });
        storm.start();
        for (int i = 0; i < count; i++) {
            Thread.sleep(700);
            make(Throws::seldom, 1);
            make(Throws::often, 50_000);
        }
        storm.interrupt();
        storm.join();
    }

    static void left(int path, int depth) {
        if (depth == 0) {
            sink = new Scattered();
        } else if (path % 2 == 0) {
            left(path / 2, depth - 1);
        } else {
            right(path / 2, depth - 1);
        }
    }

    static void right(int path, int depth) {
        left(path, depth);
    }

    static void play(String[] words) throws InterruptedException {
        int count = Integer.parseInt(words[words.length - 1]);
        if (words[0].equals("pauses")) {
            pauses(count);
            return;
        }
        if (words[0].equals("storm")) {
            Thread[] threads = new Thread[Integer.parseInt(words[1])];
            for (int i = 0; i < threads.length; i++) {
                threads[i] = new Thread(() -> storm(count), "storm-" + i);
                threads[i].start();
            }
            for (Thread thread : threads) {
                thread.join();
            }
            return;
        }
        for (int i = 0; i < count; i++) {
            if (words[0].equals("few")) {
                few();
            } else if (words[0].equals("scatter")) {
                left(i, 24);
            } else {
                sink = new IllegalStateException();
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null;) {
            long start = System.nanoTime();
            play(line.split(" "));
            System.out.println("done " + (System.nanoTime() - start));
        }
    }
}
