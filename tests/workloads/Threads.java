import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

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

    static long onStrangers(boolean deaf) throws InterruptedException {
        Native.trivial(0);
        Thread.sleep(1000); // A new library is noticed within a tick.
        long total = 0;
        for (int i = 0; i < 20; i++) {
            total += Native.runStranger(50_000_000, deaf);
        }
        return total;
    }

    /**
     * Holds 200 descriptors while many threads get busy, and counts how many it can hold in all.
     */
    static long mostDescriptors() throws IOException, InterruptedException {
        List<FileInputStream> files = new ArrayList<>();
        burn(1);
        while (files.size() < 200) {
            files.add(new FileInputStream("/dev/null"));
        }
        CountDownLatch busy = new CountDownLatch(40);
        for (long i = busy.getCount(); i > 0; i--) {
            Pace.start("busy", () -> {
                burn(20_000_000);
                busy.countDown();
                LockSupport.parkNanos(60_000_000_000L);
            });
        }
        busy.await();
        try {
            for (;;) {
                files.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException exhausted) {
            for (FileInputStream file : files) {
                file.close();
            }
            return files.size();
        }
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
            case "deaf":
                return onStrangers(kind.equals("deaf"));
            case "smallStack":
                return Native.runOnSmallStack() ? 1 : 0;
            case "takeover":
                Native.takeUrgentSignal();
                Thread.sleep(1000);
                return onThreads("later", 1, 500_000_000) > 0 ? Native.takeUrgentSignal() : -1;
            case "descriptors":
                return mostDescriptors();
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
