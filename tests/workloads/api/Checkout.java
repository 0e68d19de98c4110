import ijen.EventType;
import ijen.Ijen;
import ijen.Span;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Uses the API. Till calls its public methods. */
public final class Checkout {
    private static final EventType ORDER =
        new EventType("shop.Order").withLong("items").withDouble("total").withText("customer");
    private static final EventType TICK = new EventType("shop.Tick");
    private static Span request, step;
    private static volatile long sink;

    private final ExecutorService pool;

    public Checkout(ExecutorService pool) {
        this.pool = pool;
    }

    public void start(String options) {
        Ijen.start(options);
    }

    public boolean startInterrupted(String options) {
        Thread.currentThread().interrupt();
        Ijen.start(options);
        return Thread.interrupted();
    }

    public void startVirtually(String options) throws Exception {
        ExecutorService threads = virtualThreads();
        threads.submit(() -> Ijen.start(options)).get();
        threads.shutdown();
    }

    private static ExecutorService virtualThreads() throws Exception {
        return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
            .invoke(null);
    }

    public void dump(String file) {
        Ijen.dump(file);
    }

    public void stop() {
        Ijen.stop();
    }

    public void stop(String file) {
        Ijen.stop(file);
    }

    public boolean isRecording() {
        return Ijen.isRecording();
    }

    /** 30 requests, 3 of which fail. Each has two steps, and an event from a pool's thread. */
    public void sell() throws Exception {
        for (int i = 0; i < 30; i++) {
            int items = i;
            try (Span span = Ijen.span("checkout")) {
                Ijen.label("cart", "c" + i);
                Ijen.label("gone", "soon");
                Ijen.label("gone", null);
                price(false);
                price(i == 0);
                pool.submit(() -> order(items)).get();
                if (i % 10 == 0)
                    span.fail();
            }
        }
    }

    private static void price(boolean fails) {
        try (Span span = Ijen.span("price")) {
            if (fails)
                span.fail();
            span.close();
        }
    }

    private static void order(int items) {
        ORDER.emit(items, items / 4.0, "Zo\u00eb \uD83D\uDE00 " + items);
    }

    public void sellVirtually() throws Exception {
        ExecutorService threads = virtualThreads();
        List<Callable<Object>> sales = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            sales.add(() -> {
                try (Span span = Ijen.span("virtual")) {
                    Thread.sleep(2);
                    price(false);
                }
                return null;
            });
        }
        threads.invokeAll(sales);
        threads.shutdown();
    }

    /** Gives the CPU time that its span used. */
    public long compute() {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long start = clock.getCurrentThreadCpuTime();
        try (Span span = Ijen.span("compute")) {
            while (clock.getCurrentThreadCpuTime() - start < 400_000_000L)
                for (int i = 0; i < 100_000; i++) sink += i;
            return clock.getCurrentThreadCpuTime() - start;
        }
    }

    public void open() {
        request = Ijen.span("long");
        step = Ijen.span("longStep");
    }

    public void close() {
        step.close();
        request.close();
    }

    /** Closes spans on another thread and out of order. The last event is of no request. */
    public void stray() throws Exception {
        Span outer = Ijen.span("outer"), late = Ijen.span("late"), handed = Ijen.span("handed");
        aside(() -> {
            try (Span span = Ijen.span("stranger")) {
                handed.close();
            }
        });
        outer.close();
        try (Span span = Ijen.span("next")) {
            late.close();
        }
        aside(Ijen.span("away")::close);
        TICK.emit();
    }

    private static void aside(Runnable work) throws InterruptedException {
        Thread thread = new Thread(work);
        thread.start();
        thread.join();
    }

    public void storm() throws Exception {
        Runnable half = () -> {
            try (Span span = Ijen.span("storm")) {
                for (int i = 0; i < 100_000; i++) {
                    TICK.emit();
                    price(false);
                }
            }
        };
        Thread other = new Thread(half);
        other.start();
        half.run();
        other.join();
    }

    public void burst(String count) {
        for (int i = 0; i < Integer.parseInt(count); i++) order(i);
    }

    /** Starts and stops under threads that never pause, and leaves the last stop to the exit. */
    public void churn(String cycles) throws Exception {
        for (int i = 0; i < 2; i++) {
            Thread thread = new Thread(Checkout::keepBusy);
            thread.setDaemon(true);
            thread.start();
        }
        for (int i = 0; i < Integer.parseInt(cycles); i++) {
            Ijen.start(i % 2 == 0 ? "event=directory,file=churn.jfr" : "event=cpu,file=churn.jfr");
            sell();
            Ijen.stop();
        }
        Ijen.start("event=cpu");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> Ijen.stop("last.jfr")));
    }

    private static void keepBusy() {
        for (long i = 0;; i++) {
            try (Span span = Ijen.span("busy"); Span inner = Ijen.span("inner");
                 Stream<Path> entries = Files.list(Paths.get("."))) {
                Ijen.label("entries", "n" + entries.count());
                new EventType("shop.Busy" + i % 5).withLong("i").emit(i);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    public void misuse() {
        Object hostile = new Object() {
            @Override
            public String toString() {
                throw new AssertionError();
            }
        };
        Number broken = new AtomicLong() {
            private static final long serialVersionUID = 1;

            @Override
            public long longValue() {
                throw new ArithmeticException();
            }
        };
        EventType odd = new EventType("shop.Odd").withLong("a").withDouble("b").withText("c");
        try (Span span = Ijen.span(null)) {
            Ijen.label(null, null);
            for (String key : new String[] {"a=b", "a", "c\n", "c\n"}) Ijen.label(key, "1");
            odd.emit(broken);
            odd.emit("one", null, hostile, "extra");
            odd.emit((Object[]) null);
            odd.emit(1, 2, new String(new char[1 << 20]).replace('\0', 'x'));
            new EventType("shop.Odd").withText("a").emit("other fields");
        }
        Ijen.label("in", "no request");
    }

    public void define(String nameAndFields) {
        String[] words = nameAndFields.split(" ");
        EventType type = new EventType(words[0]);
        for (int i = 1; i < words.length; i++) type = type.withLong(words[i]);
    }

    public void load(String library) {
        System.load(library);
    }

    /** checkout.c has these. The first three give the error, or null. */
    public native String startInC(String options);

    public native String stopInC(String file);

    public native String defineInC(String nameAndFields);

    public native void sellInC();

    public native void strayInC();
}
