import java.io.IOException;

/**
 * Makes exceptions all the time, but only with next to no stack left. It prints "ready", and at the
 * end of its input makes one more in the usual way.
 */
public final class Overflowing {
    static volatile Object sink;

    private Overflowing() {}

    static void overflow() {
        try {
            overflow();
        } catch (StackOverflowError expected) {
            sink = new IllegalStateException();
        }
    }

    static void overflowForEver() {
        for (;;) {
            overflow();
        }
    }

    public static void main(String[] arguments) throws IOException {
        sink = new IllegalStateException();
        Thread diver = new Thread(null, Overflowing::overflowForEver, "diver", 256 << 10);
        diver.setDaemon(true);
        diver.start();
        System.out.println("ready");
        sink = System.in.read();
        System.out.println(new IllegalStateException("whole").getMessage());
    }
}
