import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Loads, runs and unloads classes without end. They differ only in name, so each takes the very
 * addresses of an earlier one, and each runs on a new thread that has the class's name. It prints
 * "ready", and for each line of input "unloaded" and how many classes were.
 */
public final class Churn {
    private static final String TEMPLATE = Churn.class.getName() + "$Class000000";

    private Churn() {}

    /** Its name is replaced in each copy. */
    public static final class Class000000 implements Runnable {
        public static long sink;

        static long step(long x) {
            return x * 31 + (x >>> 9);
        }

        @Override
        public void run() {
            for (int i = 0; i < 3_000_000; i++) {
                sink = step(sink + i);
            }
        }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(String template, String name) {
            byte[] bytes = template.replace(TEMPLATE, name).getBytes(StandardCharsets.ISO_8859_1);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    static void churn(String template) {
        try {
            for (int number = 1;; number++) {
                String name =
                    TEMPLATE.replace("000000", String.valueOf(1_000_000 + number).substring(1));
                Thread thread = new Thread(
                    (Runnable) new Loader().define(template, name).getConstructor().newInstance(),
                    name);
                thread.start();
                thread.join();
                if (number % 3 == 0) {
                    System.gc();
                }
            }
        } catch (ReflectiveOperationException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] arguments) throws IOException {
        byte[] bytes = Files.readAllBytes(
            Paths.get(System.getProperty("java.class.path"), TEMPLATE + ".class"));
        Thread churner =
            Pace.start("churner", () -> churn(new String(bytes, StandardCharsets.ISO_8859_1)));
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        while (input.readLine() != null && churner.isAlive()) {
            System.out.println(
                "unloaded " + ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
        }
    }
}
