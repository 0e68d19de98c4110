import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Fills the heap but for 2 MB, prints "ready", and ends with its input. */
public final class FullHeap {
    private static final int SPARE_BYTES = 2 << 20;
    private static final List<byte[]> KEPT = new ArrayList<>();

    private FullHeap() {}

    public static void main(String[] arguments) throws IOException {
        Runtime runtime = Runtime.getRuntime();
        for (int round = 0; round < 3; round++) {
            System.gc();
            while (runtime.freeMemory() > SPARE_BYTES) {
                KEPT.add(new byte[8192]);
            }
        }
        System.out.println("ready");
        System.exit(System.in.read() < 0 ? 0 : 3);
    }
}
