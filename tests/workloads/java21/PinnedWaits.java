import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Virtual threads that sleep inside and outside a monitor that nobody else wants. */
public final class PinnedWaits {
    private synchronized Object inside() throws InterruptedException {
        Thread.sleep(25);
        return null;
    }

    private Object outside() throws InterruptedException {
        Thread.sleep(25);
        return null;
    }

    public static void main(String[] arguments) {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 100; i++) {
                threads.submit(new PinnedWaits()::inside);
                threads.submit(new PinnedWaits()::outside);
            }
        }
    }
}
