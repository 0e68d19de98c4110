import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.atomic.AtomicLong;

/** Threads that are easy to miss. Each argument names a kind, and prints "truth KIND NUMBER". */
public final class Threads {
    private Threads() {}

    static long burn(long cpuNs) {
        long used = 0;
        while (used < cpuNs) {
            Stacks.sink += Jobs.bottom(used);
            used = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        }
        return used;
    }

    static long onThreads(String name, int count, long cpuNs) throws InterruptedException {
        AtomicLong total = new AtomicLong();
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(() -> {
                Thread.currentThread().setName(name);
                total.addAndGet(burn(cpuNs));
            });
            thread.start();
            thread.join();
        }
        return total.get();
    }

    /** Touches each page of a new mapping once. */
    static long touchPages(int pages) throws IOException {
        File file = File.createTempFile("pages", null, new File("."));
        try (FileChannel channel = FileChannel.open(file.toPath(), StandardOpenOption.READ,
                 StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            ByteBuffer memory = channel.map(FileChannel.MapMode.PRIVATE, 0, 4096L * pages);
            for (int page = 0; page < pages; page++) {
                memory.put(4096 * page, (byte) 1);
            }
        }
        return pages;
    }

    /** Prints each thread's id and the CPU time that the kernel has counted for it. */
    static long listAll() throws IOException {
        String[] ids = new File("/proc/self/task").list();
        for (String id : ids) {
            try {
                String line = Files.readAllLines(Paths.get("/proc/self/task", id, "stat")).get(0);
                String[] fields = line.substring(line.lastIndexOf(')') + 2).split(" ");
                long ticks = Long.parseLong(fields[11]) + Long.parseLong(fields[12]);
                System.out.println("thread " + id + " " + ticks * 10_000_000);
            } catch (IOException ended) {
                continue;
            }
        }
        return ids.length;
    }

    static long run(String kind) throws IOException, InterruptedException {
        switch (kind) {
            case "brief":
                return onThreads("brief", 1000, 2_000_000);
            case "renamed":
                return onThreads("a \"quoted\" name \ud83d\ude80", 1, 300_000_000);
            case "stranger":
                return Native.runStranger(1_000_000_000, false);
            case "deaf":
                return Native.runStranger(1_000_000_000, true);
            case "pages":
                return touchPages(5000);
            default:
                Stacks.main(new String[] {"1.5", "garbage", "javac"});
                return listAll();
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        for (String kind : arguments) {
            System.out.println("truth " + kind + " " + run(kind));
        }
    }
}
