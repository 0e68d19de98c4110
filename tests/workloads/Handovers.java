import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Hands tasks to every kind of pool, from requests and from outside, and has each task tell which
 * request it finds itself in. The pools' threads wait from before "ready". After a line of input it
 * prints "wrong CASE" for each mistake, and then "done".
 */
public final class Handovers {
    static final int ROUNDS = 20;

    private static final Map<String, Executor> POOLS = new LinkedHashMap<>();
    private static final BlockingQueue<Long> FOUND = new LinkedBlockingQueue<>();
    private static final Runnable TELL = () -> FOUND.add(Probe.current());
    private static final ScheduledExecutorService TIMER = Executors.newScheduledThreadPool(1);
    private static final ForkJoinPool FORKS = new ForkJoinPool(3);

    private static void check(String what, boolean holds) {
        if (!holds)
            System.out.println("wrong " + what);
    }

    private static void expect(String what, long request) throws InterruptedException {
        check(what, FOUND.take() >>> 25 == request >>> 25);
    }

    private static long inRequest(String path, Office.Work work) throws Throwable {
        long request = Probe.begin("GET", "/" + path);
        check("begin " + path, request != 0);
        work.run();
        Probe.finish(request, 200);
        return request;
    }

    private static CountDownLatch block(Executor pool) throws InterruptedException {
        CountDownLatch isBlocked = new CountDownLatch(1), release = new CountDownLatch(1);
        pool.execute(() -> {
            isBlocked.countDown();
            try {
                release.await();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
        isBlocked.await();
        return release;
    }

    private static Object make(String type, Object... arguments) throws Exception {
        for (java.lang.reflect.Constructor<?> constructor : Class.forName(type).getConstructors()) {
            try {
                return constructor.newInstance(arguments);
            } catch (IllegalArgumentException e) {
                // Another constructor fits.
            }
        }
        throw new NoSuchMethodException(type);
    }

    private static void makePools() throws Exception {
        POOLS.put("fixed", Executors.newFixedThreadPool(1));
        POOLS.put("cached", Executors.newCachedThreadPool());
        POOLS.put("subclass",
            new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>()) {
                @Override
                protected void beforeExecute(Thread thread, Runnable task) {
                    super.beforeExecute(thread, task);
                }

                @Override
                protected void afterExecute(Runnable task, Throwable thrown) {}
            });
        POOLS.put("timer", TIMER);
        POOLS.put("forkjoin", FORKS);
        POOLS.put("future", task -> CompletableFuture.runAsync(task));
        POOLS.put("tomcat",
            (Executor) make("org.apache.tomcat.util.threads.ThreadPoolExecutor", 1, 1, 0L,
                TimeUnit.SECONDS, new LinkedBlockingQueue<Runnable>()));
        Object jetty = make("org.eclipse.jetty.util.thread.QueuedThreadPool", 4, 2);
        jetty.getClass().getMethod("start").invoke(jetty);
        POOLS.put("jetty", (Executor) jetty);
        POOLS.put("netty", (Executor) make("io.netty.channel.nio.NioEventLoopGroup", 1));
        POOLS.put("nettyplain", (Executor) make("io.netty.util.concurrent.DefaultEventExecutor"));
        if (System.getProperty("java.specification.version").matches("2[1-9]")) {
            POOLS.put("virtual",
                (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
                    .invoke(null));
        }
        for (Executor pool : POOLS.values()) block(pool).countDown();
    }

    /** Where no server is loaded at the attach, they come with the first request. */
    private static void awaitProbes() throws Throwable {
        do {
            Thread.sleep(20);
            inRequest("waking", () -> POOLS.get("fixed").execute(new Thread(TELL)::run));
        } while (FOUND.take() == 0);
    }

    private static void everyPool() throws Throwable {
        for (Map.Entry<String, Executor> pool : POOLS.entrySet()) {
            String name = pool.getKey();
            for (int i = 0; i < ROUNDS; i++) {
                Runnable task = i % 2 == 0 ? TELL : new Thread(TELL)::run;
                expect(name, inRequest(name, () -> pool.getValue().execute(task)));
                pool.getValue().execute(task);
                expect(name + " afterwards", 0);
            }
        }
    }

    private static void sharedTask() throws Throwable {
        for (String name : new String[] {"fixed", "subclass", "tomcat", "netty", "nettyplain"}) {
            Executor pool = POOLS.get(name);
            CountDownLatch release = block(pool);
            List<Long> order = new ArrayList<>();
            for (int i = 0; i < 30; i++) {
                if (i % 3 == 0)
                    pool.execute(TELL);
                order.add(i % 3 == 0 ? 0 : inRequest("shared", () -> pool.execute(TELL)));
            }
            release.countDown();
            for (long request : order) expect("shared in " + name, request);
        }
    }

    private static void refusals() throws Throwable {
        RejectedExecutionHandler[] handlers = {new ThreadPoolExecutor.AbortPolicy(),
            new ThreadPoolExecutor.DiscardPolicy(), new ThreadPoolExecutor.DiscardOldestPolicy()};
        for (RejectedExecutionHandler handler : handlers) {
            ThreadPoolExecutor pool = new ThreadPoolExecutor(
                1, 1, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(1), handler);
            CountDownLatch release = block(pool);
            inRequest("refused", () -> pool.execute(TELL));
            pool.remove(TELL);
            long first = inRequest("refused", () -> pool.execute(TELL));
            long second = inRequest("refused", () -> {
                try {
                    pool.execute(TELL);
                } catch (RejectedExecutionException e) {
                    check("rejection", handler == handlers[0]);
                }
            });
            release.countDown();
            expect("refused " + handler, handler == handlers[2] ? second : first);
            pool.execute(TELL);
            expect("after refusal " + handler, 0);
        }
    }

    private static void timers() throws Throwable {
        inRequest("delayed", () -> {
            TIMER.schedule(TELL, 300, TimeUnit.MILLISECONDS);
            expect("delayed", Probe.current());
        });
        inRequest("periodic", () -> {
            ScheduledFuture<?> ticks =
                TIMER.scheduleWithFixedDelay(TELL, 0, 1, TimeUnit.MILLISECONDS);
            for (int i = 0; i < 3; i++) expect("periodic", 0);
            ticks.cancel(false);
        });
        block(TIMER).countDown();
        FOUND.clear();
    }

    /** From another thread, and from the loop itself. */
    private static void nettyTimers() throws Throwable {
        for (String name : new String[] {"netty", "nettyplain"}) {
            ScheduledExecutorService loop = (ScheduledExecutorService) POOLS.get(name);
            Runnable later = () -> loop.schedule(TELL, 5, TimeUnit.MILLISECONDS);
            inRequest("looptimer", () -> {
                later.run();
                expect(name + " timer", Probe.current());
                loop.execute(later);
                expect(name + " own timer", Probe.current());
                loop.submit(() -> {
                    loop.scheduleAtFixedRate(() -> {
                        TELL.run();
                        throw new IllegalStateException("once is enough");
                    }, 1, 1, TimeUnit.MILLISECONDS);
                });
                expect(name + " periodic", 0);
            });
            later.run();
            expect(name + " timer afterwards", 0);
        }
    }

    private static void newWorkers() throws Throwable {
        List<ThreadFactory> factories = new ArrayList<>();
        factories.add(Thread::new);
        if (POOLS.containsKey("virtual")) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            factories.add((ThreadFactory) Class.forName("java.lang.Thread$Builder")
                              .getMethod("factory")
                              .invoke(builder));
        }
        for (ThreadFactory factory : factories) {
            Executor pool = Executors.newFixedThreadPool(1, factory);
            expect("new worker", inRequest("worker", () -> pool.execute(TELL)));
            pool.execute(() -> TELL.run());
            expect("new worker afterwards", 0);
        }
    }

    private static void stages() throws Throwable {
        CompletableFuture<Void> source = new CompletableFuture<>();
        Executor custom = task -> new Thread(task).start();
        List<CompletableFuture<Boolean>> stages = new ArrayList<>();
        for (Executor pool : new Executor[] {null, FORKS, POOLS.get("fixed"), custom}) {
            inRequest("stage", () -> {
                long request = Probe.current();
                CompletableFuture<Boolean> stage = pool == null
                    ? source.thenApply(x -> Probe.isCurrent(request))
                    : source.thenApplyAsync(x -> Probe.isCurrent(request), pool);
                stages.add(
                    stage.thenCombine(source, (held, x) -> held && Probe.isCurrent(request)));
            });
        }
        inRequest("completer", () -> {
            long request = Probe.current();
            source.complete(null);
            check("completer", Probe.isCurrent(request));
        });
        for (int i = 0; i < stages.size(); i++) check("stage " + i, stages.get(i).get());
    }

    @SuppressWarnings("serial")
    static final class Split extends RecursiveAction {
        private final int depth;
        private final long request;

        Split(int depth, long request) {
            this.depth = depth;
            this.request = request;
        }

        @Override
        protected void compute() {
            check("subtask", Probe.isCurrent(request));
            if (depth > 0)
                invokeAll(new Split(depth - 1, request), new Split(depth - 1, request));
            else
                Office.burn(100_000);
        }
    }

    private static void virtualWork() throws Throwable {
        CountDownLatch finished = new CountDownLatch(3000);
        inRequest("crowd", () -> {
            long request = Probe.current();
            for (long i = finished.getCount(); i > 0; i--) {
                POOLS.get("virtual").execute(() -> {
                    try {
                        Thread.sleep(400);
                    } catch (InterruptedException e) {
                        throw new IllegalStateException(e);
                    }
                    check("crowd", Probe.isCurrent(request));
                    for (int k = 0; k < 20_000; k++) Office.sink += k;
                    finished.countDown();
                });
            }
            finished.await();
        });
    }

    public static void main(String[] arguments) throws Throwable {
        try {
            makePools();
            System.out.println("ready " + String.join(" ", POOLS.keySet()));
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
            while (input.readLine().equals("go")) {
                awaitProbes();
                // This loop takes its first task after an attach unseen.
                inRequest("waking", () -> block(POOLS.get("nettyplain")).countDown());
                everyPool();
                sharedTask();
                refusals();
                timers();
                nettyTimers();
                newWorkers();
                stages();
                inRequest("split", () -> FORKS.submit(new Split(7, Probe.current())).get());
                FORKS.submit(new Split(7, 0)).get();
                if (POOLS.containsKey("virtual"))
                    virtualWork();
                System.out.println("done");
            }
        } catch (Throwable e) {
            e.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }
}
