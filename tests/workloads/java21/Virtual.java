import java.util.ArrayList;
import java.util.List;

/** Virtual threads that compute and yield from deep in their stacks, for the seconds given. */
public final class Virtual {
    private Virtual() {}

    static long nest(int depth) {
        if (depth > 0) {
            return nest(depth - 1) + Jobs.bottom(depth);
        }
        Thread.yield();
        return 0;
    }

    public static void main(String[] arguments) throws InterruptedException {
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            int depth = i * i / 2;
            threads.add(Thread.startVirtualThread(() -> {
                while (System.nanoTime() < end) {
                    Stacks.sink += nest(depth);
                    for (int turn = 0; turn < 200; turn++) {
                        Thread.yield();
                    }
                }
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
