import ijen.EventType;
import ijen.Ijen;
import ijen.Span;
import java.util.function.IntConsumer;

/** Prints the nanoseconds of each kind of call, for bench/api.py. */
public final class ApiCosts {
    private static final EventType ORDER =
        new EventType("shop.Order").withLong("items").withText("customer");
    private static int sink;

    private ApiCosts() {}

    public static void main(String[] args) {
        int calls = Ijen.isRecording() ? 200_000 : 20_000_000;
        time("loop", calls, count -> {
            for (int i = 0; i < count; i++) work(i);
        });
        time("request", calls, ApiCosts::spans);
        try (Span span = Ijen.span("outer")) {
            time("step", calls, ApiCosts::spans);
            time("label", calls, count -> {
                for (int i = 0; i < count; i++) {
                    Ijen.label("tenant", "acme");
                    work(i);
                }
            });
            time("event", calls, ApiCosts::events);
        }
        if (args.length > 0)
            timeKeptEvents(args[0]);
    }

    private static void work(int i) {
        sink = sink * 31 + i;
    }

    private static void spans(int count) {
        for (int i = 0; i < count; i++) {
            try (Span span = Ijen.span("checkout")) {
                work(i);
            }
        }
    }

    private static void events(int count) {
        for (int i = 0; i < count; i++) {
            ORDER.emit(i, "ann");
            work(i);
        }
    }

    /** A new recording has room for these, so each is written with its stack. */
    private static void timeKeptEvents(String file) {
        Ijen.stop();
        Ijen.start("event=api,file=" + file);
        time("kept_event", 1000, ApiCosts::events);
    }

    private static void time(String name, int calls, IntConsumer loop) {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 8; round++) {
            long start = System.nanoTime();
            loop.accept(calls);
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(name + " " + (double) best / calls);
    }
}
