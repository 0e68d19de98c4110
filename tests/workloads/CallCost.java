import java.io.*;
import java.net.*;
import java.nio.file.*;

/**
 * Each line of its input names a call and a count. It makes that many and prints the nanoseconds
 * that they took.
 */
public class CallCost {
    private static native void mallocAndFree(int count, int size);

    private static void writeBytes(OutputStream out, int count) throws IOException {
        for (int i = 0; i < count; i++) out.write(1);
    }

    private static void passBytes(Socket from, Socket to, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            from.getOutputStream().write(1);
            to.getInputStream().read();
        }
    }

    private static void readFiles(int count) throws IOException {
        for (int i = 0; i < count; i++) Files.readAllBytes(Paths.get("small"));
    }

    public static void main(String[] arguments) throws IOException {
        System.loadLibrary("leaky");
        Files.write(Paths.get("small"), new byte[100]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
             Socket from = new Socket(server.getInetAddress(), server.getLocalPort());
             Socket to = server.accept()) {
            from.setTcpNoDelay(true);
            for (String line; (line = input.readLine()) != null;) {
                String call = line.split(" ")[0];
                int count = Integer.parseInt(line.split(" ")[1]);
                try (OutputStream file = new FileOutputStream("bytes")) {
                    long start = System.nanoTime();
                    if (call.equals("write"))
                        writeBytes(file, count);
                    else if (call.equals("socket"))
                        passBytes(from, to, count);
                    else if (call.equals("open"))
                        readFiles(count);
                    else
                        mallocAndFree(count, call.equals("small") ? 64 : 32768);
                    System.out.println(System.nanoTime() - start);
                }
            }
        }
    }
}
