import java.util.Scanner;

/**
 * Prints "ready", and begins to exit at a line of input. A shutdown hook prints "lingering" once
 * the JDK's recorder has had its turn, and holds the exit up until the next line.
 */
public final class Lingering {
    private Lingering() {}

    static void linger(Scanner input) {
        try {
            Thread.sleep(100);
            for (Thread thread : Thread.getAllStackTraces().keySet()) {
                if (thread.getName().startsWith("JFR") && thread.getName().endsWith("Hook")) {
                    thread.join();
                }
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        System.out.println("lingering");
        input.nextLine();
    }

    public static void main(String[] arguments) {
        Scanner input = new Scanner(System.in, "UTF-8");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> linger(input)));
        System.out.println("ready");
        input.nextLine();
        System.exit(0);
    }
}
