import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveTask;

/**
 * Prints "NAME NANOSECONDS" for one request, task or subtask, as the best of several rounds. With
 * the argument "http" it also begins requests as a server's probe does. RequestCosts$Span is meant
 * for --span.
 */
public final class RequestCosts {
    private static final int ROUNDS = 12, REQUESTS = 200_000, TASKS = 40_000, DEPTH = 19;
    private static final ExecutorService POOL = Executors.newSingleThreadExecutor();
    private static final ForkJoinPool FORKS = new ForkJoinPool(1);

    static final class Span {
        static void around(Office.Work work) throws Throwable {
            work.run();
        }
    }

    @SuppressWarnings("serial")
    static final class Leaves extends RecursiveTask<Integer> {
        private final int depth;

        Leaves(int depth) {
            this.depth = depth;
        }

        @Override
        protected Integer compute() {
            if (depth == 0)
                return 1;
            Leaves half = new Leaves(depth - 1);
            half.fork();
            return new Leaves(depth - 1).compute() + half.join();
        }
    }

    private static void measure(String name, int count, Office.Work work) throws Throwable {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < ROUNDS; round++) {
            long start = System.nanoTime();
            work.run();
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(name + " " + (double) best / count);
    }

    /** The worker is held until all are queued, so that neither side waits for the other. */
    private static void tasks() throws Exception {
        CountDownLatch queued = new CountDownLatch(1), finished = new CountDownLatch(TASKS);
        POOL.submit(() -> {
            queued.await();
            return null;
        });
        for (int i = 0; i < TASKS; i++) POOL.execute(finished::countDown);
        queued.countDown();
        finished.await();
    }

    private static void forks() throws Exception {
        Office.sink += FORKS.submit(new Leaves(DEPTH)).get();
    }

    private static void serve() throws Throwable {
        for (int i = 0; i < REQUESTS; i++) {
            long request = Probe.begin("GET", "/api/v1/orders/1234567/items");
            Probe.add(request, Probe.SQL, 1000, 1);
            Probe.finish(request, 200);
        }
    }

    public static void main(String[] arguments) throws Throwable {
        measure("subtask_before_any", 1 << DEPTH, RequestCosts::forks);
        measure("span", REQUESTS, Office.times(REQUESTS, () -> Span.around(() -> Office.sink++)));
        Span.around(RequestCosts::tasks);
        measure("subtask", 1 << DEPTH, RequestCosts::forks);
        measure("task", TASKS, RequestCosts::tasks);
        measure("task_in_request", TASKS, () -> Span.around(RequestCosts::tasks));
        measure("subtask_in_request", 1 << DEPTH, () -> Span.around(RequestCosts::forks));
        if (arguments.length > 0)
            measure("http", REQUESTS, RequestCosts::serve);
        POOL.shutdown();
    }
}
