import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

/**
 * Does I/O of every kind, and prints what each method did as lines of "truth", the method, the
 * operation, the target, calls, bytes and nanoseconds. It runs the part that each line of its input
 * names, and then prints "done". One file and one connection are open before the first.
 */
public class Io {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int SLOW_REPLY_MS = 40;
    private static final Map<String, long[]> TRUTH = new TreeMap<>();
    private static final BlockingQueue<Integer> ECHOES = new LinkedBlockingQueue<>();
    private static ServerSocket server;
    private static String peer;
    private static FileOutputStream early;
    private static Socket earlySocket;

    private static native int scatter(String path, int count);

    private static native String misbehave(String path);

    private static String path(String name) throws IOException {
        return new File(name).getCanonicalPath();
    }

    private static void note(
        String site, String op, String target, long ops, long bytes, long start) {
        long time = System.nanoTime() - start;
        long[] sums = TRUTH.computeIfAbsent(site + " " + op + " " + target, key -> new long[3]);
        sums[0] += ops;
        sums[1] += bytes;
        sums[2] += time;
    }

    /** Echoes each byte, and takes its time over an 's'. */
    private static void serve(Socket client) {
        try (Socket socket = client) {
            byte[] data = new byte[65536];
            for (int size; (size = socket.getInputStream().read(data)) > 0;) {
                if (data[0] == 's')
                    Thread.sleep(SLOW_REPLY_MS);
                if (data[0] != 0)
                    socket.getOutputStream().write(data, 0, size);
            }
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void daemon(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
    }

    private static void accept() {
        try {
            for (;;) {
                Socket client = server.accept();
                daemon(() -> serve(client));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void flood(int count) throws IOException {
        for (int i = 0; i < count; i++) early.write(1);
    }

    private static void trickle(int count) throws IOException {
        for (int i = 0; i < count; i++) early.write(2);
    }

    private static void floodAndTrickle() throws IOException {
        String target = path("early");
        for (int round = 0; round < 30; round++) {
            long start = System.nanoTime();
            flood(10000);
            note("flood", "write", target, 10000, 10000, start);
            start = System.nanoTime();
            trickle(1);
            note("trickle", "write", target, 1, 1, start);
        }
    }

    /** Each file gets the descriptor of the one before. */
    private static void reuse() throws IOException {
        for (int i = 0; i < 60; i++) {
            String target = path("reused" + i % 3);
            try (FileOutputStream out = new FileOutputStream(target)) {
                long start = System.nanoTime();
                out.write(new byte[100 + i % 3]);
                note("reuse", "write", target, 1, 100 + i % 3, start);
            }
        }
    }

    private static void channel() throws IOException {
        String target = path("channel");
        try (RandomAccessFile file = new RandomAccessFile(target, "rw")) {
            FileChannel channel = file.getChannel();
            long start = System.nanoTime();
            channel.write(new ByteBuffer[] {ByteBuffer.allocate(4096), ByteBuffer.allocate(4096)});
            channel.write(ByteBuffer.allocate(100), 50);
            note("channel", "write", target, 2, 8292, start);
            start = System.nanoTime();
            channel.position(0);
            channel.read(new ByteBuffer[] {ByteBuffer.allocate(10), ByteBuffer.allocate(20)});
            channel.read(ByteBuffer.allocate(7), 1);
            note("channel", "read", target, 2, 37, start);
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 8192);
            start = System.nanoTime();
            channel.force(false);
            file.getFD().sync();
            mapped.force();
            note("channel", "sync", target, 3, 0, start);
        }
    }

    private static void transfer() throws IOException {
        try (FileChannel from = FileChannel.open(Paths.get("channel"));
             FileChannel copy = new FileOutputStream("copy").getChannel();
             SocketChannel socket = SocketChannel.open(server.getLocalSocketAddress())) {
            long start = System.nanoTime();
            note("transfer", "write", path("copy"), 1, from.transferTo(0, 8192, copy), start);
            start = System.nanoTime();
            note("transfer", "write", peer, 1, from.transferTo(0, 5000, socket), start);
            note("transfer", "read", path("channel"), 2, 13192, System.nanoTime());
        }
    }

    private static void blocking() throws IOException {
        for (int i = 0; i < 10; i++) {
            earlySocket.getOutputStream().write('s');
            long start = System.nanoTime();
            earlySocket.getInputStream().read();
            note("blocking", "read", peer, 1, 1, start);
        }
    }

    /** With timeouts, the JDK waits in poll. */
    private static void timed() throws IOException {
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            long start = System.nanoTime();
            socket.connect(server.getLocalSocketAddress(), 60000);
            note("timed", "connect", peer, 1, 0, start);
            socket.setSoTimeout(60000);
            for (int i = 0; i < 10; i++) {
                socket.getOutputStream().write('s');
                start = System.nanoTime();
                socket.getInputStream().read();
                note("timed", "read", peer, 1, 1, start);
            }
        }
    }

    private static void datagrams() throws IOException {
        try (DatagramSocket to = new DatagramSocket(0, LOOPBACK);
             DatagramSocket from = new DatagramSocket(0, LOOPBACK)) {
            long start = System.nanoTime();
            from.send(new DatagramPacket(new byte[33], 33, to.getLocalSocketAddress()));
            note("datagrams", "write", "127.0.0.1:" + to.getLocalPort(), 1, 33, start);
            start = System.nanoTime();
            to.receive(new DatagramPacket(new byte[99], 99));
            note("datagrams", "read", "127.0.0.1:" + from.getLocalPort(), 1, 33, start);
        }
    }

    private static void lookUp() throws IOException {
        long start = System.nanoTime();
        InetAddress.getByName("localhost");
        note("lookUp", "lookup", "localhost", 1, 0, start);
    }

    private static void lateLibrary() throws IOException {
        System.loadLibrary("rawio");
        long start = System.nanoTime();
        note("scatter", "write", path("native"), 50, scatter(path("native"), 50), start);
    }

    private static void clients() throws IOException {
        for (int i = 0; i < 200; i++) {
            try (Socket socket = new Socket(LOOPBACK, server.getLocalPort())) {
                socket.getOutputStream().write('e');
                socket.getInputStream().read();
            }
        }
    }

    private static void manyFiles() throws IOException {
        Path folder = Files.createDirectory(Paths.get("many"));
        for (int i = 0; i < 3000; i++)
            Files.delete(Files.write(folder.resolve("file" + i), new byte[10]));
    }

    /** Each number takes another path through the code. */
    private static void branch(OutputStream out, int number, int bits) throws IOException {
        if (bits == 0)
            out.write(1);
        else if (number % 2 == 0)
            branch(out, number / 2, bits - 1);
        else
            branch(out, number / 2 + 1, bits - 1);
    }

    private static void storm() throws IOException {
        long start = System.nanoTime();
        Random random = new Random();
        try (OutputStream out = new FileOutputStream("/dev/null")) {
            for (int i = 0; i < 1_000_000; i++) branch(out, random.nextInt(1 << 20), 16);
        }
        note("storm", "write", "/dev/null", 1_000_000, 1_000_000, start);
    }

    private static void stuck() {
        try {
            ECHOES.add(earlySocket.getInputStream().read());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void everything() throws IOException {
        floodAndTrickle();
        reuse();
        channel();
        transfer();
        blocking();
        timed();
        datagrams();
        lookUp();
        lateLibrary();
    }

    private static void run(String part) throws Exception {
        switch (part) {
            case "everything":
                everything();
                break;
            case "storm":
                storm();
                break;
            case "crowd":
                clients();
                manyFiles();
                break;
            case "misbehave":
                System.loadLibrary("rawio");
                System.out.println("faults:" + misbehave(path("native")));
                new ProcessBuilder("true").start().waitFor();
                reuse();
                break;
            case "block":
                daemon(Io::stuck);
                break;
            default:
                earlySocket.getOutputStream().write('e');
                System.out.println("echo " + ECHOES.take());
        }
    }

    public static void main(String[] arguments) throws Exception {
        server = new ServerSocket(0, 500, LOOPBACK);
        peer = "127.0.0.1:" + server.getLocalPort();
        daemon(Io::accept);
        early = new FileOutputStream("early");
        earlySocket = new Socket(LOOPBACK, server.getLocalPort());
        System.out.println("ready " + server.getLocalPort());
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String part; (part = input.readLine()) != null && !part.equals("quit");) {
            TRUTH.clear();
            run(part);
            TRUTH.forEach(
                (key, sums)
                    -> System.out.printf("truth %s %d %d %d%n", key, sums[0], sums[1], sums[2]));
            System.out.println("done");
        }
    }
}
