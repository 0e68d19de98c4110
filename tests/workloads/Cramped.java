/** Runs native/cramped.c. Its status is 0 when all went well. */
public final class Cramped {
    private Cramped() {}

    private static native boolean run();

    public static void main(String[] arguments) {
        System.loadLibrary("cramped");
        System.exit(run() ? 0 : 3);
    }
}
