import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * A program to be attached to. Its thread "worker" keeps half a core busy in {@link #work}, and it
 * prints nothing but "ready" and answers, so anything else in its output came from the profiler.
 *
 * <p>With a first argument that is a number it works that many milliseconds on the main thread and
 * exits with the status in the second. Otherwise it obeys lines on standard input: "ping", "exit
 * STATUS", "halt STATUS", "fork", and "run COMMAND", which prints what the shell command printed.
 */
public final class Obedient {
    static volatile long sink;

    static native int forkAndExit();

    static void work(long millis) {
        long end = System.nanoTime() + millis * 1_000_000;
        long value = sink;
        while (System.nanoTime() < end) {
            for (int i = 0; i < 10_000; i++) {
                value = value * 31 + i;
            }
        }
        sink = value;
    }

    static void workForEver() {
        try {
            while (true) {
                work(20);
                Thread.sleep(20);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void obey(String[] words) throws Exception {
        if (words[0].equals("exit")) {
            System.exit(Integer.parseInt(words[1]));
        } else if (words[0].equals("halt")) {
            Runtime.getRuntime().halt(Integer.parseInt(words[1]));
        } else if (words[0].equals("run")) {
            new ProcessBuilder("sh", "-c", words[1]).inheritIO().start().waitFor();
        } else if (words[0].equals("fork")) {
            System.loadLibrary("obedient");
            System.out.println("forked " + forkAndExit());
        } else {
            System.out.println("pong");
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 2 && arguments[0].matches("[0-9]+")) {
            work(Long.parseLong(arguments[0]));
            System.out.println("done");
            System.exit(Integer.parseInt(arguments[1]));
        }
        Thread worker = new Thread(Obedient::workForEver, "worker");
        worker.setDaemon(true);
        worker.start();
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null;) {
            obey(line.split(" ", 2));
        }
    }
}
