import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;

/**
 * Prints "ready". In a line of input, "g" fills the heap to the last byte, "s" frees 64 bytes of it
 * and "a" all. It answers each line with "pong".
 */
public final class Gorging {
    private static final byte[][] SPARE = new byte[1000][48];

    private Gorging() {}

    public static void main(String[] arguments) throws Exception {
        OutputStream out = new FileOutputStream(FileDescriptor.out);
        byte[] pong = "pong\n".getBytes("UTF-8");
        Class.forName("Starving");
        Starving.HOARD.clear(); // It is linked while there is room.
        Everything.sink = null;
        System.gc();
        out.write("ready\n".getBytes("UTF-8"));
        for (int freed = 0, next; (next = System.in.read()) >= 0;) {
            if (next == 'g')
                Starving.fillHeap();
            else if (next == 's')
                SPARE[freed++] = null;
            else if (next == 'a')
                Starving.HOARD.clear();
            if (next != '\n')
                continue;
            System.gc();
            out.write(pong);
        }
    }
}
